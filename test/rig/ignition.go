package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/rackwake/rackwake/internal/lab/tools"
)

// CoreOSShapedImage returns a disk with the boot partition of a CoreOS metal image, at 1 MiB, and nothing to start.
func CoreOSShapedImage(ctx context.Context, dir string) ([]byte, error) {
	path, entries := filepath.Join(dir, "metal.raw"), filepath.Join(dir, "tree", "loader", "entries")
	if err := os.MkdirAll(entries, 0o755); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(entries, "ostree-1.conf"), []byte("title CoreOS\noptions rw\nlinux /vmlinuz\n"), 0o644); err != nil {
		return nil, err
	}
	for _, step := range [][]string{
		{"truncate", "-s", "16M", path},
		{"sgdisk", "-n", "3:1M:+8M", "-c", "3:boot", "-n", "4:0:+4M", "-c", "4:root", path},
		{"mke2fs", "-q", "-t", "ext4", "-L", "boot", "-d", filepath.Join(dir, "tree"), "-E", "offset=1048576,nodiscard", path, "8M"},
	} {
		program, err := tools.Find(step[0])
		if err != nil {
			return nil, err
		}
		if out, err := exec.CommandContext(ctx, program, step[1:]...).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("%s: %w: %s", step[0], err, out)
		}
	}
	return os.ReadFile(path)
}

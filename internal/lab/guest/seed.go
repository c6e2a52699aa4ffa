package guest

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/rackwake/rackwake/internal/lab/qemu"
)

// Disks writes into dir a copy of the image, and a volume that gives cloud-init a host name and a cloud-config.
func (i Image) Disks(ctx context.Context, dir string, size int64, hostname, cloudConfig string) ([]qemu.Disk, error) {
	disk, seed := filepath.Join(dir, "disk"), filepath.Join(dir, "seed")
	if err := errors.Join(
		i.WriteDisk(disk, size),
		os.WriteFile(filepath.Join(dir, "meta-data"), []byte("instance-id: one\nlocal-hostname: "+hostname+"\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "user-data"), []byte("#cloud-config\n"+cloudConfig), 0o600),
		run(ctx, dir, nil, "mkfs.vfat", "-C", "-n", "CIDATA", seed, "1024"),
	); err != nil {
		return nil, err
	}
	return []qemu.Disk{{Path: disk}, {Path: seed}}, run(ctx, dir, nil, "mcopy", "-i", seed, "meta-data", "user-data", "::")
}

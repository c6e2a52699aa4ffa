// Package isotest masters small ISOs that have a live image's layout and do not boot.
package isotest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/diskfs/go-diskfs/backend/file"
	"github.com/diskfs/go-diskfs/filesystem/iso9660"
)

// Noise returns bytes that follow from the seed.
func Noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data) // It never fails.
	return data
}

// The content of the network-boot files. The initrd's length is odd, as real ones may be.
var (
	Kernel = Noise(1, 70000)
	Initrd = Noise(2, 90001)
)

// BuiltIn writes an image that passes for the built-in one.
func BuiltIn(path string) error { return BuiltInFor("x86_64", path) }

// BuiltInFor is BuiltIn for any architecture.
func BuiltInFor(architecture, path string) error {
	return write(path, 1<<20, "quiet", map[string][]byte{"rackwake/image.json": []byte(`{"architecture":"` + architecture + `"}`)})
}

// CoreOS writes an image like a CoreOS live ISO.
func CoreOS(path string, rootfs []byte) error {
	return write(path, 256<<10, "coreos.liveiso=test ignition.firstboot", map[string][]byte{"images/pxeboot/rootfs.img": rootfs, "zipl.prm": []byte("last")})
}

func write(path string, areaSize int, defaults string, files map[string][]byte) error {
	const before, size = "linux /images/pxeboot/vmlinuz ", 1024
	files["images/pxeboot/vmlinuz"], files["images/pxeboot/initrd.img"], files["images/ignition.img"] = Kernel, Initrd, make([]byte, areaSize)
	files["boot/grub/grub.cfg"] = []byte(before + defaults + "\n" + strings.Repeat("#", size-len(defaults)-1) + "# COREOS_KARG_EMBED_AREA\n")
	files["coreos/kargs.json"] = fmt.Appendf(nil, `{"default":%q,"size":%d,"files":[{"path":"boot/grub/grub.cfg","offset":%d}]}`, defaults, size, len(before))
	tree, err := os.MkdirTemp("", "isotest-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(tree) }()
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(tree, name)), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(tree, name), content, 0o644); err != nil {
			return err
		}
	}
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { _ = out.Close() }()
	volume, err := iso9660.Create(file.New(out, false), 0, 0, 2048, tree)
	if err != nil {
		return err
	}
	return volume.Finalize(iso9660.FinalizeOptions{RockRidge: true, VolumeIdentifier: "test"})
}

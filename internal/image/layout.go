package image

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/rackwake/rackwake/internal/iso"
	"github.com/rackwake/rackwake/internal/version"
)

// Paths in the ISO. They are those of a CoreOS live ISO, so that one overlay serves both.
const (
	kernelPath   = "images/pxeboot/vmlinuz"
	initrdPath   = "images/pxeboot/initrd.img"
	ignitionPath = "images/ignition.img"
	efiPath      = "images/efiboot.img"
	biosPath     = "isolinux/isolinux.bin"
)

const (
	ignitionAreaSize = 1 << 20
	// kargAreaSize keeps the whole command line under the kernel's 2,048 bytes.
	kargAreaSize = 1536
)

// medium is the content of the ISO.
type medium struct {
	files map[string][]byte
	// bootCode is the MBR that starts isolinux from a USB stick. Nil means UEFI only.
	bootCode []byte
}

func layOut(target target, t *tree, release string, initrd []byte) (*medium, error) {
	var failures []error
	take := func(name string) []byte {
		data, err := t.read(name)
		failures = append(failures, err)
		return data
	}
	m := &medium{files: map[string][]byte{
		kernelPath:   take("boot/vmlinuz-" + release),
		initrdPath:   initrd,
		ignitionPath: make([]byte, ignitionAreaSize),
		efiPath: efiVolume([]fatFile{
			{"BOOT" + target.efi, take("lib/shim/shim" + target.efi + ".efi.signed")},
			{"GRUB" + target.efi, take("lib/grub/" + target.grub + "-efi-signed/gcd" + target.efi + ".efi.signed")},
		}),
		// Debian's signed GRUB looks for this file, and reads its menu from the same volume.
		".disk/info": fmt.Appendf(nil, "Rackwake %s discovery image for %s\n", version.Version, target.name),
	}}

	kargs := iso.KargsInfo{Default: "console=tty0 console=" + target.serialConsole + ",115200n8 quiet", Size: kargAreaSize}
	addMenu := func(path, before, after string) {
		area := kargs.Default + "\n" + strings.Repeat("#", kargAreaSize-len(kargs.Default)-1)
		m.files[path] = []byte(before + area + "# COREOS_KARG_EMBED_AREA\n" + after)
		kargs.Files = append(kargs.Files, iso.KargFile{Path: path, Offset: int64(len(before))})
	}
	addMenu("boot/grub/grub.cfg",
		"insmod all_video\necho Loading the Rackwake discovery image\nlinux /"+kernelPath+" ",
		"initrd /"+initrdPath+" /"+ignitionPath+"\nboot\n")
	if target.bios {
		addMenu("isolinux/isolinux.cfg",
			"default discovery\nprompt 0\nlabel discovery\nkernel /"+kernelPath+"\ninitrd /"+initrdPath+",/"+ignitionPath+"\nappend ", "")
		m.files[biosPath] = take("lib/ISOLINUX/isolinux.bin")
		m.files["isolinux/ldlinux.c32"] = take("lib/syslinux/modules/bios/ldlinux.c32")
		m.bootCode = take("lib/ISOLINUX/isohdpfx.bin")
	}

	list := "This image holds rackwake-agent (Apache-2.0) and unchanged files from these\n" +
		"packages of Debian " + debianRelease + ". Each one's copyright and licence is in this folder.\n" +
		"Debian's archive has their sources: apt-get source NAME=VERSION\n\n"
	for _, d := range t.debs {
		list += d.name + " " + d.version + "\n"
		m.files["licenses/"+d.name+".txt"] = take("share/doc/" + d.name + "/copyright")
	}
	m.files["licenses/README.txt"] = []byte(list)

	var kargsErr, markerErr error
	m.files["coreos/kargs.json"], kargsErr = json.Marshal(kargs)
	m.files["rackwake/image.json"], markerErr = json.Marshal(iso.BuiltIn{Architecture: target.name})
	return m, errors.Join(append(failures, kargsErr, markerErr)...)
}

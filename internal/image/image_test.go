package image

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/u-root/u-root/pkg/cpio"

	"github.com/rackwake/rackwake/internal/iso"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
)

// elfFile has one segment of the given kind, and after it a .modinfo section.
func elfFile(t *testing.T, machine elf.Machine, segment elf.ProgType, modinfo string) []byte {
	const names, segmentSize, sectionSize = "\x00.modinfo\x00", 56, 64
	const sectionsAt = elfHeaderSize + segmentSize
	const namesAt = sectionsAt + 3*sectionSize
	var file bytes.Buffer
	must.Succeed(t, errors.Join(
		binary.Write(&file, le, elf.Header64{
			Ident: [16]byte{0x7f, 'E', 'L', 'F', 2, 1, 1}, Type: uint16(elf.ET_EXEC), Machine: uint16(machine), Version: 1,
			Phoff: elfHeaderSize, Phentsize: segmentSize, Phnum: 1, Shoff: sectionsAt, Shentsize: sectionSize, Shnum: 3, Shstrndx: 1,
		}),
		binary.Write(&file, le, elf.Prog64{Type: uint32(segment), Filesz: sectionsAt}),
		binary.Write(&file, le, []elf.Section64{
			{}, {Type: uint32(elf.SHT_STRTAB), Off: namesAt, Size: uint64(len(names))},
			{Name: 1, Type: uint32(elf.SHT_PROGBITS), Off: namesAt + uint64(len(names)), Size: uint64(len(modinfo))},
		})))
	return append(file.Bytes(), names+modinfo...)
}

func TestOnlyAStaticAgentOfTheRightKindIsTaken(t *testing.T) {
	dir := t.TempDir()
	static := elfFile(t, elf.EM_X86_64, elf.PT_LOAD, "")
	for want, program := range map[string][]byte{
		"is not static":           elfFile(t, elf.EM_X86_64, elf.PT_INTERP, ""),
		"another architecture":    elfFile(t, elf.EM_AARCH64, elf.PT_LOAD, ""),
		"not a whole Linux":       static[:100],
		"is not a whole Linux":    []byte("#!/bin/sh\n"),
		"lacks these packages of": static,
	} {
		must.Succeed(t, os.WriteFile(dir+"/agent", program, 0o700))
		must.Succeed(t, os.WriteFile(dir+"/out.iso", []byte("the last image"), 0o600))
		if bytes.Equal(program, static) {
			testenv.Tool(t, "dpkg-deb")
		}
		err := Build(t.Context(), Options{Output: dir + "/out.iso", Agent: dir + "/agent", DebsDir: dir})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want …%s…", err, want)
		}
		left, _ := os.ReadDir(dir)
		if kept, _ := os.ReadFile(dir + "/out.iso"); string(kept) != "the last image" || len(left) != 2 {
			t.Errorf("%s: the output holds %q, beside %v", want, kept, left)
		}
	}
}

func TestOutputGoesThroughALink(t *testing.T) {
	file, link := filepath.Join(t.TempDir(), "served.iso"), filepath.Join(t.TempDir(), "out.iso")
	must.Succeed(t, os.WriteFile(file, []byte("old"), 0o600))
	must.Succeed(t, os.Symlink(file, link))
	output, err := newOutput(link)
	must.Succeed(t, err)
	must.Succeed(t, output.commit(t.Context(), []byte("new")))
	output.discard()
	data, _ := os.ReadFile(file)
	if target, _ := os.Readlink(link); target != file || string(data) != "new" {
		t.Errorf("the link leads to %q, and the file holds %q", target, data)
	}
}

func smallTree(t *testing.T) *tree {
	files := map[string][]byte{}
	for name := range strings.FieldsSeq(`boot/vmlinuz-6.1 bin/busybox share/misc/pci.ids lib/firmware/used.bin lib/firmware/unused.bin
		lib/shim/shimx64.efi.signed lib/grub/x86_64-efi-signed/gcdx64.efi.signed
		lib/ISOLINUX/isolinux.bin lib/ISOLINUX/isohdpfx.bin lib/syslinux/modules/bios/ldlinux.c32`) {
		files[name] = bytes.Repeat([]byte(name), 100)
	}
	for name, info := range map[string]string{
		"drivers/net/ethernet/intel/igb.ko":     "depends=i2c-algo\x00alias=pci:v1*\x00firmware=used.bin\x00firmware=absent.bin\x00",
		"drivers/i2c/i2c-algo.ko":               "softdep=pre: crc\x00",
		"crypto/crc_generic.ko":                 "alias=crc\x00",
		"drivers/net/ethernet/netronome/nfp.ko": "firmware=unused.bin\x00",
		"fs/nfs.ko":                             "",
	} {
		files["lib/modules/6.1/kernel/"+name] = elfFile(t, elf.EM_X86_64, elf.PT_LOAD, info)
	}
	return &tree{files: files}
}

func assembleSmall(t *testing.T) []byte {
	target, err := targetFor("amd64")
	must.Succeed(t, err)
	image, err := assemble(target, smallTree(t), []byte("the agent"))
	must.Succeed(t, err)
	return image
}

func TestImageHoldsTheDriversAndWhatTheyNeed(t *testing.T) {
	image := assembleSmall(t)
	if !bytes.Equal(image, assembleSmall(t)) {
		t.Error("two builds differ")
	}
	layout, err := iso.ReadLayout(bytes.NewReader(image), int64(len(image)))
	must.Succeed(t, err)
	unpacker, err := zstd.NewReader(bytes.NewReader(image[layout.Initrd.Offset:][:layout.Initrd.Length]))
	must.Succeed(t, err)
	defer unpacker.Close()
	archive, _ := io.ReadAll(unpacker) // It stumbles over the padding at the end.
	records, err := cpio.ReadAllRecords(cpio.Newc.Reader(bytes.NewReader(archive)))
	must.Succeed(t, err)
	var drivers []string
	for _, record := range records {
		if record.Mode&cpio.S_IFMT == cpio.S_IFREG && strings.HasPrefix(record.Name, "lib/") {
			drivers = append(drivers, filepath.Base(record.Name))
		}
	}
	if want := []string{"used.bin", "crc_generic.ko.zst", "i2c-algo.ko.zst", "igb.ko.zst", "modules.alias", "modules.dep"}; !slices.Equal(drivers, want) {
		t.Errorf("got %v, want %v", drivers, want)
	}
	if line := "igb.ko.zst: kernel/drivers/i2c/i2c-algo.ko.zst kernel/crypto/crc_generic.ko.zst\n"; !bytes.Contains(archive, []byte(line)) {
		t.Errorf("modules.dep lacks %q", line)
	}
}

func TestAnotherReaderFindsBothBootEntries(t *testing.T) {
	path := filepath.Join(t.TempDir(), "image.iso")
	must.Succeed(t, os.WriteFile(path, assembleSmall(t), 0o600))
	report, err := exec.Command(testenv.Tool(t, "xorriso"), "-indev", path, "-report_el_torito", "plain", "-report_system_area", "plain", "-find", "/").CombinedOutput()
	must.Succeed(t, err)
	words := strings.Join(strings.Fields(string(report)), " ")
	for _, want := range []string{"1 BIOS y", "2 UEFI y", "boot-info-table", "MBR partition path : 2 /images/efiboot.img", "'/images/pxeboot/initrd.img'", "'/coreos/kargs.json'"} {
		if !strings.Contains(words, want) {
			t.Errorf("the report lacks %q:\n%s", want, report)
		}
	}
}

package image

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"

	"github.com/klauspost/compress/zstd"

	"github.com/rackwake/rackwake/internal/arch"
)

// target is an architecture in the spellings of those who name it.
type target struct {
	name, debian, efi, grub string
	machine                 elf.Machine
	serialConsole           string
	bios                    bool
	// packing is tighter, and slower, where the kernel comes uncompressed and takes half the room.
	packing        zstd.EncoderLevel
	vendorsLeftOut []string
}

func targetFor(name string) (target, error) {
	switch arch.Canonical(name) {
	case arch.X86_64:
		return target{
			name: arch.X86_64, debian: "amd64", efi: "x64", grub: "x86_64", machine: elf.EM_X86_64, serialConsole: "ttyS0", bios: true,
			packing: zstd.SpeedBetterCompression, vendorsLeftOut: vendorsLeftOut,
		}, nil
	case arch.AArch64:
		return target{
			name: arch.AArch64, debian: "arm64", efi: "aa64", grub: "arm64", machine: elf.EM_AARCH64, serialConsole: "ttyAMA0",
			packing: zstd.SpeedBestCompression, vendorsLeftOut: vendorsLeftOutOnARM,
		}, nil
	}
	return target{}, fmt.Errorf("there is no built-in image for the architecture %q; use x86_64 or aarch64", name)
}

// packages lists what the image is made of, apart from the kernel, whose
// package name holds its version.
func (t target) packages() []string {
	names := []string{
		"busybox-static", "ca-certificates", "pci.ids", "shim-signed", "grub-efi-" + t.debian + "-signed",
		"firmware-bnx2", "firmware-bnx2x", "firmware-misc-nonfree", "firmware-qlogic", "firmware-realtek",
	}
	if t.bios {
		names = append(names, "isolinux", "syslinux-common")
	}
	return names
}

// readAgent refuses a program that the image's kernel could not start.
func readAgent(path string, t target) ([]byte, error) {
	return readStatic(path, t, "agent", "rackwake-agent")
}

func readStatic(path string, t target, role, command string) ([]byte, error) {
	remedy := fmt.Sprintf("build it with: CGO_ENABLED=0 GOOS=linux GOARCH=%s go build ./cmd/%s", t.debian, command)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the %s: %w; %s", role, err, remedy)
	}
	program, err := elf.NewFile(bytes.NewReader(data))
	if err != nil || program.Type != elf.ET_EXEC && program.Type != elf.ET_DYN {
		return nil, fmt.Errorf("the %s %s is not a whole Linux program; %s", role, path, remedy)
	}
	if program.Machine != t.machine {
		return nil, fmt.Errorf("the %s %s is for another architecture (%s) than %s; %s", role, path, program.Machine, t.name, remedy)
	}
	var loaded uint64
	for _, segment := range program.Progs {
		loaded = max(loaded, segment.Off+segment.Filesz)
		if segment.Type == elf.PT_INTERP {
			return nil, fmt.Errorf("the %s %s is not static, and the image has no C library; %s", role, path, remedy)
		}
	}
	if program.Class != elf.ELFCLASS64 || loaded < elfHeaderSize || loaded > uint64(len(data)) {
		return nil, fmt.Errorf("the %s %s is not a whole Linux program; %s", role, path, remedy)
	}
	return withoutSections(data[:loaded]), nil
}

const elfHeaderSize = 64

// withoutSections clears the header's references to what follows the loaded
// part: symbols and debugging data, which Go's stack traces do not need.
func withoutSections(program []byte) []byte {
	const sectionTableAt, sectionCountAt = 40, 60
	clear(program[sectionTableAt:][:8])
	clear(program[sectionCountAt:elfHeaderSize])
	return program
}

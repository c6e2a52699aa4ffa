package rig

import (
	"bytes"
	"context"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rackwake/rackwake/internal/image/oci"
)

const sandboxImage = "example.test/sleep:1"

// ImportImages returns shell commands that give a node guest the image of an OCI archive,
// and one for pods' sandboxes, since there is no registry to pull from.
func ImportImages(ctx context.Context, dir, archive string) (string, error) {
	program, err := sleeper()
	if err != nil {
		return "", err
	}
	content, err := oci.OfProgram("sleep", program, "amd64", sandboxImage)
	if err != nil {
		return "", err
	}
	sandbox := filepath.Join(dir, "sandbox.tar")
	sandboxURL, sandboxErr := ServeFile(ctx, sandbox)
	archiveURL, archiveErr := ServeFile(ctx, archive)
	return fmt.Sprintf(`printf '[plugins."io.containerd.grpc.v1.cri"]\nsandbox_image = "%s"\n' | sed -i '1r /dev/stdin' /etc/containerd/config.toml
systemctl restart containerd
for url in %s %s; do curl -s $url | ctr -n k8s.io images import -; done
`, sandboxImage, archiveURL, sandboxURL), errors.Join(sandboxErr, archiveErr, os.WriteFile(sandbox, content, 0o600))
}

// sleeper is a program that sleeps for ever, which is all that a pod's sandbox must do.
func sleeper() ([]byte, error) {
	const base, headers = 0x400000, 64 + 56
	code := []byte{0xb8, 34, 0, 0, 0, 0x0f, 0x05, 0xeb, 0xf7} // mov eax, SYS_pause; syscall; jmp back
	header := elf.Header64{Type: uint16(elf.ET_EXEC), Machine: uint16(elf.EM_X86_64), Version: 1, Entry: base + headers, Phoff: 64, Ehsize: 64, Phentsize: 56, Phnum: 1}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	size := uint64(headers + len(code))
	var program bytes.Buffer
	err := errors.Join(
		binary.Write(&program, binary.LittleEndian, header),
		binary.Write(&program, binary.LittleEndian, elf.Prog64{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R | elf.PF_X), Vaddr: base, Filesz: size, Memsz: size, Align: 4096}),
	)
	return append(program.Bytes(), code...), err
}

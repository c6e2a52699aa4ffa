// Package efiboot makes UEFI firmware start a disk first.
package efiboot

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf16"

	"github.com/rackwake/rackwake/internal/agent/disk"
	"github.com/rackwake/rackwake/internal/arch"
)

// Dir is where Linux shows the firmware's variables.
const Dir = "/sys/firmware/efi/efivars"

const (
	globalGUID      = "8be4df61-93ca-11d2-aa0d-00e098032b8c"
	systemPartition = "c12a7328-f81f-11d2-ba4b-00a0c93ec93b"
	description     = "Installed by Rackwake"
	// keptAttributes are non-volatile, and visible both before and after boot.
	keptAttributes = 7
)

var le = binary.LittleEndian

// Prefer puts the disk's EFI partition first in the boot order. It reuses the
// entry of an earlier install, since firmware has little room for them.
func Prefer(dir string, table *disk.Table, sectorSize int64) error {
	at := slices.IndexFunc(table.Partitions, func(p disk.Partition) bool { return p.Type == systemPartition })
	if at < 0 {
		return errors.New("the disk has no GPT with an EFI partition")
	}
	vars := variables(dir)
	number, err := vars.ownEntry()
	if err != nil {
		return err
	}
	old, err := vars.read("BootOrder")
	if err != nil {
		return err
	}
	own := le.AppendUint16(nil, number)
	order := slices.Clone(own)
	for entry := range slices.Chunk(old[:len(old)&^1], 2) {
		if !bytes.Equal(entry, own) {
			order = append(order, entry...)
		}
	}
	if err := vars.write(entryName(number), loadOption(table.Partitions[at], sectorSize)); err != nil {
		return err
	}
	// Some firmware rebuilds the order at every start, and still honours BootNext.
	return errors.Join(vars.write("BootOrder", order), vars.write("BootNext", own))
}

func entryName(number uint16) string { return fmt.Sprintf("Boot%04X", number) }

func wideString(text string) []byte {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(text + "\x00")) {
		encoded = le.AppendUint16(encoded, unit)
	}
	return encoded
}

// loadOption names the loader that every bootable image has, by its partition's GUID.
func loadOption(p disk.Partition, sectorSize int64) []byte {
	const media, hardDrive, filePath, gpt, active = 4, 1, 4, 2, 1
	node := func(kind, subKind byte, data []byte) []byte {
		return append(le.AppendUint16([]byte{kind, subKind}, uint16(4+len(data))), data...)
	}
	place := le.AppendUint32(nil, uint32(p.Number))
	place = le.AppendUint64(le.AppendUint64(place, uint64(p.Start/sectorSize)), uint64(p.Size/sectorSize))
	loader := `\EFI\BOOT\BOOTX64.EFI`
	if arch.Native() == arch.AArch64 {
		loader = `\EFI\BOOT\BOOTAA64.EFI`
	}
	path := slices.Concat(
		node(media, hardDrive, slices.Concat(place, p.GUID[:], []byte{gpt, gpt})),
		node(media, filePath, wideString(loader)),
		node(0x7f, 0xff, nil))
	return slices.Concat(le.AppendUint16(le.AppendUint32(nil, active), uint16(len(path))), wideString(description), path)
}

type variables string

func (v variables) path(name string) string { return filepath.Join(string(v), name+"-"+globalGUID) }

// read returns nil for a variable that does not exist.
func (v variables) read(name string) ([]byte, error) {
	data, err := os.ReadFile(v.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data[min(4, len(data)):], err
}

// write makes one call of write, which is what replaces a variable.
func (v variables) write(name string, value []byte) error {
	file, err := os.OpenFile(v.path(name), os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(append(le.AppendUint32(nil, keptAttributes), value...))
	return errors.Join(err, file.Close())
}

// ownEntry returns the number of an entry that we made before, else a free one.
func (v variables) ownEntry() (uint16, error) {
	const descriptionAt, searched = 6, 0x200
	free := -1
	for number := range uint16(searched) {
		option, err := v.read(entryName(number))
		if err != nil {
			return 0, err
		} else if len(option) > descriptionAt && bytes.HasPrefix(option[descriptionAt:], wideString(description)) {
			return number, nil
		} else if len(option) == 0 && free < 0 {
			free = int(number)
		}
	}
	if free < 0 {
		return 0, errors.New("the firmware has no free boot entry")
	}
	return uint16(free), nil
}

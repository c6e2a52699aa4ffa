// Package seedfs writes and reads the small FAT volume of first-boot data.
//
// The volume must have the disk's sector size, and the FAT12 and FAT16 writers
// of go-diskfs know only 512 bytes.
package seedfs

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/rackwake/rackwake/internal/agent/disk"
	"github.com/rackwake/rackwake/internal/fat"
	"github.com/rackwake/rackwake/internal/wire"
)

// Limits of the first-boot data.
const (
	MaxFiles = 64
	MaxBytes = 7 << 20
)

// One geometry serves both sector sizes: FAT12, a cluster for the boot sector
// and one for each copy of the FAT, then the root directory.
const (
	clusterSize  = 4096
	fatAt        = clusterSize
	rootAt       = 3 * clusterSize
	rootEntries  = 512
	dataAt       = rootAt + rootEntries*fat.EntrySize
	firstCluster = 2
	endOfChain   = 0xfff
	fixedMedia   = 0xf8

	lastNamePart = 0x40
)

var (
	le = binary.LittleEndian
	// nameOffsets are where an entry keeps its 13 characters of a long name.
	nameOffsets = []int{1, 3, 5, 7, 9, 14, 16, 18, 20, 22, 24, 28, 30}
	validName   = regexp.MustCompile(`^[A-Za-z0-9_]([A-Za-z0-9._-]{0,62}[A-Za-z0-9_-])?$`)
)

// Build returns the used beginning of a volume of disk.SeedSize bytes, labelled
// disk.SeedLabel, with the files in its root.
func Build(files []wire.File, sectorSize int64, serial uint32) ([]byte, error) {
	if err := check(files); err != nil {
		return nil, err
	}
	volume := make([]byte, dataAt)
	label := fmt.Sprintf("%-11s", disk.SeedLabel)
	writeBootSector(volume, int(sectorSize), serial, label)

	table := make([]byte, clusterSize)
	setFAT(table, 0, 0xf00|fixedMedia)
	setFAT(table, 1, endOfChain)
	root := fat.Entry(label, fat.Label, 0, 0)
	next := firstCluster
	for i, f := range files {
		clusters := (len(f.Content) + clusterSize - 1) / clusterSize
		start := 0
		if clusters > 0 {
			start = next
			for next++; next < start+clusters; next++ {
				setFAT(table, next-1, next)
			}
			setFAT(table, next-1, endOfChain)
		}
		short := fmt.Sprintf("%-11s", fmt.Sprintf("SEED~%d", i+1))
		root = append(root, longEntries(f.Name, short)...)
		root = append(root, fat.Entry(short, fat.Archive, start, len(f.Content))...)
		volume = append(volume, f.Content...)
		volume = append(volume, make([]byte, clusters*clusterSize-len(f.Content))...)
	}
	copy(volume[fatAt:], table)
	copy(volume[fatAt+clusterSize:], table)
	copy(volume[rootAt:], root)
	return volume, nil
}

func check(files []wire.File) error {
	total := 0
	seen := map[string]bool{}
	for _, f := range files {
		if !validName.MatchString(f.Name) {
			return fmt.Errorf("%q is not a plain file name of at most 64 characters", f.Name)
		}
		if seen[strings.ToLower(f.Name)] {
			return fmt.Errorf("two files are named %q", f.Name)
		}
		seen[strings.ToLower(f.Name)] = true
		total += len(f.Content)
	}
	if len(files) > MaxFiles || total > MaxBytes {
		return fmt.Errorf("%d files of %d bytes in all exceed the limit of %d files and %d bytes", len(files), total, MaxFiles, MaxBytes)
	}
	return nil
}

func writeBootSector(b []byte, sectorSize int, serial uint32, label string) {
	perCluster := clusterSize / sectorSize
	copy(b, "\xeb\x3c\x90RACKWAKE")
	le.PutUint16(b[11:], uint16(sectorSize))
	b[13] = byte(perCluster)
	le.PutUint16(b[14:], uint16(perCluster)) // reserved sectors
	b[16] = 2                                // copies of the FAT
	le.PutUint16(b[17:], rootEntries)
	le.PutUint16(b[19:], uint16(disk.SeedSize/sectorSize))
	b[21] = fixedMedia
	le.PutUint16(b[22:], uint16(perCluster)) // sectors of one FAT
	le.PutUint16(b[24:], 32)                 // sectors of a track
	le.PutUint16(b[26:], 64)                 // heads
	b[36], b[38] = 0x80, 0x29                // a hard disk; serial and label follow
	le.PutUint32(b[39:], serial)
	copy(b[43:], label+"FAT12   \xcd\x18") // The code says "nothing to boot".
	b[510], b[511] = 0x55, 0xaa
}

func setFAT(table []byte, cluster, value int) {
	pair := table[cluster*3/2:]
	le.PutUint16(pair, le.Uint16(pair)|uint16(value)<<(4*(cluster%2)))
}

// longEntries returns the entries that spell out name, last part first.
func longEntries(name, short string) []byte {
	var checksum byte
	for _, c := range []byte(short) {
		checksum = (checksum>>1 | checksum<<7) + c
	}
	var entries []byte
	for i, part := range slices.Collect(slices.Chunk([]byte(name), len(nameOffsets))) {
		entry := make([]byte, fat.EntrySize)
		entry[0], entry[11], entry[13] = byte(i+1), fat.LongName, checksum
		for j, at := range nameOffsets {
			if j < len(part) {
				entry[at] = part[j]
			} else if j > len(part) {
				le.PutUint16(entry[at:], 0xffff)
			}
		}
		entries = append(entry, entries...)
	}
	entries[0] |= lastNamePart
	return entries
}

// Read returns the files of a volume that Build made.
func Read(volume io.ReaderAt) (map[string][]byte, error) {
	head := make([]byte, dataAt)
	if _, err := volume.ReadAt(head, 0); err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(head[rootAt:], []byte(disk.SeedLabel)) {
		return nil, errors.New("not a volume of first-boot data")
	}
	files := map[string][]byte{}
	name := ""
	for entry := range slices.Chunk(head[rootAt:], fat.EntrySize) {
		switch entry[11] {
		case fat.LongName:
			var part []byte
			for _, at := range nameOffsets {
				if entry[at] == 0 {
					break
				}
				part = append(part, entry[at])
			}
			name = string(part) + name
		case fat.Archive:
			content := make([]byte, min(le.Uint32(entry[28:]), MaxBytes))
			if len(content) > 0 {
				if _, err := volume.ReadAt(content, dataAt+(int64(le.Uint16(entry[26:]))-firstCluster)*clusterSize); err != nil {
					return nil, fmt.Errorf("read %s: %w", name, err)
				}
			}
			files[name], name = content, ""
		}
	}
	return files, nil
}

package iso

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"slices"
)

const (
	rootfsPath = "images/pxeboot/rootfs.img"
	// minimalAreaSize is the Ignition area of a minimal ISO, which also carries the extra ramdisk.
	minimalAreaSize = 1280 << 10
	maxDescriptors  = 16
	maxDirectories  = 1024
)

var mediumArgument = regexp.MustCompile(`coreos\.liveiso=[^\s"]+ ?`)

// surgery turns a full ISO into a minimal one with no copy: the root file
// system's sectors give way to a larger Ignition area, and every pointer to a
// later sector is corrected.
type surgery struct {
	volume   *volume
	removed  Extent
	ignition Extent
	patches  []patch
	visited  map[int64]bool
}

// Minimal returns the ISO without its root file system, which the kernel
// arguments must say where to fetch. It boots as a CD only.
func (l *Layout) Minimal(archives [][]byte, kernelArguments []string) (*View, error) {
	if l.noSurgery != nil {
		return nil, fmt.Errorf("the base image cannot be made minimal: %w; set imageType to full-iso", l.noSurgery)
	}
	var area []byte
	for _, archive := range archives {
		area = append(append(area, make([]byte, -len(area)&3)...), archive...)
	}
	if err := fits(area, minimalAreaSize); err != nil {
		return nil, err
	}
	patches, err := l.commandLines(kernelArguments, func(defaults string) string { return mediumArgument.ReplaceAllString(defaults, "") })
	if err != nil {
		return nil, err
	}
	patches = append(patches, patch{Extent: l.surgery.removed, data: area, size: minimalAreaSize})
	return patched(l.Size, append(patches, l.surgery.patches...))
}

func planSurgery(v *volume, l *Layout) (*surgery, error) {
	switch {
	case l.Rootfs.Length == 0:
		return nil, errors.New("it has no " + rootfsPath)
	case l.Ignition != v.first("images/ignition.img") || len(l.kargs) == 0:
		return nil, errors.New("its boot loader's files cannot be changed")
	}
	s := &surgery{volume: v, removed: l.Rootfs, ignition: l.Ignition, visited: map[int64]bool{}}
	s.removed.Length += -s.removed.Length & (sectorSize - 1)
	// The partition tables for USB sticks would point at the wrong sectors.
	s.patches = []patch{overwrite(Extent{Length: descriptorOffset}, nil)}
	err := errors.Join(s.descriptors(), s.forgetMedium(l))
	s.volume, s.visited = nil, nil
	return s, err
}

// moved returns the sector that a sector of the full ISO becomes.
func (s *surgery) moved(sector uint32) uint32 {
	if int64(sector)*sectorSize < s.removed.Offset+s.removed.Length {
		return sector
	}
	return uint32(int64(sector) + (minimalAreaSize-s.removed.Length)/sectorSize)
}

func putBothEndian(field []byte, value uint32) {
	binary.LittleEndian.PutUint32(field, value)
	binary.BigEndian.PutUint32(field[4:], value)
}

// edit replaces a range with what a function makes of it.
func (s *surgery) edit(at Extent, change func(data []byte) error) error {
	if s.visited[at.Offset] {
		return nil
	}
	if s.visited[at.Offset] = true; len(s.visited) > maxDirectories {
		return errors.New("it has too many directories")
	}
	data, err := s.volume.read(at, maxMetadataSize/16)
	if err != nil {
		return err
	}
	s.patches = append(s.patches, overwrite(at, data))
	return change(data)
}

func (s *surgery) descriptors() error {
	for i, last := int64(0), false; i < maxDescriptors && !last; i++ {
		err := s.edit(Extent{descriptorOffset + i*sectorSize, sectorSize}, func(descriptor []byte) error {
			switch descriptor[0] {
			case 0:
				return s.bootCatalog(descriptor[71:])
			case 1, 2: // The primary tree, and Joliet's.
				putBothEndian(descriptor[80:], s.moved(binary.LittleEndian.Uint32(descriptor[80:])))
				return s.directory(extentOf(descriptor[156:]))
			}
			last = true
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *surgery) directory(at Extent) error {
	if at.Offset >= s.removed.Offset {
		return errors.New("it keeps directories after its root file system")
	}
	return s.edit(at, func(listing []byte) error {
		for sector := range slices.Chunk(listing, sectorSize) {
			var kept []byte
			for rest := sector; len(rest) > 0 && rest[0] > recordHeaderSize && int(rest[0]) <= len(rest); rest = rest[rest[0]:] {
				record := bytes.Clone(rest[:rest[0]])
				switch file := extentOf(record); {
				case record[25]&2 != 0:
					if err := s.directory(file); err != nil {
						return err
					}
				case file.Offset == s.removed.Offset && file.Length > 0:
					continue
				case file == s.ignition:
					putBothEndian(record[2:], uint32(s.removed.Offset/sectorSize))
					putBothEndian(record[10:], minimalAreaSize)
				default:
					putBothEndian(record[2:], s.moved(uint32(file.Offset/sectorSize)))
				}
				kept = append(kept, record...)
			}
			clear(sector[copy(sector, kept):])
		}
		return nil
	})
}

// bootCatalog corrects El Torito's pointer to its catalogue, and the entries there.
func (s *surgery) bootCatalog(pointer []byte) error {
	const entrySize, bootable = 32, 0x88
	sector := binary.LittleEndian.Uint32(pointer)
	binary.LittleEndian.PutUint32(pointer, s.moved(sector))
	return s.edit(Extent{int64(sector) * sectorSize, sectorSize}, func(catalog []byte) error {
		for entry := range slices.Chunk(catalog[entrySize:], entrySize) {
			if entry[0] != bootable {
				continue
			}
			image := binary.LittleEndian.Uint32(entry[8:])
			binary.LittleEndian.PutUint32(entry[8:], s.moved(image))
			// isolinux has its own position patched in.
			err := s.edit(Extent{int64(image)*sectorSize + 12, 4}, func(position []byte) error {
				if binary.LittleEndian.Uint32(position) == image {
					binary.LittleEndian.PutUint32(position, s.moved(image))
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// forgetMedium removes the argument that makes the initramfs look for the root
// file system on the medium, wherever it stands outside the argument areas.
func (s *surgery) forgetMedium(l *Layout) error {
	for _, path := range bootMenus {
		file := s.volume.first(path)
		menu, err := s.volume.read(file, maxMetadataSize)
		if err != nil {
			return err
		}
		for _, match := range mediumArgument.FindAllIndex(menu, -1) {
			at := Extent{file.Offset + int64(match[0]), int64(match[1] - match[0])}
			if !slices.ContainsFunc(l.kargs, func(a kargArea) bool { return at.Offset >= a.Offset && at.Offset < a.Offset+a.Length }) {
				s.patches = append(s.patches, overwrite(at, bytes.Repeat([]byte{' '}, int(at.Length))))
			}
		}
	}
	file := s.volume.first("coreos/kargs.json")
	info, err := s.volume.read(file, maxMetadataSize)
	if shorter := mediumArgument.ReplaceAll(info, nil); len(shorter) < len(info) {
		s.patches = append(s.patches, overwrite(file, append(shorter, bytes.Repeat([]byte{' '}, len(info)-len(shorter))...)))
	}
	return err
}

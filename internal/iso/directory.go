// Package iso finds the areas of a live ISO that are made to be overwritten,
// and presents the ISO with those areas filled, without copying it.
package iso

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
)

const (
	sectorSize       = 2048
	descriptorOffset = 16 * sectorSize
	recordHeaderSize = 33
	maxDirectorySize = 4 << 20
)

// Extent is a run of bytes in the ISO.
type Extent struct {
	Offset int64
	Length int64
}

// within returns a part of the extent, or false if it would stick out.
func (e Extent) within(offset, length int64) (Extent, bool) {
	if offset < 0 || length < 0 || offset > e.Length || length > e.Length-offset {
		return Extent{}, false
	}
	return Extent{Offset: e.Offset + offset, Length: length}, true
}

// volume reads ISO 9660 directories. The libraries at hand hide where a file
// lies in the image, which is the one thing needed here.
type volume struct {
	file  io.ReaderAt
	whole Extent
	id    string
	root  Extent
}

func openVolume(file io.ReaderAt, size int64) (*volume, error) {
	descriptor := make([]byte, sectorSize)
	if _, err := file.ReadAt(descriptor, descriptorOffset); err != nil || !bytes.HasPrefix(descriptor, []byte("\x01CD001")) {
		return nil, errors.New("it is not an ISO 9660 image")
	}
	if declared := int64(binary.LittleEndian.Uint32(descriptor[80:])) * sectorSize; declared > size {
		return nil, fmt.Errorf("it is cut short: it has %d of its %d bytes", size, declared)
	}
	return &volume{
		file:  file,
		whole: Extent{Length: size},
		id:    strings.TrimRight(string(descriptor[40:72]), " \x00"),
		root:  extentOf(descriptor[156:]),
	}, nil
}

func extentOf(record []byte) Extent {
	return Extent{
		Offset: int64(binary.LittleEndian.Uint32(record[2:])) * sectorSize,
		Length: int64(binary.LittleEndian.Uint32(record[10:])),
	}
}

// find returns where a file lies, or fs.ErrNotExist.
func (v *volume) find(path string) (Extent, error) {
	at, isDirectory := v.root, true
	for name := range strings.SplitSeq(strings.Trim(path, "/"), "/") {
		if !isDirectory {
			return Extent{}, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
		}
		listing, err := v.read(at, maxDirectorySize)
		if err != nil {
			return Extent{}, fmt.Errorf("a directory above %s is damaged: %w", path, err)
		}
		record := findRecord(listing, name)
		if record == nil {
			return Extent{}, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
		}
		at, isDirectory = extentOf(record), record[25]&2 != 0
	}
	if _, ok := v.whole.within(at.Offset, at.Length); !ok || isDirectory {
		return Extent{}, fmt.Errorf("%s is not a file inside the image", path)
	}
	return at, nil
}

func (v *volume) read(at Extent, limit int64) ([]byte, error) {
	if _, ok := v.whole.within(at.Offset, at.Length); !ok || at.Length > limit {
		return nil, fmt.Errorf("%d bytes at offset %d are too many, or lie outside the image", at.Length, at.Offset)
	}
	data := make([]byte, at.Length)
	_, err := io.ReadFull(io.NewSectionReader(v.file, at.Offset, at.Length), data)
	return data, err
}

func findRecord(listing []byte, name string) []byte {
	for at := 0; at < len(listing); {
		length := int(listing[at])
		if length == 0 {
			at += sectorSize - at%sectorSize // Records never span sectors.
			continue
		}
		if length <= recordHeaderSize || at+length > len(listing) {
			return nil
		}
		record := listing[at : at+length]
		if recordIsNamed(record, name) {
			return record
		}
		at += length
	}
	return nil
}

func recordIsNamed(record []byte, name string) bool {
	nameEnd := recordHeaderSize + int(record[32])
	if nameEnd > len(record) {
		return false
	}
	if long := rockRidgeName(record[min(nameEnd+nameEnd%2, len(record)):]); long != "" {
		return strings.EqualFold(long, name)
	}
	primary, _, _ := strings.Cut(string(record[recordHeaderSize:nameEnd]), ";")
	primary = strings.TrimSuffix(primary, ".")
	return strings.EqualFold(primary, name) || strings.EqualFold(primary, shortName(name))
}

func rockRidgeName(systemUse []byte) string {
	var name []byte
	for len(systemUse) >= 4 {
		length := int(systemUse[2])
		if length < 4 || length > len(systemUse) {
			break
		}
		if string(systemUse[:2]) == "NM" && length > 5 {
			name = append(name, systemUse[5:length]...)
		}
		systemUse = systemUse[length:]
	}
	return string(name)
}

// shortName folds a name to 8.3, as mastering tools do.
func shortName(name string) string {
	stem, extension, dotted := strings.Cut(name, ".")
	stem = stem[:min(len(stem), 8)]
	if !dotted {
		return stem
	}
	return stem + "." + extension[:min(len(extension), 3)]
}

// Package fat has what the EFI volume and the first-boot volume share.
package fat

import (
	"encoding/binary"
	"fmt"
)

// EntrySize is the size of a directory entry.
const EntrySize = 32

// The attributes of an entry.
const (
	Label     = 0x08
	LongName  = 0x0f
	Directory = 0x10
	Archive   = 0x20
)

// Entry returns the directory entry for a short name. Its date is fixed, so that equal files give equal volumes.
func Entry(name string, attributes byte, cluster, size int) []byte {
	const firstDayOf1980 = 1<<5 | 1
	entry := make([]byte, EntrySize)
	copy(entry, fmt.Sprintf("%-11s", name))
	entry[11] = attributes
	binary.LittleEndian.PutUint16(entry[24:], firstDayOf1980)
	binary.LittleEndian.PutUint16(entry[26:], uint16(cluster))
	binary.LittleEndian.PutUint32(entry[28:], uint32(size))
	return entry
}

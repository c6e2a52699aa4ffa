package disk

import (
	"fmt"
	"io"
	"slices"
)

// maxLogical ends a chain that runs in a circle.
const maxLogical = 128

var extendedTypes = []string{"0x05", "0x0f", "0x85"}

// Logical returns the partitions inside an MBR's extended one, as far as their chain can be read.
func (t *Table) Logical(r io.ReaderAt, sectorSize int64) (found []Partition) {
	i := slices.IndexFunc(t.Partitions, func(p Partition) bool { return slices.Contains(extendedTypes, p.Type) })
	if i < 0 {
		return nil
	}
	outer, link := t.Partitions[i], make([]byte, mbrSize)
	at, end := outer.Start, outer.Start+outer.Size
	for range maxLogical {
		if _, err := r.ReadAt(link, at); err != nil || !hasBootSignature(link) {
			break
		}
		// A link's first entry counts from the link, and its second from the extended partition.
		own, next := mbrEntry(link, 0), mbrEntry(link, 1)
		p := Partition{
			Number: mbrSlots + 1 + len(found), Type: fmt.Sprintf("0x%02x", own[4]),
			Start: at + int64(le.Uint32(own[8:]))*sectorSize, Size: int64(le.Uint32(own[12:])) * sectorSize,
		}
		if p.Size > 0 && p.Start+p.Size <= end && !slices.ContainsFunc(found, func(known Partition) bool { return known.Start == p.Start }) {
			found = append(found, p)
		}
		if at = outer.Start + int64(le.Uint32(next[8:]))*sectorSize; at == outer.Start || at >= end {
			break
		}
	}
	return found
}

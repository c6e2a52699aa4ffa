package disk

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"unicode/utf16"
)

// ErrNoTable means that a disk has neither a GPT nor an MBR with partitions.
var ErrNoTable = errors.New("no partition table")

var le = binary.LittleEndian

const (
	mbrSize        = 512
	mbrEntriesAt   = 446
	mbrEntrySize   = 16
	mbrSlots       = 4
	mbrProtective  = 0xee
	gptSignature   = "EFI PART"
	gptMinHeader   = 92
	gptMinEntry    = 128
	gptMaxEntryLen = MiB / 2
)

// Offsets in a GPT header.
const (
	gptHeaderSize  = 12
	gptHeaderCRC   = 16
	gptOwnLBA      = 24
	gptOtherLBA    = 32
	gptLastUsable  = 48
	gptEntriesLBA  = 72
	gptEntryCount  = 80
	gptEntrySize   = 84
	gptEntriesCRC  = 88
	gptEntryNameAt = 56
)

// Table is a GPT, or the primary partitions of an MBR.
type Table struct {
	GPT        bool
	Partitions []Partition

	header, entries []byte
}

// Partition is a used entry of a Table. Start and Size are in bytes.
type Partition struct {
	Number      int
	Start, Size int64
	// Type is a GUID in lower case, or an MBR type such as "0x83".
	Type  string
	Label string
	// GUID is in the byte order of the disk.
	GUID [16]byte
}

// ReadTable reads a disk's partition table. It takes the backup GPT when the
// primary one is damaged.
func ReadTable(r io.ReaderAt, size, sectorSize int64) (*Table, error) {
	if sectorSize < mbrSize {
		return nil, fmt.Errorf("a sector size of %d bytes is not possible", sectorSize)
	}
	mbr := make([]byte, mbrSize)
	if _, err := r.ReadAt(mbr, 0); err != nil {
		return nil, err
	}
	if !hasBootSignature(mbr) {
		return nil, ErrNoTable
	}
	if protectiveSlot(mbr) < 0 {
		return parseMBR(mbr, sectorSize)
	}
	table, err := readGPT(r, 1, sectorSize)
	if err != nil {
		if backup, backupErr := readGPT(r, size/sectorSize-1, sectorSize); backupErr == nil {
			return backup, nil
		}
	}
	return table, err
}

func hasBootSignature(sector []byte) bool { return sector[510] == 0x55 && sector[511] == 0xaa }

func mbrEntry(mbr []byte, slot int) []byte {
	return mbr[mbrEntriesAt+slot*mbrEntrySize:][:mbrEntrySize]
}

func protectiveSlot(mbr []byte) int {
	for slot := range mbrSlots {
		if mbrEntry(mbr, slot)[4] == mbrProtective {
			return slot
		}
	}
	return -1
}

func parseMBR(mbr []byte, sectorSize int64) (*Table, error) {
	table := &Table{}
	for slot := range mbrSlots {
		entry := mbrEntry(mbr, slot)
		if entry[0]&0x7f != 0 {
			// A file system's boot sector has the same signature, with code here.
			return nil, ErrNoTable
		}
		if sectors := int64(le.Uint32(entry[12:])); sectors > 0 {
			table.Partitions = append(table.Partitions, Partition{
				Number: slot + 1,
				Start:  int64(le.Uint32(entry[8:])) * sectorSize,
				Size:   sectors * sectorSize,
				Type:   fmt.Sprintf("0x%02x", entry[4]),
			})
		}
	}
	if len(table.Partitions) == 0 {
		return nil, ErrNoTable
	}
	return table, nil
}

func readGPT(r io.ReaderAt, lba, sectorSize int64) (*Table, error) {
	header := make([]byte, sectorSize)
	if _, err := r.ReadAt(header, lba*sectorSize); err != nil {
		return nil, fmt.Errorf("the GPT header cannot be read: %w", err)
	}
	headerSize := int64(le.Uint32(header[gptHeaderSize:]))
	if string(header[:8]) != gptSignature || headerSize < gptMinHeader || headerSize > sectorSize {
		return nil, errors.New("the GPT header is missing")
	}
	header = header[:headerSize]
	if le.Uint32(header[gptHeaderCRC:]) != headerChecksum(header) {
		return nil, errors.New("the GPT header has a wrong checksum")
	}
	// Half the range leaves room to add to an offset without overflow.
	maxLBA := uint64(math.MaxInt64 / 2 / sectorSize)
	count, entrySize := uint64(le.Uint32(header[gptEntryCount:])), uint64(le.Uint32(header[gptEntrySize:]))
	entriesLBA := le.Uint64(header[gptEntriesLBA:])
	if entrySize < gptMinEntry || count*entrySize > gptMaxEntryLen || entriesLBA < 2 || entriesLBA > maxLBA {
		return nil, errors.New("the GPT header describes an impossible list of partitions")
	}
	entries := make([]byte, count*entrySize)
	if _, err := r.ReadAt(entries, int64(entriesLBA)*sectorSize); err != nil {
		return nil, fmt.Errorf("the GPT's list of partitions cannot be read: %w", err)
	}
	if le.Uint32(header[gptEntriesCRC:]) != crc32.ChecksumIEEE(entries) {
		return nil, errors.New("the GPT's list of partitions has a wrong checksum")
	}

	table := &Table{GPT: true, header: header, entries: entries}
	for slot := range count {
		entry := entries[slot*entrySize:][:gptMinEntry]
		if IsZero(entry[:16]) {
			continue
		}
		first, last := le.Uint64(entry[32:]), le.Uint64(entry[40:])
		if last < first || last > maxLBA {
			return nil, fmt.Errorf("partition %d of the GPT has an impossible extent", slot+1)
		}
		table.Partitions = append(table.Partitions, Partition{
			Number: int(slot) + 1,
			Start:  int64(first) * sectorSize,
			Size:   int64(last-first+1) * sectorSize,
			Type:   formatGUID(entry[:16]),
			Label:  decodeName(entry[gptEntryNameAt:]),
			GUID:   [16]byte(entry[16:32]),
		})
	}
	return table, nil
}

func headerChecksum(header []byte) uint32 {
	blanked := slices.Clone(header)
	le.PutUint32(blanked[gptHeaderCRC:], 0)
	return crc32.ChecksumIEEE(blanked)
}

func formatGUID(b []byte) string {
	return fmt.Sprintf("%08x-%04x-%04x-%x-%x", le.Uint32(b), le.Uint16(b[4:]), le.Uint16(b[6:]), b[8:10], b[10:16])
}

func decodeName(b []byte) string {
	var units []uint16
	for ; len(b) >= 2 && le.Uint16(b) != 0; b = b[2:] {
		units = append(units, le.Uint16(b))
	}
	return string(utf16.Decode(units))
}

// IsZero reports whether b holds only zeros.
func IsZero(b []byte) bool {
	// Comparing with itself, shifted by one, runs at the speed of memcmp.
	return len(b) == 0 || b[0] == 0 && bytes.Equal(b[1:], b[:len(b)-1])
}

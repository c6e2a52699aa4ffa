package disk

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strings"
)

// The partition that holds the first-boot data.
const (
	SeedLabel = "CIDATA"
	SeedSize  = 8 * MiB
)

const mbrTypeFAT12 = 0x01

// basicDataType is ebd0a0a2-b9e5-4433-87c0-68b6b72699c7, the GPT type of a FAT volume.
var basicDataType = [16]byte{0xa2, 0xa0, 0xd0, 0xeb, 0xe5, 0xb9, 0x33, 0x44, 0x87, 0xc0, 0x68, 0xb6, 0xb7, 0x26, 0x99, 0xc7}

// Layout says how an image goes onto one particular disk.
type Layout struct {
	// DataEnd is the end of the image's last partition. What follows it in the
	// image, its backup GPT above all, is left out.
	DataEnd int64
	// SeedOffset is the start of the added partition, and zero if there is none.
	SeedOffset int64
	// Partitions are the image's own.
	Partitions []Partition
	// Head is the image's first MiB, with the table that the disk will have.
	Head []byte
	// Backup is the backup GPT, and empty for an MBR.
	Backup       []byte
	BackupOffset int64
}

// Plan fits the image whose first MiB is head onto a disk, and adds a seed
// partition at the disk's end. Its errors are worded for the operator.
func Plan(head []byte, diskSize, sectorSize int64, seedGUID [16]byte) (*Layout, error) {
	return plan(head, diskSize, sectorSize, &seedGUID)
}

// PlanUnseeded is Plan for an image that has a place of its own for first-boot data.
func PlanUnseeded(head []byte, diskSize, sectorSize int64) (*Layout, error) {
	return plan(head, diskSize, sectorSize, nil)
}

func plan(head []byte, diskSize, sectorSize int64, seedGUID *[16]byte) (*Layout, error) {
	table, err := imageTable(head, sectorSize)
	if err != nil {
		return nil, err
	}
	layout := &Layout{Head: slices.Clone(head), Partitions: table.Partitions}
	for _, p := range table.Partitions {
		if p.Start < MiB {
			return nil, fmt.Errorf("partition %d of the image starts within the first MiB, whose end is needed for the install receipt; use an image whose partitions start at 1 MiB or later", p.Number)
		}
		if seedGUID != nil && strings.EqualFold(p.Label, SeedLabel) {
			return nil, fmt.Errorf("partition %d of the image is already named %s, and cloud-init could read it instead of this host's data; remove it from the image", p.Number, SeedLabel)
		}
		layout.DataEnd = max(layout.DataEnd, p.Start+p.Size)
	}
	if err := CheckReceiptRoom(head[ReceiptOffset:]); err != nil {
		return nil, err
	}

	reach := diskSize
	if !table.GPT {
		reach = min(reach, math.MaxUint32*sectorSize)
	}
	// The last MiB stays free for the backup GPT.
	reserved := int64(MiB)
	if seedGUID != nil {
		reserved += SeedSize
		layout.SeedOffset = reach/MiB*MiB - reserved
	}
	if reach/MiB*MiB-reserved < layout.DataEnd {
		needed := (layout.DataEnd + MiB - 1 + reserved) / MiB
		return nil, fmt.Errorf("the disk is too small: it holds %d MiB, and the image needs %d MiB with its first-boot data; choose a larger disk or a smaller image", reach/MiB, needed)
	}

	if table.GPT {
		err = layout.extendGPT(table, diskSize/sectorSize, sectorSize, seedGUID)
	} else if seedGUID != nil {
		err = layout.extendMBR(table, sectorSize)
	}
	if err != nil {
		return nil, err
	}
	return layout, nil
}

func imageTable(head []byte, diskSector int64) (*Table, error) {
	if len(head) != MiB {
		return nil, errors.New("the image is shorter than 1 MiB, so it is truncated or not a disk image; check the image's URL")
	}
	// An MBR does not state its sector size, and in practice means 512.
	imageSector := int64(512)
	if !bytes.HasPrefix(head[512:], []byte(gptSignature)) && bytes.HasPrefix(head[4096:], []byte(gptSignature)) {
		imageSector = 4096
	}
	table, err := ReadTable(bytes.NewReader(head), math.MaxInt64, imageSector)
	switch {
	case errors.Is(err, ErrNoTable) || err == nil && len(table.Partitions) == 0:
		return nil, errors.New("the image has no partition table; use a whole-disk image: raw (plain, gzip, xz or zstd) or qcow2")
	case err != nil:
		return nil, fmt.Errorf("the image is damaged: %w; rebuild the image", err)
	case imageSector != diskSector:
		return nil, fmt.Errorf("the image is made for %d-byte sectors and the disk has %d-byte sectors; use an image made for this disk, or choose another disk", imageSector, diskSector)
	}
	return table, nil
}

func (t *Table) freeSlot(slots int) (int, error) {
	for slot := range slots {
		if !slices.ContainsFunc(t.Partitions, func(p Partition) bool { return p.Number == slot+1 }) {
			return slot, nil
		}
	}
	return 0, fmt.Errorf("all %d slots of the image's partition table are in use, and the first-boot data needs one; use an image with a free slot", slots)
}

func (l *Layout) extendMBR(table *Table, sectorSize int64) error {
	slot, err := table.freeSlot(mbrSlots)
	if err != nil {
		return err
	}
	// The largest cylinder, head and sector mean "see the LBA fields".
	entry := mbrEntry(l.Head, slot)
	copy(entry, []byte{0, 0xfe, 0xff, 0xff, mbrTypeFAT12, 0xfe, 0xff, 0xff})
	le.PutUint32(entry[8:], uint32(l.SeedOffset/sectorSize))
	le.PutUint32(entry[12:], uint32(SeedSize/sectorSize))
	return nil
}

func (l *Layout) addSeedEntry(table *Table, sectorSize int64, seedGUID [16]byte) error {
	slot, err := table.freeSlot(int(le.Uint32(table.header[gptEntryCount:])))
	if err != nil {
		return err
	}
	entrySize := int(le.Uint32(table.header[gptEntrySize:]))
	entry := table.entries[slot*entrySize:][:entrySize]
	clear(entry)
	copy(entry, basicDataType[:])
	copy(entry[16:], seedGUID[:])
	le.PutUint64(entry[32:], uint64(l.SeedOffset/sectorSize))
	le.PutUint64(entry[40:], uint64((l.SeedOffset+SeedSize)/sectorSize-1))
	for i, c := range SeedLabel {
		le.PutUint16(entry[gptEntryNameAt+2*i:], uint16(c))
	}
	return nil
}

func (l *Layout) extendGPT(table *Table, sectors, sectorSize int64, seedGUID *[16]byte) error {
	header, entries := table.header, table.entries
	entriesAt := int64(le.Uint64(header[gptEntriesLBA:])) * sectorSize
	if entriesAt+int64(len(entries)) > ReceiptOffset {
		return errors.New("the image's GPT reaches into the 4 KiB before the 1 MiB mark, which are needed for the install receipt; use an image with a GPT of the usual size")
	}
	if seedGUID != nil {
		if err := l.addSeedEntry(table, sectorSize, *seedGUID); err != nil {
			return err
		}
	}

	lastLBA := sectors - 1
	entrySectors := (int64(len(entries)) + sectorSize - 1) / sectorSize
	backupLBA := lastLBA - entrySectors
	le.PutUint64(header[gptLastUsable:], uint64(backupLBA-1))
	le.PutUint32(header[gptEntriesCRC:], crc32.ChecksumIEEE(entries))

	copy(l.Head[entriesAt:], entries)
	copy(l.Head[sectorSize:], sealHeader(header, 1, lastLBA, entriesAt/sectorSize))
	l.BackupOffset = backupLBA * sectorSize
	l.Backup = make([]byte, (entrySectors+1)*sectorSize)
	copy(l.Backup, entries)
	copy(l.Backup[entrySectors*sectorSize:], sealHeader(header, lastLBA, 1, backupLBA))

	// In a hybrid MBR the protective entry ends where the next one begins.
	if mbr, err := parseMBR(l.Head, sectorSize); err == nil && len(mbr.Partitions) == 1 {
		protective := mbrEntry(l.Head, protectiveSlot(l.Head))
		copy(protective[5:], []byte{0xff, 0xff, 0xff})
		le.PutUint32(protective[12:], uint32(min(lastLBA, math.MaxUint32)))
	}
	return nil
}

func sealHeader(template []byte, ownLBA, otherLBA, entriesLBA int64) []byte {
	header := slices.Clone(template)
	le.PutUint64(header[gptOwnLBA:], uint64(ownLBA))
	le.PutUint64(header[gptOtherLBA:], uint64(otherLBA))
	le.PutUint64(header[gptEntriesLBA:], uint64(entriesLBA))
	le.PutUint32(header[gptHeaderCRC:], headerChecksum(header))
	return header
}

// CheckReceiptRoom takes what an image has where the receipt goes.
func CheckReceiptRoom(block []byte) error {
	if !IsZero(block) && DecodeReceipt(block) == nil {
		return errors.New("the image has data in the 4 KiB before the 1 MiB mark, which are needed for the install receipt; use an image that leaves them empty")
	}
	return nil
}

package disk

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/rackwake/rackwake/internal/wire"
)

// usualEntriesLength is the size of a GPT's list with 128 slots. The header's
// checksum covers a longer one.
const usualEntriesLength = 16 << 10

// Inspect fills in what a disk's contents say: its partitions, table digest,
// boot signature and receipt. d must have its size and sector size.
func Inspect(r io.ReaderAt, d *wire.Disk) error {
	d.Bootable, d.TableDigest, d.Partitions, d.Receipt = false, "", nil, nil
	if d.SizeBytes < MiB || d.SectorSize < mbrSize {
		return nil
	}
	sectors := make([]byte, 2*d.SectorSize+usualEntriesLength)
	if _, err := r.ReadAt(sectors, 0); err != nil {
		return fmt.Errorf("read the partition table: %w", err)
	}
	block := make([]byte, ReceiptSize)
	if _, err := r.ReadAt(block, ReceiptOffset); err != nil {
		return fmt.Errorf("read the install receipt: %w", err)
	}
	d.Receipt = DecodeReceipt(block)
	d.Bootable = hasBootSignature(sectors)
	if !IsZero(sectors) {
		sum := sha256.Sum256(withoutArrayState(sectors))
		d.TableDigest = hex.EncodeToString(sum[:])
	}

	if table, err := ReadTable(r, d.SizeBytes, d.SectorSize); err == nil {
		for _, p := range slices.Concat(table.Partitions, table.Logical(r, d.SectorSize)) {
			d.Partitions = append(d.Partitions, wire.Partition{
				Number: p.Number, SizeBytes: p.Size, Type: p.Type, Label: p.Label,
				Content: contentAt(r, p.Start, p.Size),
			})
		}
	} else if content := contentAt(r, 0, d.SizeBytes); content != "" {
		// Data with no table, as Ceph and LVM often have, must not look blank.
		d.Partitions = []wire.Partition{{Number: 0, SizeBytes: d.SizeBytes, Content: content}}
	} else if !errors.Is(err, ErrNoTable) {
		d.Partitions = []wire.Partition{{Number: 0, SizeBytes: d.SizeBytes, Content: "damaged_gpt"}}
	}
	return nil
}

const mdMagic = "\xfc\x4e\x2b\xa9"

// withoutArrayState keeps only the UUID, name and creation time of an md superblock.
// The rest, and the bitmap behind it, change whenever the array starts or stops.
func withoutArrayState(sectors []byte) []byte {
	const identityAt, identityEnd = 16, 72
	for _, at := range []int{0, 4096} {
		// A partitioning tool may have kept the start of an old superblock as boot code.
		if bytes.HasPrefix(sectors[at:], []byte(mdMagic)) && (at > 0 || !hasBootSignature(sectors)) {
			return slices.Concat(sectors[:at], sectors[at+identityAt:at+identityEnd])
		}
	}
	return sectors
}

// signatures are tried in order: a container comes before what it may hold.
// The names are blkid's.
var signatures = []struct {
	content string
	offset  int
	magic   string
}{
	{"linux_raid_member", 0, mdMagic},
	{"linux_raid_member", 4096, mdMagic},
	{"crypto_LUKS", 0, "LUKS\xba\xbe"},
	{"LVM2_member", 512, "LABELONE"},
	{"ceph_bluestore", 0, "bluestore block device"},
	{"xfs", 0, "XFSB"},
	{"btrfs", 65600, "_BHRfS_M"},
	{"iso9660", 32769, "CD001"},
	{"ntfs", 3, "NTFS    "},
	{"vfat", 54, "FAT1"},
	{"vfat", 82, "FAT32"},
	{"swap", 4086, "SWAPSPACE2"},
	{"ext4", 1080, "\x53\xef"},
}

func contentAt(r io.ReaderAt, start, size int64) string {
	buf := make([]byte, min(size, 68<<10))
	n, _ := r.ReadAt(buf, start) // What cannot be read shows nothing.
	for _, s := range signatures {
		if s.offset < n && bytes.HasPrefix(buf[s.offset:n], []byte(s.magic)) {
			return s.content
		}
	}
	return ""
}

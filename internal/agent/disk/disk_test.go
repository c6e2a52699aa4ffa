package disk

import (
	"bytes"
	"encoding/hex"
	"hash/crc32"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/wire"
)

const attempt = "0123456789abcdef0123456789abcdef"

// Disks in the field hold these blocks. They must read the same in every release.
var goldenReceipts = map[bool]string{
	false: "5241434b57414b452d5245434549505401000000010000000000000000000000" +
		"3031323334353637383961626364656630313233343536373839616263646566" +
		"60698697137ab0bd3e5a2f6ff5e6897339aee044dfdc960eeb6c88cba192ac1c",
	true: "5241434b57414b452d5245434549505401000000020000000000000000000000" +
		"3031323334353637383961626364656630313233343536373839616263646566" +
		"995f3968a61b11c1a26b5a9eeab7aa9bb66257099ef314c28413bcc0ab0be9ac",
}

func TestReceiptFormatIsFixed(t *testing.T) {
	for complete, golden := range goldenReceipts {
		block := make([]byte, ReceiptSize)
		_, err := hex.Decode(block, []byte(golden))
		must.Succeed(t, err)
		want := wire.Receipt{Attempt: attempt, Complete: complete}
		if got := DecodeReceipt(block); got == nil || *got != want {
			t.Errorf("decoded %+v, want %+v", got, want)
		}
		if !bytes.Equal(EncodeReceipt(want), block) {
			t.Errorf("%+v is encoded differently", want)
		}
	}
}

func TestDoubtfulReceiptHoldsTheDisk(t *testing.T) {
	mark := EncodeReceipt(wire.Receipt{Attempt: attempt})
	for at := len(receiptMagic); at < ReceiptSize; at++ {
		damaged := slices.Clone(mark)
		damaged[at] ^= 0x40
		if got := DecodeReceipt(damaged); got == nil || !got.Complete || !ValidAttempt(got.Attempt) {
			t.Fatalf("damage at byte %d reads as %+v", at, got)
		}
	}
	mark[receiptVersionAt] = 2
	copy(mark[receiptChecksumAt:], receiptChecksum(mark))
	if got := DecodeReceipt(mark); *got != (wire.Receipt{Attempt: attempt, Complete: true}) {
		t.Errorf("a later version reads as %+v", got)
	}
}

func inspect(t *testing.T, data []byte) wire.Disk {
	d := wire.Disk{SizeBytes: int64(len(data)), SectorSize: 512}
	must.Succeed(t, Inspect(bytes.NewReader(data), &d))
	return d
}

func TestInspect(t *testing.T) {
	image := agenttest.Image(t, 512)
	copy(image[agenttest.RootStart:], "XFSB")
	want := []wire.Partition{
		{Number: 1, SizeBytes: 7 * MiB, Type: "0fc63daf-8483-4772-8e79-3d69d8477de4", Label: "root", Content: "xfs"},
		{Number: 15, SizeBytes: MiB, Type: "c12a7328-f81f-11d2-ba4b-00a0c93ec93b", Label: "esp"},
	}
	whole := inspect(t, image)
	if !whole.Bootable || whole.Receipt != nil || !slices.Equal(whole.Partitions, want) {
		t.Errorf("got %+v", whole)
	}

	clear(image[512:1024])
	if damaged := inspect(t, image); !slices.Equal(damaged.Partitions, want) || damaged.TableDigest == whole.TableDigest {
		t.Errorf("with only the backup GPT: %+v", damaged)
	}

	clear(image[len(image)-512:])
	if got := inspect(t, image).Partitions; len(got) != 1 || got[0].Content != "damaged_gpt" {
		t.Errorf("with neither GPT: %+v", got)
	}

	clear(image)
	if blank := inspect(t, image); !reflect.DeepEqual(blank, wire.Disk{SizeBytes: agenttest.ImageSize, SectorSize: 512}) {
		t.Errorf("blank: %+v", blank)
	}
	copy(image, "bluestore block device")
	if got := inspect(t, image).Partitions; len(got) != 1 || got[0].Content != "ceph_bluestore" {
		t.Errorf("data with no table: %+v", got)
	}
}

func TestTheDigestOfAnArraysMemberIgnoresItsStateAlone(t *testing.T) {
	const uuid, events, bitmap = 16, 200, 4096
	for _, superblock := range []int{0, 4096} {
		image := make([]byte, agenttest.ImageSize)
		copy(image[superblock:], "\xfc\x4e\x2b\xa9")
		counts := map[int]bool{superblock + uuid: true, superblock + events: false, superblock + bitmap: false, 446: superblock > 0}
		for at, want := range counts {
			before := inspect(t, image).TableDigest
			image[at]++
			if changed := inspect(t, image).TableDigest != before; changed != want {
				t.Errorf("with the superblock at %d, byte %d counts: %v", superblock, at, changed)
			}
		}
		image[510], image[511] = 0x55, 0xaa
		before := inspect(t, image).TableDigest
		if image[446]++; inspect(t, image).TableDigest == before {
			t.Errorf("an old superblock at %d hides a change of the table", superblock)
		}
	}
}

// reseal mends the checksums of a changed GPT, so that the reader gets past them.
func reseal(head []byte) {
	header := head[512:][:gptMinHeader]
	if length := uint64(le.Uint32(header[gptEntryCount:])) * uint64(le.Uint32(header[gptEntrySize:])); length <= MiB-1024 {
		le.PutUint32(header[gptEntriesCRC:], crc32.ChecksumIEEE(head[1024:][:length]))
	}
	le.PutUint32(header[gptHeaderCRC:], headerChecksum(header))
}

func TestPlanRefuses(t *testing.T) {
	image := agenttest.Image(t, 512)[:MiB]
	for want, change := range map[string]func(head []byte){
		"starts within the first MiB": func(head []byte) { le.PutUint64(head[1024+32:], 34) },
		"already named CIDATA":        func(head []byte) { copy(head[1024+gptEntryNameAt:], "c\x00i\x00d\x00a\x00t\x00a\x00") },
		"all 1 slots":                 func(head []byte) { le.PutUint32(head[512+gptEntryCount:], 1) },
	} {
		head := slices.Clone(image)
		change(head)
		reseal(head)
		if _, err := Plan(head, 1<<30, 512, [16]byte{1}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPlanOnADiskBeyondAnMBRsReach(t *testing.T) {
	const size = 8 << 40
	head := agenttest.Image(t, 512)[:MiB]
	layout, err := Plan(head, size, 512, [16]byte{1})
	must.Succeed(t, err)
	if layout.SeedOffset != size-9*MiB || le.Uint32(layout.Head[458:]) != math.MaxUint32 {
		t.Errorf("GPT: seed at %d, protective MBR of %d sectors", layout.SeedOffset, le.Uint32(layout.Head[458:]))
	}
	copy(head[446:], "\x80\x00\x00\x00\x83\x00\x00\x00\x00\x08\x00\x00\x00\x08\x00\x00")
	layout, err = Plan(head, size, 512, [16]byte{1})
	must.Succeed(t, err)
	if start := int64(le.Uint32(layout.Head[470:])) * 512; start != layout.SeedOffset || start != 2<<40-10*MiB {
		t.Errorf("MBR: seed at %d, and at %d in the table", layout.SeedOffset, start)
	}
}

// Whatever a table says, a plan keeps its partitions and stays on the disk.
func FuzzTable(f *testing.F) {
	image := agenttest.Image(f, 512)
	f.Add(image[:1024+15*128], uint32(64))
	f.Add(image[:1024+128], uint32(17))
	f.Add(slices.Concat(make([]byte, 446), []byte("\x80\x00\x00\x00\x83\x00\x00\x00\x00\x08\x00\x00\x00\x08"), make([]byte, 50), []byte("\x55\xaa")), uint32(1<<22))
	f.Fuzz(func(t *testing.T, start []byte, diskMiB uint32) {
		head := make([]byte, MiB)
		copy(head, start)
		reseal(head)
		must.Succeed(t, Inspect(bytes.NewReader(head), &wire.Disk{SizeBytes: MiB, SectorSize: 512}))
		size := int64(diskMiB) * MiB
		layout, err := Plan(head, size, 512, [16]byte{1})
		if err != nil {
			return
		}
		before, err := ReadTable(bytes.NewReader(head), size, 512)
		must.Succeed(t, err)
		after, err := ReadTable(bytes.NewReader(layout.Head), size, 512)
		must.Succeed(t, err)
		kept := slices.DeleteFunc(slices.Clone(after.Partitions), func(p Partition) bool { return p.Start == layout.SeedOffset })
		if !slices.Equal(kept, before.Partitions) || len(after.Partitions) != len(kept)+1 {
			t.Fatalf("%+v became %+v", before.Partitions, after.Partitions)
		}
		seedEnd := layout.SeedOffset + SeedSize
		if layout.DataEnd > layout.SeedOffset || seedEnd > size || after.GPT && (layout.BackupOffset < seedEnd || layout.BackupOffset+int64(len(layout.Backup)) != size) {
			t.Fatalf("data to %d, seed at %d, backup at %d on %d bytes", layout.DataEnd, layout.SeedOffset, layout.BackupOffset, size)
		}
	})
}

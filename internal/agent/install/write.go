package install

import (
	"encoding/binary"
	"fmt"

	"github.com/rackwake/rackwake/internal/agent/disk"
	"github.com/rackwake/rackwake/internal/agent/seedfs"
	"github.com/rackwake/rackwake/internal/wire"
)

// maxZeroRun bounds one call of Zero, so that progress keeps moving.
const maxZeroRun = 256 * disk.MiB

// Write installs the image and the first-boot files. Call it once, and only
// with the hub's grant. progress hears each new percentage.
//
// Whenever it stops, the disk is untouched, or not bootable, or whole and under
// a complete receipt.
func (j *Job) Write(files []wire.File, progress func(percent int)) error {
	seed, err := j.checkFiles(files)
	if err != nil {
		return fmt.Errorf("the first-boot data cannot be stored: %w; check the InstallProfile's user data", err)
	}
	if j.offer.CoreOSInstaller {
		return j.runInstaller(files, progress)
	}
	if err := j.clear(); err != nil {
		return j.diskFailure(err)
	}
	if err = j.stream(progress); err == nil && j.offer.FirstBoot == wire.FirstBootIgnition {
		err = j.addIgnition(files)
	}
	if err != nil {
		return fmt.Errorf("%w (the disk's old contents are gone, and it is not bootable)", err)
	}
	if err := j.commit(seed); err != nil {
		// A disk that takes writes again must not keep half a commit.
		if j.markInProgress() == nil {
			_ = j.clearTail()
		}
		return j.diskFailure(err)
	}
	progress(100)
	return nil
}

// checkFiles returns the seed partition's content, if there is to be one.
func (j *Job) checkFiles(files []wire.File) ([]byte, error) {
	if j.offer.FirstBoot == wire.FirstBootIgnition {
		return nil, checkIgnitionFiles(files)
	}
	id := j.seedID()
	return seedfs.Build(files, j.device.SectorSize(), binary.LittleEndian.Uint32(id[:]))
}

// clear makes the disk unbootable first. Then it removes the marks of RAID, LVM
// and GPT, which lie at the two ends of the disk and of its old partitions.
func (j *Job) clear() error {
	old := j.oldPartitions()
	if err := j.markInProgress(); err != nil {
		return err
	}
	if err := j.clearEnds(old); err != nil {
		return err
	}
	return j.clearTail()
}

func (j *Job) markInProgress() error {
	// The table goes before an old receipt does: a bootable install must never
	// be without its receipt.
	if err := j.device.Zero(0, disk.ReceiptOffset); err != nil {
		return err
	}
	if err := j.device.Sync(); err != nil {
		return err
	}
	return j.writeSynced(extent{disk.ReceiptOffset, disk.EncodeReceipt(wire.Receipt{Attempt: j.offer.Attempt})})
}

func (j *Job) markComplete() error {
	return j.writeSynced(extent{disk.ReceiptOffset, disk.EncodeReceipt(wire.Receipt{Attempt: j.offer.Attempt, Complete: true})})
}

// clearTail covers the end of the seed partition too, where an old RAID
// superblock would make it look like a member.
func (j *Job) clearTail() error {
	size := j.device.Size()
	from := size/disk.MiB*disk.MiB - 2*disk.MiB
	if err := j.device.Zero(from, size-from); err != nil {
		return err
	}
	return j.device.Sync()
}

func (j *Job) stream(progress func(int)) error {
	end := j.layout.DataEnd
	written, percent := int64(disk.MiB), 0
	// Runs of zeros, which make up most of a cloud image, are put off and joined.
	zeroUpTo := func(offset int64) error {
		if offset == written {
			return nil
		}
		if err := j.device.Zero(written, offset-written); err != nil {
			return j.diskFailure(err)
		}
		written = offset
		return nil
	}
	return j.image.Copy(end, func(block []byte, offset int64) error {
		blockEnd := offset + int64(len(block))
		if !disk.IsZero(block) {
			if err := zeroUpTo(offset); err != nil {
				return err
			}
			if _, err := j.device.WriteAt(block, offset); err != nil {
				return j.diskFailure(err)
			}
			written = blockEnd
		} else if blockEnd == end || blockEnd-written >= maxZeroRun {
			if err := zeroUpTo(blockEnd); err != nil {
				return err
			}
		}
		if now := int(written * 99 / end); now > percent {
			percent = now
			progress(percent)
		}
		return nil
	})
}

// commit makes the disk bootable, in three steps with a sync after each: all
// data, then the receipt, then the sectors that firmware looks for.
func (j *Job) commit(seed []byte) error {
	l, tableEnd := j.layout, 2*j.device.SectorSize()
	if err := j.writeSynced(extent{l.SeedOffset, seed}, extent{tableEnd, l.Head[tableEnd:disk.ReceiptOffset]}); err != nil {
		return err
	}
	if err := j.markComplete(); err != nil {
		return err
	}
	return j.writeSynced(extent{l.BackupOffset, l.Backup}, extent{0, l.Head[:tableEnd]})
}

type extent struct {
	offset int64
	data   []byte
}

func (j *Job) writeSynced(extents ...extent) error {
	for _, e := range extents {
		if len(e.data) == 0 {
			continue
		}
		if _, err := j.device.WriteAt(e.data, e.offset); err != nil {
			return err
		}
	}
	return j.device.Sync()
}

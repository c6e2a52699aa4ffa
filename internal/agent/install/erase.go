package install

import (
	"context"
	"errors"
	"fmt"

	"github.com/rackwake/rackwake/internal/agent/disk"
	"github.com/rackwake/rackwake/internal/wire"
)

// cephLabels are the offsets at which Ceph keeps spare copies of its label.
var cephLabels = []int64{1 << 30, 10 << 30, 100 << 30, 1000 << 30}

// cephReach also covers a label inside a logical volume, which begins a MiB or a few into its disk.
const cephReach = 8 * disk.MiB

// Eraser holds every disk of an erasure, and has changed none yet.
type Eraser struct {
	erasure wire.Erasure
	disks   []held
}

// PrepareErasure finds and locks the disks. It only reads.
func PrepareErasure(ctx context.Context, host Host, erasure wire.Erasure) (*Eraser, error) {
	if erasure.Method != wire.EraseSignatures && erasure.Method != wire.EraseOverwrite {
		return nil, fmt.Errorf("this agent cannot erase by the method %q; boot a newer discovery image", erasure.Method)
	}
	if len(erasure.Disks) == 0 || len(erasure.Disks) > wire.MaxEraseDisks {
		return nil, fmt.Errorf("an erasure takes 1 to %d disks, and this one names %d", wire.MaxEraseDisks, len(erasure.Disks))
	}
	e := &Eraser{erasure: erasure, disks: make([]held, len(erasure.Disks))}
	for n, pin := range erasure.Disks {
		err := e.disks[n].lock(ctx, host, pin)
		if err == nil && e.disks[n].target.TableDigest != pin.TableDigest {
			err = fmt.Errorf("the partition table of disk %s changed after the erasure was asked for; look at its partitions in the inventory, then ask again", pin.ID)
		}
		if err != nil {
			e.Close()
			return nil, err
		}
	}
	return e, nil
}

// Close lets go of the disks.
func (e *Eraser) Close() {
	for n := range e.disks {
		e.disks[n].release()
	}
}

// Erase returns the IDs of the disks that it erased. One that fails does not
// stop the others. Call it only with the hub's leave.
func (e *Eraser) Erase(ctx context.Context, progress func(id string, percent int)) (erased []string, err error) {
	for n, pin := range e.erasure.Disks {
		h := &e.disks[n]
		progress(pin.ID, 0)
		failure := h.clearSignatures()
		if failure == nil && e.erasure.Method == wire.EraseOverwrite {
			failure = h.overwrite(ctx, func(percent int) { progress(pin.ID, percent) })
		}
		if failure == nil {
			failure = h.checkBlank()
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("disk %s is not wholly erased: %w; ask again, or destroy the disk", pin.ID, failure))
		} else {
			erased = append(erased, pin.ID)
		}
	}
	return erased, err
}

// clearSignatures takes the table last, so that after a power cut another try
// still knows where the partitions were.
func (h *held) clearSignatures() error {
	size := h.device.Size()
	areas := append(h.oldPartitions(), disk.Partition{Size: size})
	for _, area := range areas {
		for _, offset := range cephLabels {
			if at := area.Start + offset; offset < area.Size && at < size {
				if err := h.device.Zero(at, min(cephReach, size-at)); err != nil {
					return err
				}
			}
		}
	}
	if err := errors.Join(h.clearEnds(areas), h.device.Sync()); err != nil {
		return err
	}
	return errors.Join(h.device.Zero(0, min(size, disk.MiB)), h.device.Sync())
}

func (h *held) overwrite(ctx context.Context, progress func(int)) error {
	zero := h.device.Zero
	if thorough, ok := h.device.(*disk.File); ok {
		zero = thorough.Overwrite
	}
	size := h.device.Size()
	for offset := int64(0); offset < size; offset += maxZeroRun {
		if err := errors.Join(ctx.Err(), zero(offset, min(maxZeroRun, size-offset))); err != nil {
			return err
		}
		progress(int(offset / (size/100 + 1)))
	}
	return h.device.Sync()
}

// checkBlank catches a disk that takes writes and keeps its data.
func (h *held) checkBlank() error {
	if cached, ok := h.device.(interface{ DropCache() error }); ok {
		if err := cached.DropCache(); err != nil {
			return err
		}
	}
	size := h.device.Size()
	block := make([]byte, min(size, disk.MiB))
	for _, offset := range []int64{0, size - int64(len(block))} {
		if _, err := h.device.ReadAt(block, offset); err != nil {
			return err
		}
		if !disk.IsZero(block) {
			return errors.New("it still reads back data")
		}
	}
	return nil
}

package install

import (
	"context"
	"fmt"
	"strings"

	"github.com/rackwake/rackwake/internal/agent/disk"
	"github.com/rackwake/rackwake/internal/wire"
)

// held is a disk that is open for writing, and what was found on it under the lock.
type held struct {
	target wire.Disk
	device disk.Device
}

// lock opens the one disk that the pin names. Even if it fails, release must follow.
func (h *held) lock(ctx context.Context, host Host, pin wire.DiskPin) error {
	found, err := findDisk(ctx, host, pin)
	if err != nil {
		return err
	}
	if found.ReadOnly {
		return fmt.Errorf("disk %s is read-only; lift its write protection, or choose another disk", pin.ID)
	}
	device, err := host.OpenDisk(found)
	if err != nil {
		return fmt.Errorf("disk %s cannot be opened for writing: %w; stop whatever uses it, or choose another disk", pin.ID, err)
	}
	h.device = device
	// A name can pass to another disk at any time, but not while it is open.
	if h.target, err = findDisk(ctx, host, pin); err != nil {
		return err
	}
	if h.target.Path != found.Path || device.Size() != pin.SizeBytes {
		return fmt.Errorf("disk %s changed while it was being opened; check its cable and controller, then install again", pin.ID)
	}

	h.target.SectorSize = device.SectorSize()
	if err := disk.Inspect(device, &h.target); err != nil {
		return fmt.Errorf("disk %s failed: %w; replace it, or choose another disk", pin.ID, err)
	}
	return nil
}

func (h *held) release() {
	if h.device != nil {
		_ = h.device.Close() // Work that succeeded has synced already.
	}
	h.device = nil
}

func (h *held) diskFailure(err error) error {
	return fmt.Errorf("writing to disk %s failed: %w; replace it, or choose another disk", h.target.ID, err)
}

// oldPartitions returns none for a table that cannot be read. Logical ones come before the extended one, whose start leads to them.
func (h *held) oldPartitions() []disk.Partition {
	table, err := disk.ReadTable(h.device, h.device.Size(), h.device.SectorSize())
	if err != nil {
		return nil
	}
	return append(table.Logical(h.device, h.device.SectorSize()), table.Partitions...)
}

// clearEnds removes the marks of RAID, LVM and file systems, which lie at the
// two ends of a partition. It leaves the disk's first MiB alone.
func (h *held) clearEnds(partitions []disk.Partition) error {
	for _, p := range partitions {
		length := min(p.Size, disk.MiB)
		for _, start := range []int64{p.Start, p.Start + p.Size - length} {
			if from, to := max(start, disk.MiB), min(start+length, h.device.Size()); from < to {
				if err := h.device.Zero(from, to-from); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func findDisk(ctx context.Context, host Host, pin wire.DiskPin) (wire.Disk, error) {
	inventory, err := host.Inventory(ctx)
	if err != nil {
		return wire.Disk{}, fmt.Errorf("the host's disks cannot be listed: %w; boot the host again", err)
	}
	var match wire.Disk
	var paths []string
	for _, d := range inventory.Disks {
		if pin.Identifies(&d) {
			match, paths = d, append(paths, d.Path)
		}
	}
	switch len(paths) {
	case 0:
		return wire.Disk{}, fmt.Errorf("disk %s (%d bytes) is no longer in this host; put it back, or choose another disk", pin.ID, pin.SizeBytes)
	case 1:
		return match, nil
	}
	return wire.Disk{}, fmt.Errorf("disk %s is ambiguous: %s have the same WWN, serial number and size; disconnect all but one, or choose another disk", pin.ID, strings.Join(paths, " and "))
}

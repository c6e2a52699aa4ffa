package agent

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"time"

	"github.com/rackwake/rackwake/internal/agent/backoff"
	"github.com/rackwake/rackwake/internal/wire"
)

// rescanTimeout bounds how long an inventory update can hold up an offer.
const rescanTimeout = 30 * time.Second

// work takes offers and rescans the hardware, one at a time, so that no scan
// sees a disk in the middle of a write. It returns the disk that was installed.
func (b *boot) work(ctx context.Context) (wire.Disk, error) {
	rescans := backoff.Backoff{First: b.timing.firstRescan, Max: b.timing.maxRescan}
	timer := time.NewTimer(rescans.Next())
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return wire.Disk{}, ctx.Err()
		case <-timer.C:
			b.syncInventory(ctx)
			b.reportClock(ctx)
			b.repeatOutcomes(ctx)
			timer.Reset(rescans.Next())
		case <-b.offered:
			b.takeErasure(ctx)
			if installed, ok := b.takeOffer(ctx); ok && ctx.Err() == nil {
				return installed, nil
			}
		}
	}
}

// rescan reads the hardware, and reports whether the hub's copy is out of date.
func (b *boot) rescan(ctx context.Context) (inventory wire.Inventory, changed bool) {
	inventory, err := b.Machine.Inventory(ctx)
	if err != nil {
		b.Logger.Warn("cannot read the inventory", "error", err)
		return inventory, false
	}
	current := fingerprintOf(inventory)
	b.update(func() { b.inventory, changed = inventory, current != b.reported })
	return inventory, changed
}

// syncInventory sends a changed inventory. What fails is sent after the next scan.
func (b *boot) syncInventory(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, rescanTimeout)
	defer cancel()
	inventory, changed := b.rescan(ctx)
	if !changed {
		return
	}
	if err := b.call(ctx, func(host wire.Registered) error { return b.hub.PutInventory(ctx, host, inventory) }); err != nil {
		b.Logger.Warn("cannot update the inventory", "error", err)
		return
	}
	b.update(func() { b.reported = fingerprintOf(inventory) })
}

type fingerprint [sha256.Size]byte

// fingerprintOf leaves out the values that drift on a host at rest.
func fingerprintOf(inventory wire.Inventory) fingerprint {
	inventory.CPU.ClockMegahertz, inventory.Memory.UsableBytes = 0, 0
	encoded, _ := json.Marshal(inventory) // Plain data always encodes.
	return sha256.Sum256(encoded)
}

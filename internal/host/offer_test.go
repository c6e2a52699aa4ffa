package host

import (
	"testing"

	"github.com/rackwake/rackwake/internal/wire"
)

func TestStoredPlanOutlastsARotationButNotAnEdit(t *testing.T) {
	digests := func(whole, keyless string) func(*world) {
		return func(w *world) { w.Target.Profile.FirstBootDigest, w.Target.Profile.KeylessDigest = whole, keyless }
	}
	// The plan is stored with one digest, as release 0.1.0 did.
	w := newWorld(t).with(digests("first CA", "")).bind().approve().claim().with(digests("first CA", "settings"))
	id := w.Record.Attempt.ID
	if digests("second CA", "settings")(w); !w.Record.Attempt.Plan.Follows(w.Target) {
		t.Error("a claim that is repeated after a rotation would be refused")
	}
	if w.report(wire.StageFailed).with(digests("third CA", "settings")); w.Record.Attempt.ID != id || w.Record.Phase() != PhaseFailed {
		t.Errorf("a rotation led to %+v", w.Record.Attempt)
	}
	if digests("edited", "other settings")(w); w.Record.Attempt.Plan.Follows(w.Target) || w.decide().Record.Phase() != PhaseOffered {
		t.Errorf("an edit led to %+v", w.Record.Attempt)
	}
}

func TestAReceiptWithNoPartitionTableIsNoInstall(t *testing.T) {
	for bootable, want := range map[bool]Phase{true: PhaseWritten, false: PhaseLost} {
		w := newWorld(t).bind().approve().claim()
		disk := &w.Inventory.Disks[0]
		disk.Receipt, disk.Bootable = &wire.Receipt{Attempt: w.Record.Attempt.ID, Complete: true}, bootable
		if got := w.reboot().Record.Phase(); got != want {
			t.Errorf("bootable %t gives the phase %s", bootable, got)
		}
	}
}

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

func TestATableThatChangedAfterTheOfferNeedsAReleaseUnlessItWasWiped(t *testing.T) {
	table := func(digest string) func(*world) { return func(w *world) { w.Inventory.Disks[0].TableDigest = digest } }
	w := newWorld(t).with(table("old")).bind().approve().with(table("someone's data"))
	if pinned := w.with(silent).offers("").reboot().desired().Install.Disk.TableDigest; pinned != "old" {
		t.Fatalf("the offer followed the table to %q, so the agent would not refuse it", pinned)
	}
	w.report(wire.StageFailed).with(table("more data")).reboot().is("error").offers("")
	if pinned := w.with(releasesTheAttempt).offers(smallDisk).Record.Attempt.Disk.TableDigest; pinned != "more data" {
		t.Errorf("the release pinned %q", pinned)
	}
	w.report(wire.StageFailed).with(table("")).offers(smallDisk)
	newWorld(t).with(table("old")).bind().approve().claim().report(wire.StageFailed).with(table("")).offers("")
}

func TestAFailedInstallSaysWhatHoldsUpItsNextTry(t *testing.T) {
	failed := func() *world { return newWorld(t).bind().approve().claim().report(wire.StageFailed) }
	failed().with(func(w *world) { w.Agent.Spec.InstallationDiskID = "/dev/sdz" }).is("error").says(`has no disk "/dev/sdz"`)
	failed().with(silent).is("error").says("has been silent")
}

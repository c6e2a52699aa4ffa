package host

import (
	"reflect"
	"slices"
	"strings"

	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/wire"
)

// nodeCleanupOwed reports whether an old Node may still stand in the way.
func (d *decision) nodeCleanupOwed() bool {
	return slices.ContainsFunc(d.Record.Owed, func(c Cleanup) bool { return c.Node != "" && c.Cluster == d.Record.Binding.Cluster })
}

// followKeys keeps a plan equal to one that differs only in the hub's CA. It also completes a plan that has no KeylessDigest.
func (d *decision) followKeys() {
	if attempt, profile := d.Record.Attempt, d.Target.Profile; attempt != nil && profile != nil && attempt.Plan.sameFirstBoot(profile) {
		attempt.Plan.FirstBootDigest, attempt.Plan.KeylessDigest = profile.FirstBootDigest, profile.KeylessDigest
	}
}

// offer makes, keeps or withdraws the offer of an install.
func (d *decision) offer() {
	record, old := &d.Record, d.Record.Attempt
	ready := d.Agent.Spec.Approved && record.Binding.Bound() && d.connected && record.Boot.ID != "" && d.fault == nil &&
		len(d.verdict.failures) == 0 && d.disk != nil && d.Target.Profile != nil && d.Target.Waiting == "" && d.InstallHeld == "" &&
		!d.nodeCleanupOwed() && !record.erasing() && d.endpointSettled()
	if !ready {
		if record.Phase() == PhaseOffered || record.Phase() == PhaseFailed && !d.Agent.Spec.Approved {
			record.end(PhaseVoid)
		}
		return
	}
	profile := d.Target.Profile
	next := &Attempt{
		ID: d.FreshAttemptID, Phase: PhaseOffered, BootID: record.Boot.ID, Disk: d.disk.Pin(), OfferedAt: stored(d.Now),
		Plan: Plan{
			Wishes:          d.wishes,
			NodeName:        NodeName(d.Agent, *record, &d.Inventory),
			Profile:         profile.Name,
			Image:           ImageOf(profile.Spec),
			FirstBoot:       profile.Spec.FirstBoot,
			Join:            profile.Spec.Join,
			FirstBootDigest: profile.FirstBootDigest,
			KeylessDigest:   profile.KeylessDigest,
		},
	}
	if old != nil {
		samePlan := reflect.DeepEqual(old.Plan, next.Plan) && old.Disk.Identifies(d.disk)
		// A write changes the table itself. Any other change but a wipe may be someone's data, so the agent is left to refuse it.
		wiped := old.ClaimedAt.IsZero() && old.Disk.TableDigest != "" && next.Disk.TableDigest == ""
		if old.Phase != PhaseVoid && samePlan && !wiped {
			return
		}
		lapsed := old.ClaimedAt.IsZero() && old.Stage != wire.StageFailed && !slices.Contains(releasedByUser(d.Agent), old.ID)
		if lapsed && samePlan && !wiped {
			next.Disk.TableDigest = old.Disk.TableDigest
		}
		if old.Phase != PhaseFailed && old.Stage != wire.StageFailed {
			next.Interruptions = old.Interruptions
		}
	}
	next.enter(wire.StageStarting, "", d.Now)
	record.Attempt = next
}

// ImageOf returns a profile's image as agents are told of it.
func ImageOf(spec v1alpha1.InstallProfileSpec) wire.OSImage {
	return wire.OSImage{URL: spec.Image.URL, SHA256: strings.ToLower(spec.Image.SHA256)}
}

package host

import (
	"fmt"
	"strings"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/wire"
)

// ReasonApproved is the transition to which the approver's name is added.
const ReasonApproved = "Approved"

// Transition is something that happened to a host.
type Transition struct {
	Reason, Message string
	Warning         bool
	// Notable transitions also become Kubernetes Events.
	Notable bool
}

// Snapshot is a host at one moment.
type Snapshot struct {
	Agent     *v1beta1.Agent
	Record    Record
	Inventory *wire.Inventory
}

// Fingerprint describes the hardware well enough to tell it from other hardware.
func Fingerprint(inventory *wire.Inventory) string {
	vendor, macs := inventory.SystemVendor, MACs(inventory)
	return fmt.Sprintf("UUID %q, serial %q, MACs %s", vendor.UUID, vendor.SerialNumber, strings.Join(macs[:min(len(macs), 8)], " "))
}

// Transitions says what happened between two snapshots.
func Transitions(before, after Snapshot) (out []Transition) {
	add := func(notable bool, reason, format string, args ...any) {
		out = append(out, Transition{Reason: reason, Message: fmt.Sprintf(format, args...), Notable: notable})
	}
	was, is := &before.Record, &after.Record
	if is.Boot.ID != was.Boot.ID && is.Boot.ID != "" {
		add(false, "Registered", "The host booted an image of the InfraEnv %s. Its hardware: %s.", is.InfraEnv, Fingerprint(after.Inventory))
	}
	if approved := after.Agent.Spec.Approved; approved && !before.Agent.Spec.Approved {
		add(true, ReasonApproved, "The host was approved. Its hardware: %s.", Fingerprint(after.Inventory))
	} else if !approved && before.Agent.Spec.Approved {
		add(true, "ApprovalWithdrawn", "The host is no longer approved.")
	}
	if is.Binding != was.Binding && was.Binding.Bound() {
		add(true, "Unbound", "The host was unbound. Its disks are as they were.")
	}
	if is.Binding != was.Binding && is.Binding.Bound() {
		add(true, "Bound", "%s", (&decision{Facts: Facts{Record: *is}}).bound().Message)
	}
	if is.Phase() == PhaseClaimed && was.Phase() != PhaseClaimed {
		add(true, "WritingDisk", "The host may write the disk %s, by the attempt %s.", is.Attempt.Disk.ID, is.Attempt.ID)
	}
	if is.Phase() == PhaseDone && was.Underway() && is.Attempt.NodeBoots > 0 {
		add(true, "RebootsCounted", "The Node %s showed %d boot IDs before it was ready, so it rebooted at least that often.", is.Attempt.Plan.NodeName, is.Attempt.NodeBoots)
	}
	old, now := &before.Agent.Status, &after.Agent.Status
	if stage := now.Progress.CurrentStage; stage != old.Progress.CurrentStage && stage != "" {
		add(false, "Stage", "%s", withInfo(stage, now.Progress.ProgressInfo))
	}
	if state := now.DebugInfo.State; state != old.DebugInfo.State && state != "" {
		out = append(out, stateTransition(state, now.DebugInfo.StateInfo))
	}
	for _, kind := range []string{v1beta1.ConditionSpecSynced, v1beta1.ConditionCleanup, v1alpha1.ConditionDisksErased} {
		previous, current := v1beta1.FindCondition(old.Conditions, kind), v1beta1.FindCondition(now.Conditions, kind)
		if current != nil && current.Reason != v1beta1.ReasonSyncOK && (previous == nil || previous.Reason != current.Reason) {
			routine := kind == v1alpha1.ConditionDisksErased && current.Reason != v1alpha1.ReasonEraseFailed
			out = append(out, Transition{Reason: current.Reason, Message: current.Message, Warning: !routine, Notable: true})
		}
	}
	return out
}

func stateTransition(state v1beta1.HostState, info string) Transition {
	t := Transition{Reason: "State", Message: string(state) + ": " + info}
	switch state {
	case v1beta1.StateInstalled, v1beta1.StateAddedToExistingCluster:
		t.Reason, t.Notable = "Installed", true
	case v1beta1.StateReclaiming:
		t.Reason, t.Notable = "Reclaiming", true
	case v1beta1.StateError:
		t.Reason, t.Notable, t.Warning = "InstallFailed", true, true
	case v1beta1.StateDisconnected, v1beta1.StateDisconnectedUnbound:
		t.Reason, t.Notable, t.Warning = "Disconnected", true, true
	case v1beta1.StateInstallingPendingUserAction, v1beta1.StateUnbindingPendingUserAction:
		t.Reason, t.Notable, t.Warning = "ActionNeeded", true, true
	}
	return t
}

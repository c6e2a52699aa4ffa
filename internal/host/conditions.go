package host

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
)

func holds(reason, message string) v1beta1.Condition {
	return v1beta1.Condition{Status: metav1.ConditionTrue, Reason: reason, Message: message}
}

func lacks(reason, message string) v1beta1.Condition {
	return v1beta1.Condition{Status: metav1.ConditionFalse, Reason: reason, Message: message}
}

func unknown(reason, message string) v1beta1.Condition {
	return v1beta1.Condition{Status: metav1.ConditionUnknown, Reason: reason, Message: message}
}

var conditionTypes = [...]string{
	v1beta1.ConditionSpecSynced, v1beta1.ConditionConnected, v1beta1.ConditionRequirementsMet,
	v1beta1.ConditionValidated, v1beta1.ConditionInstalled, v1beta1.ConditionBound,
}

func typed(conditions [len(conditionTypes)]v1beta1.Condition) []v1beta1.Condition {
	for i := range conditions {
		conditions[i].Type = conditionTypes[i]
	}
	return conditions[:]
}

func (d *decision) conditions(state v1beta1.HostState, info string) []v1beta1.Condition {
	if d.Record.AwaitsDiscovery {
		reason := v1beta1.ReasonUnbinding
		if state == v1beta1.StateUnbindingPendingUserAction {
			reason = v1beta1.ReasonUnbindingPendingUserAction
		}
		unbinding := lacks(v1beta1.ReasonUnbinding, "The host is being unbound.")
		return typed([...]v1beta1.Condition{d.specSynced(), connected(state, info), unbinding, unbinding, unbinding, lacks(reason, info)})
	}
	return typed([...]v1beta1.Condition{d.specSynced(), connected(state, info), d.requirementsMet(state, info), d.validated(state, info), installed(state, info), d.bound()})
}

func (d *decision) specSynced() v1beta1.Condition {
	if d.fault != nil {
		return lacks(d.fault.Reason, d.fault.Message)
	}
	message := "The spec is applied."
	if coming := d.Target.InstallFault; coming != nil && d.Record.Binding.Bound() && !d.Record.Committed() {
		message += " Before the host can be installed: " + coming.Message
	}
	if d.Agent.Spec.FencingCredentialsSecretRef != "" {
		message += " fencingCredentialsSecretRef has no effect on a host that joins a running cluster."
	}
	if profile := d.Target.Profile; profile != nil && profile.Spec.FirstBoot == v1alpha1.FirstBootCloudInit && (d.wishes.Overrides != "" || len(d.wishes.InstallerArgs) > 0) {
		message += " ignitionConfigOverrides and installerArgs have no effect on a CloudInit install."
	}
	return holds(v1beta1.ReasonSyncOK, message)
}

func connected(state v1beta1.HostState, info string) v1beta1.Condition {
	if state == v1beta1.StateDisconnected || state == v1beta1.StateDisconnectedUnbound {
		return lacks(v1beta1.ReasonAgentIsDisconnected, info)
	}
	return holds(v1beta1.ReasonAgentIsConnected, "The hub is not missing the host.")
}

func (d *decision) requirementsMet(state v1beta1.HostState, info string) v1beta1.Condition {
	switch state {
	case v1beta1.StateInstalling, v1beta1.StateInstallingInProgress, v1beta1.StateInstallingPendingUserAction:
		return holds(v1beta1.ReasonAgentAlreadyInstalling, "The install has begun.")
	case v1beta1.StateInstalled, v1beta1.StateAddedToExistingCluster, v1beta1.StateError:
		return holds(v1beta1.ReasonAgentInstallationStopped, "The install has ended.")
	case v1beta1.StateKnown, v1beta1.StateKnownUnbound:
		if !d.Agent.Spec.Approved {
			return lacks(v1beta1.ReasonAgentIsNotApproved, "The host is not approved; set spec.approved to true.")
		}
		return holds(v1beta1.ReasonAgentIsReady, "The host is approved and passes its checks.")
	}
	return lacks(v1beta1.ReasonAgentNotReady, info)
}

func (d *decision) validated(state v1beta1.HostState, info string) v1beta1.Condition {
	switch {
	case state == v1beta1.StateInsufficient || state == v1beta1.StateInsufficientUnbound:
		return lacks(v1beta1.ReasonValidationsFailing, info)
	case d.Record.Committed() || d.Record.Phase() == PhaseFailed:
	case !hasInventory(&d.Inventory):
		return unknown(v1beta1.ReasonValidationsUnknown, "The host has no inventory to check.")
	case len(d.verdict.failures) > 0:
		return lacks(v1beta1.ReasonValidationsFailing, d.verdict.failures[0])
	}
	return holds(v1beta1.ReasonValidationsPassing, "The host passes its checks.")
}

func installed(state v1beta1.HostState, info string) v1beta1.Condition {
	switch state {
	case v1beta1.StateInstalling, v1beta1.StateInstallingInProgress, v1beta1.StateInstallingPendingUserAction:
		return lacks(v1beta1.ReasonInstallationInProgress, "The install is in progress: "+info)
	case v1beta1.StateInstalled, v1beta1.StateAddedToExistingCluster:
		return holds(v1beta1.ReasonInstallationCompleted, info)
	case v1beta1.StateError:
		return lacks(v1beta1.ReasonInstallationFailed, "The install failed: "+info)
	}
	return lacks(v1beta1.ReasonInstallationNotStarted, "The install has not started.")
}

func (d *decision) bound() v1beta1.Condition {
	switch binding := d.Record.Binding; {
	case binding.Cluster != "":
		return holds(v1beta1.ReasonBound, "The host is bound to the cluster "+binding.Cluster+".")
	case binding.Standalone:
		return holds(v1beta1.ReasonBound, "The host is bound to an install that joins no cluster.")
	}
	return lacks(v1beta1.ReasonUnbound, "The host is not bound.")
}

// Held returns the status of an Agent that the hub leaves alone, and why.
func Held(previous *v1beta1.AgentStatus, why *Fault, now time.Time) v1beta1.AgentStatus {
	status := *previous
	status.Conditions = slices.Clone(previous.Conditions)
	status.DebugInfo.State, status.DebugInfo.StateInfo = "", ""
	none := unknown(v1beta1.ReasonNotAvailable, "The host's state is not known.")
	for _, condition := range typed([...]v1beta1.Condition{lacks(why.Reason, why.Message), none, none, none, none, none}) {
		v1beta1.SetCondition(&status.Conditions, condition, metav1.NewTime(stored(now)))
	}
	return status
}

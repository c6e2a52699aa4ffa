package baremetalset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/overcloud"
	"github.com/rackwake/rackwake/internal/usertext"
)

func (r *round) describe() {
	status, leavers := &r.set.Status, r.leavers()
	hosts := map[string]ospv1.HostStatus{}
	for name, reserved := range r.reserved {
		hosts[name] = ospv1.HostStatus{ReservedHost: reserved, ProvisioningState: ospv1.StateWaiting}
	}
	var trouble *overcloud.Problem
	var installing []string
	ready := 0
	for _, name := range names(r.claims) {
		entry := hosts[name]
		entry.Hostname, entry.HostRef, entry.UserDataSecretName = name, kube.ParseKey(r.claims[name]).Name, r.profileName()
		h, fault := r.members[name], r.faultOf(name)
		entry.AnnotatedForDeletion = h != nil && marked(h)
		switch {
		case slices.Contains(leavers, name):
			entry.ProvisioningState = ospv1.StateDeprovisioning
		case fault != nil:
			entry.ProvisioningState, trouble = ospv1.StateError, cmp.Or(trouble, fault)
		case h.Record.Phase() == host.PhaseDone:
			entry.ProvisioningState = ospv1.StateProvisioned
			ready++
		default:
			entry.ProvisioningState, installing = ospv1.StateProvisioning, append(installing, name)
		}
		hosts[name] = entry
	}
	current := cmp.Or(r.obstacle, r.reservationProblem(), trouble, r.progress(leavers, installing))
	status.Conditions.Set(current.State, current.Reason, current.Message, time.Now())
	status.BaremetalHosts, status.ProvisioningStatus = hosts, ospv1.Progress{State: current.State, Reason: current.Message, ReadyCount: ready}
}

// reservationProblem keeps an edit elsewhere in the namespace from unsettling a set that has all its names.
func (r *round) reservationProblem() *overcloud.Problem {
	if r.unreserved != nil && r.unreserved.Reason == ospv1.ReasonReserving && len(r.claims) >= r.wanted() && len(r.reserved) == len(r.claims) {
		return nil
	}
	return r.unreserved
}

// faultOf says what a person must do about a claimed host, or is nil.
func (r *round) faultOf(name string) *overcloud.Problem {
	h := r.members[name]
	if h == nil {
		return problem(ospv1.StateError, ospv1.ReasonBaremetalHostNotFound, "the Agent %.320s, which was %.80s, is gone or has lost its labels; restore it, or give the host up by listing %[2]s in the set's annotation %s",
			r.claims[name], name, ospv1.DeleteHostsAnnotation)
	}
	shown := h.Agent.Status.DebugInfo
	switch {
	case r.unboundByHand(h):
		return problem(ospv1.StateError, ospv1.ReasonInstallFailed, "%s (the Agent %s) was unbound from the set's profile; to install it again bind it to %s, or to give it up annotate it with %s=true, which has a spare ERASED in its place unless you lower the count",
			name, h.Agent.Name, r.profileName(), ospv1.DeleteHostAnnotation)
	case h.Record.Phase() != host.PhaseDone && (shown.State == v1beta1.StateError || shown.State == v1beta1.StateInstallingPendingUserAction):
		return problem(ospv1.StateError, ospv1.ReasonInstallFailed, "%s (the Agent %s): %s", name, h.Agent.Name, usertext.Printable(shown.StateInfo, 1000))
	}
	return nil
}

func (r *round) progress(leavers, installing []string) *overcloud.Problem {
	switch have, wanted := len(r.claims), r.wanted(); {
	case len(leavers) > 0:
		return problem(ospv1.StateDeprovisioning, ospv1.ReasonReleasing, "releasing %s", overcloud.Few(leavers))
	case have > wanted:
		return problem(ospv1.StateError, ospv1.ReasonHostsNotMarked, "the set has %s and its count is %d; annotate the Agents of %d more with %s=true, or raise the count",
			usertext.Count(have, "host"), wanted, have-wanted, ospv1.DeleteHostAnnotation)
	case have < wanted:
		return problem(ospv1.StateInsufficient, ospv1.ReasonInsufficientHosts, "the set has %d of its %s; %s", have, usertext.Count(wanted, "host"), r.refused())
	case len(installing) > 0:
		return problem(ospv1.StateProvisioning, ospv1.ReasonInstalling, "waiting for %s to be installed and call home%s", overcloud.Few(installing), r.holdUp(installing))
	case wanted == 0:
		return problem(ospv1.StateEmpty, ospv1.ReasonNoHostsRequested, "no hosts are asked for")
	}
	return problem(ospv1.StateProvisioned, ospv1.ReasonProvisioned, "every host is installed and has called home")
}

// holdUp tells of the first host whose install cannot start.
func (r *round) holdUp(installing []string) string {
	for _, name := range installing {
		agent := r.members[name].Agent
		shown, synced := agent.Status.DebugInfo, v1beta1.FindCondition(agent.Status.Conditions, v1beta1.ConditionSpecSynced)
		if shown.State == v1beta1.StateInsufficient || shown.State == v1beta1.StateDisconnected ||
			shown.State == v1beta1.StateKnown && (!agent.Spec.Approved || synced != nil && synced.Status == metav1.ConditionFalse) {
			return fmt.Sprintf("; %s (the Agent %s): %s", name, agent.Name, usertext.Printable(shown.StateInfo, 1000))
		}
	}
	return ""
}

func (r *round) refused() string {
	if len(r.refusals) == 0 {
		return "the namespace has no other Agent"
	}
	var causes []string
	for _, cause := range slices.Sorted(maps.Keys(r.refusals)) {
		causes = append(causes, fmt.Sprintf("%d %s", r.refusals[cause], cause))
	}
	text := "the namespace's other Agents: " + strings.Join(causes, ", ")
	if r.unreleased != "" {
		text += fmt.Sprintf("; for a release, see \"rackwake why %s -n %s\"", r.unreleased, r.set.Namespace)
	}
	return text
}

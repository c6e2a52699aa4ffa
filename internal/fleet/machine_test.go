package fleet

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/host"
)

func TestARackedHostIsStuckOnlyByAFaultAndItsFixSaysWhatItStops(t *testing.T) {
	state := func(state v1beta1.HostState, record host.Record, failure string) func(*Host) {
		return func(h *Host) {
			h.Agent.Status.DebugInfo.State, h.Record, h.Machine.Status.ErrorMessage = state, record, failure
		}
	}
	deleted := func(failure string) func(*Host) {
		return func(h *Host) {
			h.Agent.DeletionTimestamp, h.Machine.DeletionTimestamp, h.Machine.Status.ErrorMessage = new(metav1.Now()), new(metav1.Now()), failure
		}
	}
	const draining, refused = "the Node is not drained: 2 pods left, such as a/b", "the BMC refused the user name or password"
	for name, c := range map[string]struct {
		change       func(*Host)
		summary, fix string
		stuck        bool
	}{
		"running":           {func(*Host) {}, "Nothing blocks it", "[]", false},
		"unapproved":        {state(v1beta1.StateKnown, host.Record{Binding: host.Binding{Standalone: true}}, ""), "not approved", "approve", false},
		"lost":              {state(v1beta1.StateDisconnected, host.Record{}, ""), "lost contact", "power cycle one -n lab]", true},
		"lost, BMC refuses": {state(v1beta1.StateDisconnected, host.Record{}, refused), "cannot log in", "create secret", true},
		"lost, detached": {func(h *Host) {
			state(v1beta1.StateDisconnected, host.Record{}, "")(h)
			h.Machine.Annotations[metal3.DetachedAnnotation] = ""
		}, "lost contact", "rackwake iso", true},
		"unbound": {state(v1beta1.StateUnbindingPendingUserAction, host.Record{AwaitsDiscovery: true}, ""), "has not come back", "# STOPS what it runs; only if", true},
		"unbound, off": {func(h *Host) {
			state(v1beta1.StateUnbindingPendingUserAction, host.Record{AwaitsDiscovery: true}, "")(h)
			h.Machine.Spec.Online = false
		}, "meant to be off", "power on", true},
		"left running":         {state(v1beta1.StateUnbindingPendingUserAction, host.Record{AwaitsDiscovery: true, LeftRunning: true}, ""), "still runs", "# STOPS", true},
		"draining":             {deleted(draining), "It is being deleted.", "[]", false},
		"deleted, paused":      {deleted("The hub is paused"), "paused", "[rackwake resume]", false},
		"deleted, BMC refuses": {deleted(refused), "cannot log in", "create secret", true},
		"draining, a budget":   {deleted(draining + " (held by a PodDisruptionBudget)"), "not drained", "# POWERS IT OFF", true},
		"draining, no reach":   {deleted("the Node is not drained: the cluster has no kubeconfig"), "not drained", "# POWERS IT OFF", true},
		"expected, detached": {func(h *Host) {
			h.Agent, h.Record, h.Machine.Annotations[metal3.DetachedAnnotation] = nil, host.Record{}, ""
		}, "paused or detached", "# RESETS", false},
		"expected, off, no BMC": {func(h *Host) { h.Agent, h.Record, h.Machine.Spec = nil, host.Record{}, metal3.BareMetalHostSpec{} }, "no BMC", "rackwake iso lab", false},
	} {
		h := rackedNode()
		c.change(h)
		if why := h.Why(); !strings.Contains(why.Summary, c.summary) || !strings.Contains(fmt.Sprint(why.Fixes), c.fix) || h.Row().Stuck != c.stuck {
			t.Errorf("%s: %+v, stuck: %v", name, why, h.Row().Stuck)
		}
	}
}

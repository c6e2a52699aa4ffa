package fleet

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/host"
)

func TestAReleaseIsOfferedOnlyWhereItWorks(t *testing.T) {
	for _, c := range []struct {
		phase   host.Phase
		state   v1beta1.HostState
		info    string
		offered bool
	}{
		{host.PhaseFailed, v1beta1.StateError, "", true},
		{host.PhaseOffered, v1beta1.StateError, "overdue", true},
		{host.PhaseWritten, v1beta1.StateError, "overdue", false},
		{host.PhaseWritten, v1beta1.StateInstallingPendingUserAction, "not heard from", false},
		{host.PhaseWritten, v1beta1.StateInstallingPendingUserAction, "annotate the Agent with " + v1alpha1.ReleaseAttemptAnnotation, true},
	} {
		h := hostWithID("lab", "one")
		h.Agent.Status.Conditions = []v1beta1.Condition{{Type: v1beta1.ConditionConnected, Status: metav1.ConditionTrue}}
		h.Agent.Status.DebugInfo.State, h.Agent.Status.DebugInfo.StateInfo, h.Record.Attempt = c.state, c.info, &host.Attempt{ID: "a1", Phase: c.phase}
		if fixes := h.Why().Fixes; len(fixes) == 0 || strings.Contains(strings.Join(fixes, " "), "release-attempt=a1") != c.offered {
			t.Errorf("%+v has the fixes %q", c, fixes)
		}
	}
}

package fleet

import (
	"context"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/host"
)

// eagerEnv answers with an InfraEnv that approves and binds its hosts.
type eagerEnv struct{ client.Reader }

func (eagerEnv) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	into.(*v1beta1.InfraEnv).Spec = v1beta1.InfraEnvSpec{AgentApproval: &v1beta1.AgentApproval{AutoApprove: true}, ClusterRef: &v1beta1.ClusterReference{Name: "edge"}}
	return nil
}

func TestForgettingPromisesTheDisksOnlyWhereAReceiptHoldsThem(t *testing.T) {
	const safe, erased = "Its disks stay as they are", "ERASES a disk"
	for name, c := range map[string]struct {
		attempt host.Attempt
		want    string
	}{
		"installed": {host.Attempt{Phase: host.PhaseDone, ClaimedAt: time.Now()}, safe},
		"adopted":   {host.Attempt{Phase: host.PhaseDone}, erased},
		"lost":      {host.Attempt{Phase: host.PhaseLost, ClaimedAt: time.Now()}, erased},
		"writing":   {host.Attempt{Phase: host.PhaseClaimed, ClaimedAt: time.Now()}, "that is not stopped"},
	} {
		h := hostIn(v1beta1.StateError, "")
		h.Record.Attempt = &c.attempt
		if text := strings.Join(h.Forgetting(t.Context(), eagerEnv{}, false), " "); !strings.Contains(text, c.want) || strings.Contains(text, safe) != (c.want == safe) {
			t.Errorf("%s: %s", name, text)
		}
	}
}

package baremetalset

import (
	"strings"
	"testing"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/wire"
)

func TestASetTakesAHostWithAReceiptOnlyOnceThatIsReleased(t *testing.T) {
	r := &round{Controller: &Controller{Unapplied: func(*hoststore.Host) string { return "" }}, set: &ospv1.OpenStackBaremetalSet{}}
	h := &hoststore.Host{Agent: &v1beta1.Agent{}, Inventory: wire.Inventory{Disks: []wire.Disk{{Receipt: &wire.Receipt{Attempt: "a1", Complete: true}}}}}
	h.Agent.Name, h.Agent.Spec.Approved, h.Agent.Status.DebugInfo.State = "spare", true, v1beta1.StateKnownUnbound
	for release, held := range map[string]bool{"": true, "a1": false} {
		h.Agent.Annotations = map[string]string{v1alpha1.ReleaseAttemptAnnotation: release}
		if cause := r.refusal(h, nil); strings.Contains(cause, "earlier install") != held {
			t.Errorf("with the release %q, the refusal is %q", release, cause)
		}
	}
	r.refusals = map[string]int{"": 1}
	must.Contain(t, r.refused(), "rackwake why spare")
}

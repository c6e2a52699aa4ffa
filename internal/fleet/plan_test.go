package fleet

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/must"
)

// rackedNode has joined lab/edge.
func rackedNode() *Host {
	h := hostIn(v1beta1.StateAddedToExistingCluster, "")
	h.Record.Binding.Cluster, h.Record.Attempt = "lab/edge", &host.Attempt{Phase: host.PhaseDone}
	h.Machine = machineWith("note", "")
	h.Machine.Labels, h.Machine.Spec.BMC.Address = map[string]string{v1beta1.InfraEnvLabel: "lab"}, "ipmi://192.0.2.1"
	return h
}

func TestUnbindingPromisesOnlyWhatWillHappen(t *testing.T) {
	detached := func(h *Host) { h.Machine.Annotations[metal3.DetachedAnnotation] = "" }
	const runsOn = "It keeps running until you boot it"
	for name, c := range map[string]struct {
		change func(*Host)
		want   string
	}{
		"with a BMC":            {func(*Host) {}, "Its BMC resets it"},
		"detached":              {detached, "It keeps running while its BareMetalHost is paused or detached. Then its BMC resets it"},
		"detached under Metal3": {func(h *Host) { detached(h); h.Machine.Finalizers = []string{metal3.OperatorFinalizer} }, "Its BMC resets it"},
		"off":                   {func(h *Host) { h.Machine.Spec.Online = false }, "It is meant to be off"},
		"only powered":          {func(h *Host) { h.Machine.Spec.ExternallyProvisioned = true }, runsOn},
		"with no BMC":           {func(h *Host) { h.Machine = nil }, "Its Node is drained"},
		"not yet joined":        {func(h *Host) { h.Machine, h.Record.Attempt.Phase = nil, host.PhaseWritten }, runsOn},
		"in no cluster":         {func(h *Host) { h.Machine, h.Record.Binding = nil, host.Binding{Standalone: true} }, runsOn},
		"its cluster is left alone": {func(h *Host) {
			h.Machine, h.Agent.Annotations = nil, map[string]string{v1beta1.SkipSpokeCleanupAnnotation: "true"}
		}, runsOn},
	} {
		h := rackedNode()
		if c.change(h); !strings.HasPrefix(h.afterUnbinding(), c.want) {
			t.Errorf("%s: %s", name, h.afterUnbinding())
		}
	}
}

func TestOnlyTheBindingOfTheInstallUndoesAnUnbinding(t *testing.T) {
	for change, undoes := range map[Change]bool{
		{Cluster: "edge"}: true, {Cluster: "lab/edge", Profile: "node"}: true,
		{Cluster: "other"}: false, {Profile: "node"}: false, {Cluster: "edge", Profile: "other"}: false, {Cluster: "edge", Disk: "sdb"}: false, {Cluster: "edge", Approve: true}: false,
	} {
		h := rackedNode()
		h.Record.Attempt.Plan.Wishes.Profile = "node"
		p := &Plan{host: h, change: change, agent: h.Agent}
		if p.undoesUnbinding() != undoes {
			t.Errorf("%+v undoes it: %v", change, !undoes)
		} else if !undoes {
			continue
		}
		if p.rebind(); host.WantedCluster(p.agent) != "lab/edge" || host.ProfileOf(p.agent) != "node" || p.undoesUnbinding() {
			t.Errorf("%+v leads to %+v", change, p.agent)
		}
	}
}

func TestAMoveThatIsHeldCanBeUndone(t *testing.T) {
	for change, binding := range map[Change]host.Binding{{Cluster: "lab/edge"}: {Cluster: "lab/edge"}, {Profile: "os"}: {Standalone: true}} {
		h := rackedNode()
		h.Record.Binding, h.Record.Attempt.Plan.Wishes.Profile = binding, change.Profile
		h.Agent.Spec.ClusterDeploymentName = &v1beta1.ClusterReference{Namespace: "lab", Name: "wrong"}
		h.Agent.Annotations = map[string]string{v1alpha1.InstallProfileAnnotation: "wrong"}
		h.Machine.Annotations = map[string]string{metal3.ClusterAnnotation: "lab/wrong", v1alpha1.InstallProfileAnnotation: "wrong"}
		p := must.Get(h.Plan(t.Context(), nil, change))(t)
		onAgent := Change{Cluster: host.WantedCluster(p.agent), Profile: host.ProfileOf(p.agent)}
		onMachine := Change{Cluster: p.machine.Annotations[metal3.ClusterAnnotation], Profile: p.machine.Annotations[v1alpha1.InstallProfileAnnotation]}
		if onAgent != change || onMachine != change {
			t.Errorf("%+v leaves %+v on the Agent and %+v on the BareMetalHost", change, onAgent, onMachine)
		}
	}
}

func TestAHostThatMayRunASystemIsNotChangedWithoutAWord(t *testing.T) {
	agent := hostWithID("lab", "one").Agent
	if HostOf(agent, nil).RunsASystem() {
		t.Error("an Agent with no record runs a system")
	}
	agent.Annotations = map[string]string{v1alpha1.RecordAnnotation: `{"version": 99}`}
	unreadable, unbound := HostOf(agent, nil), rackedNode()
	unbound.Record = host.Record{AwaitsDiscovery: true, LeftRunning: true}
	if _, err := unreadable.Plan(t.Context(), nil, Change{Unbind: true}); !strings.Contains(fmt.Sprint(err), "is not known") || !unreadable.RunsASystem() || !unbound.RunsASystem() {
		t.Errorf("a plan gives %v; it runs a system: %v, and so does an unbound node: %v", err, unreadable.RunsASystem(), unbound.RunsASystem())
	}
}

func TestAPlanGoesOnIfACautionHasLapsedButNotIfOneIsNew(t *testing.T) {
	plain, cautioned, other := &Plan{}, &Plan{}, &Plan{}
	plain.say("Approve it.")
	cautioned.say("Approve it.")
	cautioned.caution("A set lacks hosts.")
	other.say("Approve another.")
	if !cautioned.covers(cautioned) || !cautioned.covers(plain) {
		t.Error("a plan with nothing new is refused")
	}
	if plain.covers(cautioned) || cautioned.covers(other) || cautioned.covers(&Plan{}) {
		t.Error("a plan that reads otherwise goes on")
	}
}

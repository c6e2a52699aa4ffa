package fleet

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/rack"
)

func (p *Plan) unbind() {
	h := p.host
	p.agent.Spec.ClusterDeploymentName = nil
	delete(p.agent.Annotations, v1alpha1.InstallProfileAnnotation)
	p.steer(metal3.ClusterAnnotation, "")
	p.steer(v1alpha1.InstallProfileAnnotation, "")
	if p.say("Unbind %s.", h.Title()); !h.Record.Committed() {
		return
	}
	if p.Dangerous = true; !h.machineHidden {
		p.say("%s", h.afterUnbinding())
	}
	if disk := h.Disk(); disk != nil {
		p.say("Nothing is erased now, and the next install may overwrite this disk:")
		p.Lines = append(p.Lines, DescribeDisk(disk)...)
	}
}

// afterUnbinding says what the controllers do with an installed host.
func (h *Host) afterUnbinding() string {
	const reset = "BMC resets it into discovery, which STOPS what it runs, with no drain."
	switch m := h.Machine; {
	case !h.HasBMC():
		if h.Record.Binding.Cluster != "" && h.Record.Phase() == host.PhaseDone && !metav1.HasAnnotation(h.Agent.ObjectMeta, v1beta1.SkipSpokeCleanupAnnotation) {
			return "Its Node is drained and removed from " + h.Record.Binding.Cluster + ", and it restarts into discovery."
		}
	case h.onlyPowered():
	// Under Metal3 the hub attaches the host again by itself.
	case rack.LeftAlone(m) && !controllerutil.ContainsFinalizer(m, metal3.OperatorFinalizer):
		return "It keeps running while its BareMetalHost is paused or detached. Then its " + reset
	default:
		return "Its " + reset
	}
	return "It keeps running until you boot it from the discovery image."
}

// undoesUnbinding reports whether the change asks for the binding that the host still has, since the brakes hold its unbinding.
func (p *Plan) undoesUnbinding() bool {
	record, change := p.host.Record, p.change
	if !record.Committed() || !record.Binding.Bound() || change != (Change{Cluster: change.Cluster, Profile: change.Profile}) {
		return false
	}
	profile := record.Attempt.Plan.Wishes.Profile
	if record.Binding.Standalone {
		return host.ProfileOf(p.agent) == "" && change.Cluster == "" && change.Profile == profile
	}
	return host.WantedCluster(p.agent) == "" && p.cluster().String() == record.Binding.Cluster && (change.Profile == "" || change.Profile == profile)
}

func (p *Plan) rebind() {
	if p.change.Cluster != "" {
		p.setCluster(p.cluster())
	}
	if profile := p.host.Record.Attempt.Plan.Wishes.Profile; profile != "" {
		p.setProfile(profile)
	}
	p.say("Keep %s bound as it is installed, which withdraws its unbinding.", p.host.Title())
}

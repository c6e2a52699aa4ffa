package fleet

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/rack"
)

func (p *Plan) clearBinding() {
	p.agent.Spec.ClusterDeploymentName = nil
	delete(p.agent.Annotations, v1alpha1.InstallProfileAnnotation)
	p.steer(metal3.ClusterAnnotation, "")
	p.steer(v1alpha1.InstallProfileAnnotation, "")
}

func (p *Plan) unbind() {
	h := p.host
	p.clearBinding()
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
	case rack.LeftAlone(m) && !h.UnderMetal3():
		return "It keeps running while its BareMetalHost is paused or detached. Then its " + reset
	case !m.Spec.Online:
		return "It is meant to be off, and boots into discovery when it is powered on."
	default:
		return "Its " + reset
	}
	return "It keeps running until you boot it from the discovery image."
}

// undoesUnbinding reports whether the change asks for the binding that the host still has, since the brakes hold its unbinding or its move.
func (p *Plan) undoesUnbinding() bool {
	record, change := p.host.Record, p.change
	if !record.Committed() || !record.Binding.Bound() || change != (Change{Cluster: change.Cluster, Profile: change.Profile}) {
		return false
	}
	profile := record.Attempt.Plan.Wishes.Profile
	if record.Binding.Standalone {
		return (host.ProfileOf(p.agent) == "" || host.WantedCluster(p.agent) != "") && change.Cluster == "" && change.Profile == profile
	}
	return host.WantedCluster(p.agent) != record.Binding.Cluster && p.cluster().String() == record.Binding.Cluster && (change.Profile == "" || change.Profile == profile)
}

func (p *Plan) rebind() {
	if p.clearBinding(); p.change.Cluster != "" {
		p.setCluster(p.cluster())
	}
	if profile := p.host.Record.Attempt.Plan.Wishes.Profile; profile != "" {
		p.setProfile(profile)
	}
	p.say("Keep %s bound as it is installed, which withdraws its unbinding.", p.host.Title())
}

// writeRebinding binds the Agent under its lock, while the BareMetalHost says nothing of that.
// Otherwise a host whose turn has just come would be bound anew, and written.
func (p *Plan) writeRebinding(ctx context.Context, c client.Client) error {
	silent := p.host.Machine.DeepCopy()
	delete(silent.Annotations, metal3.ClusterAnnotation)
	delete(silent.Annotations, v1alpha1.InstallProfileAnnotation)
	if err := c.Patch(ctx, silent.DeepCopy(), client.MergeFrom(p.host.Machine)); err != nil {
		return err
	}
	final, err := p.machine, c.Patch(ctx, p.agent.DeepCopy(), kube.LockedPatch(p.host.Agent))
	if err != nil {
		final = p.host.Machine
	}
	return cmp.Or(c.Patch(ctx, final.DeepCopy(), client.MergeFrom(silent)), err)
}

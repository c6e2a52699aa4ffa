package baremetalset

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/overcloud"
)

func marked(h *hoststore.Host) bool { return overcloud.IsMarked(h.Agent) }

// leavers lists the claims that are to go. A marked host that is bound goes only if the set has too many.
func (r *round) leavers() (leaving []string) {
	var spare []string
	listed := overcloud.MarkedHosts(r.set)
	for _, name := range slices.Backward(names(r.claims)) {
		switch h := r.members[name]; {
		case r.leaving(), h == nil && slices.Contains(listed, name) && !r.hasSuccessor(name), h != nil && marked(h) && !r.binds(h):
			leaving = append(leaving, name)
		case h != nil && marked(h):
			spare = append(spare, name)
		}
	}
	excess := max(0, len(r.claims)-len(leaving)-r.wanted())
	return append(leaving, spare[:min(excess, len(spare))]...)
}

// succeeds is true of a stray that is about to take over a claim, as in "rackwake replace".
func (r *round) succeeds(h *hoststore.Host) bool { return r.claims[nameOf(h)] != "" && !marked(h) }

func (r *round) hasSuccessor(name string) bool {
	return slices.ContainsFunc(r.strays, func(h *hoststore.Host) bool { return nameOf(h) == name && r.succeeds(h) })
}

func (r *round) spareStrays() []*hoststore.Host {
	return slices.DeleteFunc(slices.Clone(r.strays), r.succeeds)
}

// spareUnwritten unbinds the leavers whose install has not begun. It does not wait for
// the end of a pause, since that is also when their disks would be erased.
func (r *round) spareUnwritten(ctx context.Context) error {
	for _, name := range r.leavers() {
		if h := r.members[name]; h != nil && r.binds(h) && !h.Record.Committed() {
			if err := r.unbind(ctx, h); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *round) shrink(ctx context.Context) error {
	for _, name := range r.leavers() {
		h := r.members[name]
		switch {
		case h == nil:
		case r.binds(h):
			if err := r.unbind(ctx, h); err != nil {
				return err
			}
			continue
		case h.Record.Binding.Standalone && !boundElsewhere(h):
			continue // The brakes hold it, or its controller has still to see the change.
		default:
			r.strays = append(r.strays, h)
		}
		delete(r.claims, name)
		delete(r.members, name)
		// The names are about to change.
		r.unreserved = problem(ospv1.StateWaiting, ospv1.ReasonReserving, "the address of %s is being released", name)
	}
	if err := r.saveClaims(ctx); err != nil {
		return err
	}
	for _, h := range r.spareStrays() {
		if err := r.disown(ctx, h); err != nil {
			return err
		}
		r.strays = slices.DeleteFunc(r.strays, func(other *hoststore.Host) bool { return other == h })
	}
	return nil
}

// unbind begins with the BareMetalHost, which would otherwise bind the Agent again.
func (r *round) unbind(ctx context.Context, h *hoststore.Host) error {
	machine := r.Machines.Get(client.ObjectKey{Namespace: h.Agent.Namespace, Name: h.Agent.Labels[v1beta1.BareMetalHostLabel]})
	if machine != nil && machine.Annotations[v1alpha1.InstallProfileAnnotation] == r.profileName() {
		next := machine.DeepCopy()
		delete(next.Annotations, v1alpha1.InstallProfileAnnotation)
		if next.Annotations[metal3.HostnameAnnotation] == nameOf(h) {
			delete(next.Annotations, metal3.HostnameAnnotation)
		}
		if err := r.client.Patch(ctx, next, kube.LockedPatch(machine)); err != nil {
			return err
		}
	}
	next := h.Agent.DeepCopy()
	delete(next.Annotations, v1alpha1.InstallProfileAnnotation)
	return r.change(ctx, h, next)
}

// disown takes the set's labels, name and network off an Agent.
func (r *round) disown(ctx context.Context, h *hoststore.Host) error {
	if r.binds(h) {
		if err := r.unbind(ctx, h); err != nil {
			return err
		}
	}
	next := h.Agent.DeepCopy()
	if next.Spec.Hostname == nameOf(h) && !boundElsewhere(h) {
		next.Spec.Hostname = ""
	}
	for label := range overcloud.OwnerLabels(r.set) {
		delete(next.Labels, label)
	}
	delete(next.Labels, ospv1.HostnameLabel)
	// A set that is short of hosts would take an unmarked one back at once, and erase it.
	if len(r.claims) >= r.wanted() {
		delete(next.Annotations, ospv1.DeleteHostAnnotation)
	}
	delete(next.Annotations, v1alpha1.InstalledNetworkAnnotation)
	return r.change(ctx, h, next)
}

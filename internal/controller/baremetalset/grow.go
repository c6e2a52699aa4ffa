package baremetalset

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/overcloud"
)

func (r *round) grow(ctx context.Context) error {
	if vacant := r.vacancies(); len(vacant) > 0 {
		candidates := r.candidates()
		for i, h := range candidates[:min(len(candidates), len(vacant))] {
			next := h.Agent.DeepCopy()
			next.Labels = labels.Merge(next.Labels, overcloud.OwnerLabels(r.set))
			next.Labels[ospv1.HostnameLabel] = vacant[i]
			delete(next.Annotations, v1alpha1.InstalledNetworkAnnotation) // It would pass for a binding that was undone by hand.
			if err := r.change(ctx, h, next); err != nil {
				return err
			}
			r.members[vacant[i]], r.claims[vacant[i]] = h, h.Key().String()
		}
	}
	if err := r.saveClaims(ctx); err != nil {
		return err
	}
	for _, name := range names(r.members) {
		if next := r.rebound(name); next != nil {
			if err := r.change(ctx, r.members[name], next); err != nil {
				return err
			}
		}
	}
	return nil
}

// vacancies lists the reserved names that want a host.
func (r *round) vacancies() []string {
	vacant := slices.DeleteFunc(names(r.reserved), func(name string) bool { return r.claims[name] != "" })
	return vacant[:min(len(vacant), max(0, r.wanted()-len(r.claims)))]
}

// candidates lists the Agents that the set may take, and counts why it may not take the rest.
func (r *round) candidates() (found []*hoststore.Host) {
	clear(r.refusals)
	selector := labels.SelectorFromValidatedSet(r.set.Spec.BmhLabelSelector)
	for _, agent := range r.agents.Find(r.set.Namespace) {
		if overcloud.Owns(r.set, agent) || slices.ContainsFunc(r.strays, func(h *hoststore.Host) bool { return h.Agent.UID == agent.UID }) {
			continue
		}
		if !selector.Matches(labels.Set(agent.Labels)) {
			r.refusals["without the labels of bmhLabelSelector"]++
			continue
		}
		h, err := hoststore.Read(agent)
		if cause := r.refusal(h, err); cause != "" {
			r.refusals[cause]++
		} else {
			found = append(found, h)
		}
	}
	slices.SortFunc(found, func(a, b *hoststore.Host) int { return strings.Compare(a.Agent.Name, b.Agent.Name) })
	return found
}

func (r *round) refusal(h *hoststore.Host, unreadable error) string {
	switch agent := h.Agent; {
	case nameOf(h) != "" || boundElsewhere(h) || h.Record.Binding.Bound() || h.Record.Committed():
		return "in use"
	case !agent.Spec.Approved:
		return "not approved"
	case marked(h) || agent.DeletionTimestamp != nil:
		return "marked for deletion"
	case unreadable != nil || h.Record.Busy() || h.Record.AwaitsDiscovery || agent.Status.DebugInfo.State != v1beta1.StateKnownUnbound:
		return "not ready in discovery"
	case host.EarlierInstall(agent, h.Record, &h.Inventory) != "":
		r.unreleased = min(cmp.Or(r.unreleased, agent.Name), agent.Name)
		return "with an earlier install that is not released"
	case r.Unapplied(h) != "":
		return "waiting for a BareMetalHost's settings"
	}
	return hardwareFlaw(&r.set.Spec, h)
}

func boundElsewhere(h *hoststore.Host) bool {
	return host.WantedCluster(h.Agent) != "" || host.WishesOf(h.Agent).Profile != ""
}

// binds reports whether an Agent names the set's profile.
func (r *round) binds(h *hoststore.Host) bool {
	return host.WishesOf(h.Agent).Profile == r.profileName()
}

// unboundByHand is true of a host that the set bound once. Binding it again would erase it unasked.
func (r *round) unboundByHand(h *hoststore.Host) bool {
	return !r.binds(h) && (boundElsewhere(h) || h.Agent.Annotations[v1alpha1.InstalledNetworkAnnotation] != "")
}

// rebound returns a member's Agent as it should be, or nil if there is nothing to change.
// The profile comes in the same write as the name, the disk and the network, so no install sees half of them.
func (r *round) rebound(name string) *v1beta1.Agent {
	h := r.members[name]
	if h.Record.Committed() || r.unboundByHand(h) || slices.Contains(r.leavers(), name) {
		return nil
	}
	network, err := r.network(name, h)
	if err != nil {
		r.note(err)
		return nil
	}
	text, _ := json.Marshal(network) // Plain data always marshals.
	next := h.Agent.DeepCopy()
	if !r.binds(h) && host.WishesOf(next).Disk == "" {
		disk := diskFor(r.set.Spec.HardwareReqs.DiskReqs, h)
		if disk == nil {
			r.note(problem(ospv1.StateWaiting, ospv1.ReasonInstalling, "%s (the Agent %s) has no disk that fits now, or one that cannot be read; repair it, or name its disk", name, h.Agent.Name))
			return nil
		}
		next.Spec.InstallationDiskID = disk.ID
	}
	next.Spec.Hostname = name
	metav1.SetMetaDataAnnotation(&next.ObjectMeta, v1alpha1.InstalledNetworkAnnotation, string(text))
	metav1.SetMetaDataAnnotation(&next.ObjectMeta, v1alpha1.InstallProfileAnnotation, r.profileName())
	if equality.Semantic.DeepEqual(next, h.Agent) {
		return nil
	}
	return next
}

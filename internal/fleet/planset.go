package fleet

import (
	"context"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/overcloud"
)

// showSet tells what an OpenStackBaremetalSet will do about the change, since a set asks nobody.
func (p *Plan) showSet(ctx context.Context, c client.Reader) {
	agent, profile := p.agent, host.ProfileOf(p.agent)
	name, set := agent.Labels[ospv1.HostnameLabel], agent.Labels[ospv1.OwnerNameLabel]
	switch bound := profile+host.WantedCluster(agent) != ""; {
	case name == "" && !bound && agent.Spec.Approved && !overcloud.IsMarked(agent):
		if short := shortSet(ctx, c, agent); short != "" {
			p.caution("The OpenStackBaremetalSet %s lacks hosts. If this one fits it, the set takes it in discovery and ERASES a disk.", short)
		}
	case name == "":
	case overcloud.IsMarked(agent) && profile != overcloud.ProfileOfSet(set) && (p.change.Unbind || !p.host.Record.Committed()):
		p.caution("It is marked for deletion, so the OpenStackBaremetalSet %s gives it up. Unless its count has been lowered, it ERASES a spare in its place.", set)
	case bound && profile != overcloud.ProfileOfSet(set) && !p.host.Record.Committed():
		p.caution("It is still %s of the OpenStackBaremetalSet %s, and gets that host's address. To have the set give it up first, annotate it with %s=true. Unless its count has been lowered, it then ERASES a spare.", name, set, ospv1.DeleteHostAnnotation)
	}
}

func (p *Plan) caution(format string, args ...any) {
	p.say(format, args...)
	p.Cautions = append(p.Cautions, p.Lines[len(p.Lines)-1])
}

// shortSet names a set that lacks hosts and selects the Agent. There is none for someone who may not read them.
func shortSet(ctx context.Context, c client.Reader, agent *v1beta1.Agent) string {
	var sets ospv1.OpenStackBaremetalSetList
	_ = c.List(ctx, &sets, client.InNamespace(agent.Namespace))
	for _, set := range sets.Items {
		claimed := 0
		for _, entry := range set.Status.BaremetalHosts {
			if entry.HostRef != "" && entry.HostRef != ospv1.Unassigned {
				claimed++
			}
		}
		if claimed < set.Spec.Count && set.DeletionTimestamp == nil && labels.SelectorFromValidatedSet(set.Spec.BmhLabelSelector).Matches(labels.Set(agent.Labels)) {
			return set.Name
		}
	}
	return ""
}

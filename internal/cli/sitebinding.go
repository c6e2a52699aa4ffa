package cli

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/fleet"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/rack"
	"github.com/rackwake/rackwake/internal/site"
)

// knownAgents has a namespace's Agents by each of their marks, and by their BareMetalHost. It is nil for a user who may not list them.
type knownAgents map[string][]*v1beta1.Agent

// The keys of the Agents that have no BareMetalHost, and of those among them that await their approval.
const withoutMachine, unapprovedWithoutMachine = "-", "-?"

func readAgents(ctx context.Context, c client.Client, namespace string) (knownAgents, error) {
	hosts, err := fleet.List(ctx, c, namespace, labels.Everything())
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	known := knownAgents{}
	for _, h := range hosts {
		if h.Agent != nil {
			keys := append(host.Marks(&h.Inventory), "/"+h.Agent.Labels[v1beta1.BareMetalHostLabel])
			if h.Machine == nil {
				keys = append(keys, withoutMachine)
			}
			if h.Machine == nil && awaitsApproval(h.Agent) {
				keys = append(keys, unapprovedWithoutMachine)
			}
			for _, key := range keys {
				known[key] = append(known[key], h.Agent)
			}
		}
	}
	return known, err
}

func hasBinding(machine *metal3.BareMetalHost) bool {
	return metav1.HasAnnotation(machine.ObjectMeta, metal3.ClusterAnnotation) || metav1.HasAnnotation(machine.ObjectMeta, v1alpha1.InstallProfileAnnotation)
}

// decided reports whether an Agent is or was bound, and whether it may be installed.
func decided(agent *v1beta1.Agent) (bound, installed bool) {
	own, unreadable := hoststore.RecordOf(agent)
	installed = own.Committed() || unreadable != nil
	return installed || host.WantedCluster(agent)+host.ProfileOf(agent) != "" || len(own.Released) > 0, installed
}

// identify asks the BMCs of rows that have no MAC and no Agent, if one of them could be a bound host that has no BareMetalHost.
// It returns the marks of each row that was asked, which are none if neither it nor its BMC tells.
func (known knownAgents) identify(ctx context.Context, hosts []site.Host, insecure bool) map[string][]string {
	if !slices.ContainsFunc(rack.WithoutCopies(known[withoutMachine]), func(agent *v1beta1.Agent) bool { bound, _ := decided(agent); return bound }) {
		return nil
	}
	nameless := func(h site.Host) bool { return h.MAC == "" && len(known["/"+h.Name]) == 0 }
	marks := map[string][]string{}
	for i, p := range probeAll(ctx, hosts, insecure, nameless) {
		if nameless(hosts[i]) {
			p.Serials = append(p.Serials, hosts[i].Serial)
			marks[hosts[i].Name] = rack.IdentityMarks(p.Identity)
		}
	}
	return marks
}

func awaitsApproval(agent *v1beta1.Agent) bool {
	_, installed := decided(agent)
	return !installed && !agent.Spec.Approved && host.WantedCluster(agent)+host.ProfileOf(agent) != ""
}

// mayApprove reports whether a new row may be a bound host whose install waits only for its approval.
func (known knownAgents) mayApprove(wanted *metal3.BareMetalHost) bool {
	marks := rack.MarksOf(wanted)
	return len(marks) == 0 && len(known[unapprovedWithoutMachine]) > 0 ||
		slices.ContainsFunc(marks, func(mark string) bool { return slices.ContainsFunc(rack.WithoutCopies(known[mark]), awaitsApproval) })
}

// keepDecisions reports whether it held back a binding, which would erase a disk. Stored is empty for a new row.
func (known knownAgents) keepDecisions(wanted, stored *metal3.BareMetalHost, moreMarks []string) (heldBack bool) {
	record, unreadable := rack.RecordOf(stored)
	// A bound host with no name yet still gets the row's.
	named := unreadable != nil || record.Installed != ""
	bound := named || hasBinding(stored) || known == nil && stored.Name != ""
	for _, key := range slices.Concat(rack.MarksOf(wanted), moreMarks, []string{"/" + wanted.Name}) {
		for _, agent := range rack.WithoutCopies(known[key]) {
			wasBound, installed := decided(agent)
			bound = bound || wasBound
			named = named || installed || agent.Spec.Hostname != "" && (bound || stored.Name != "")
		}
	}
	for name, kept := range map[string]bool{metal3.ClusterAnnotation: bound, v1alpha1.InstallProfileAnnotation: bound, metal3.HostnameAnnotation: named} {
		asked := wanted.Annotations[name]
		if value, set := stored.Annotations[name]; set {
			wanted.Annotations[name] = value
		} else if kept {
			delete(wanted.Annotations, name)
		}
		heldBack = heldBack || name != metal3.HostnameAnnotation && asked != "" && asked != wanted.Annotations[name]
	}
	return heldBack
}

package cli

import (
	"context"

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
)

// knownAgents has a namespace's Agents by each of their marks, and by their BareMetalHost. It is nil for a user who may not list them.
type knownAgents map[string][]*v1beta1.Agent

func readAgents(ctx context.Context, c client.Client, namespace string) (knownAgents, error) {
	hosts, err := fleet.List(ctx, c, namespace, labels.Everything())
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	known := knownAgents{}
	for _, h := range hosts {
		if h.Agent != nil {
			for _, key := range append(host.Marks(&h.Inventory), "/"+h.Agent.Labels[v1beta1.BareMetalHostLabel]) {
				known[key] = append(known[key], h.Agent)
			}
		}
	}
	return known, err
}

// keepDecisions reports whether it held back a binding, which would erase a disk. Stored is empty for a new row.
func (known knownAgents) keepDecisions(wanted, stored *metal3.BareMetalHost) (heldBack bool) {
	record, unreadable := rack.RecordOf(stored)
	// A bound host with no name yet still gets the row's.
	named := unreadable != nil || record.Installed != ""
	bound := named || metav1.HasAnnotation(stored.ObjectMeta, metal3.ClusterAnnotation) || metav1.HasAnnotation(stored.ObjectMeta, v1alpha1.InstallProfileAnnotation)
	for _, key := range append(rack.MarksOf(wanted), "/"+wanted.Name) {
		for _, agent := range rack.WithoutCopies(known[key]) {
			own, unreadable := hoststore.RecordOf(agent)
			installed := own.Committed() || unreadable != nil
			bound = bound || installed || host.WantedCluster(agent)+host.ProfileOf(agent) != "" || len(own.Released) > 0
			named = named || installed || agent.Spec.Hostname != "" && (bound || stored.Name != "")
		}
	}
	for name, decided := range map[string]bool{metal3.ClusterAnnotation: bound, v1alpha1.InstallProfileAnnotation: bound, metal3.HostnameAnnotation: named} {
		asked := wanted.Annotations[name]
		if value, set := stored.Annotations[name]; set {
			wanted.Annotations[name] = value
		} else if decided {
			delete(wanted.Annotations, name)
		}
		heldBack = heldBack || name != metal3.HostnameAnnotation && asked != "" && asked != wanted.Annotations[name]
	}
	return heldBack
}

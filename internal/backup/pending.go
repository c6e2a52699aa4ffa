package backup

import (
	"context"
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/overcloud"
	"github.com/rackwake/rackwake/internal/rack"
)

const ifWithdrawn = ` If that was withdrawn after the backup, run "rackwake pause" first, and withdraw it again.`

// checkPending tells of work that had yet to begin, since its owner may have withdrawn it after the backup.
// It takes the BareMetalHosts that ask for an install.
func (r *Restore) checkPending(ctx context.Context, list agentLister, installs []*Object) error {
	agents, err := r.agentsThatGetWhatTheyLack(ctx, list)
	if err != nil {
		return err
	}
	for _, o := range ofKind(r.Missing, "Agent") {
		agent := &v1beta1.Agent{}
		if err := o.into(agent); err != nil {
			return err
		}
		agents = append(agents, agent)
	}
	counted := keysOf(installs)
	var unbindings, erasures []*Object
	for _, agent := range agents {
		o := &Object{PartialObjectMetadata: metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{Kind: "Agent"}, ObjectMeta: agent.ObjectMeta}}
		record, unreadable := hoststore.RecordOf(agent)
		cluster, profile := host.WantedCluster(agent), host.ProfileOf(agent)
		switch {
		case unreadable != nil:
		case record.AwaitsErasure(agent):
			erasures = append(erasures, o)
		case record.Committed():
			if record.Binding.Bound() && (cluster != record.Binding.Cluster || record.Binding.Standalone && profile == "") {
				unbindings = append(unbindings, o)
			}
		case agent.Spec.Approved && cluster+profile != "" && !counted[client.ObjectKey{Namespace: o.Namespace, Name: o.Labels[v1beta1.BareMetalHostLabel]}]:
			installs = append(installs, o)
		}
	}
	r.caution(installs, "host", "The backup asks for the install of %s, such as the %s, which ERASES a disk that has no receipt."+ifWithdrawn)
	r.caution(unbindings, "installed host", "The backup asks for the unbinding of %s, such as the %s, which STOPS what it runs."+ifWithdrawn)
	r.caution(erasures, "host", "The backup asks to ERASE disks of %s, such as the %s."+ifWithdrawn)
	return r.checkSets()
}

func ofKind(objects []*Object, kind string) []*Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o *Object) bool { return o.Kind != kind })
}

func keysOf(objects []*Object) map[client.ObjectKey]bool {
	keys := map[client.ObjectKey]bool{}
	for _, o := range objects {
		keys[client.ObjectKeyFromObject(o)] = true
	}
	return keys
}

// agentsThatGetWhatTheyLack returns the hub's own Agents that are not installed, and whose profile or cluster comes back.
func (r *Restore) agentsThatGetWhatTheyLack(ctx context.Context, list agentLister) (agents []*v1beta1.Agent, err error) {
	missing := func(kind string) map[client.ObjectKey]bool { return keysOf(ofKind(r.Missing, kind)) }
	profiles, clusters := missing("InstallProfile"), missing("ClusterDeployment")
	if len(profiles)+len(clusters) == 0 {
		return nil, nil
	}
	live, err := list()
	var present hivev1.ClusterDeploymentList
	if err := errors.Join(err, r.client.List(ctx, &present)); err != nil {
		return nil, err
	}
	deployments := map[client.ObjectKey]*hivev1.ClusterDeployment{}
	for i := range present.Items {
		deployments[client.ObjectKeyFromObject(&present.Items[i])] = &present.Items[i]
	}
	for i := range live {
		agent := &live[i]
		record, unreadable := hoststore.RecordOf(agent)
		wanted := kube.ParseKey(host.WantedCluster(agent))
		if profile, _ := host.ChooseProfile(agent, deployments[wanted], record); unreadable == nil && !record.Committed() && (profiles[profile] || clusters[wanted]) {
			agents = append(agents, agent)
		}
	}
	return agents, nil
}

// checkSets looks for OpenStackBaremetalSets that had yet to reach their size.
func (r *Restore) checkSets() error {
	var resizing []*Object
	agents := ofKind(r.backup.Objects, "Agent")
	for _, o := range ofKind(r.Missing, "OpenStackBaremetalSet") {
		set, members := &ospv1.OpenStackBaremetalSet{}, 0
		if err := o.into(set); err != nil {
			return err
		}
		for _, agent := range agents {
			if agent.Namespace == set.Namespace && overcloud.Owns(set, agent) {
				members++
			}
		}
		if members != set.Spec.Count {
			resizing = append(resizing, o)
		}
	}
	r.caution(resizing, "set", "The backup asks for another size of %s, such as the %s. One that grows ERASES a disk of each host that it takes."+ifWithdrawn)
	return nil
}

// awaitsInstall takes the record of the machine's Agent, or nil.
func awaitsInstall(machine *metal3.BareMetalHost, agent *host.Record) bool {
	record, unreadable := rack.RecordOf(machine)
	binding := machine.Annotations[metal3.ClusterAnnotation] + machine.Annotations[v1alpha1.InstallProfileAnnotation]
	return unreadable == nil && strings.TrimSpace(binding) != "" && rack.Facts{Record: record, Host: agent}.Noted().Installed == ""
}

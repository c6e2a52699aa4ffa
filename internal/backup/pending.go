package backup

import (
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/rack"
)

// checkPending tells of installs and unbindings that had yet to begin, since their owner may have withdrawn them after the backup.
// It takes the BareMetalHosts that ask for an install.
func (r *Restore) checkPending(installs []*Object) error {
	counted := map[client.ObjectKey]bool{}
	for _, o := range installs {
		counted[client.ObjectKeyFromObject(o)] = true
	}
	var unbindings []*Object
	for _, o := range r.Missing {
		if o.Kind != "Agent" {
			continue
		}
		agent := &v1beta1.Agent{}
		if err := o.into(agent); err != nil {
			return err
		}
		record, unreadable := hoststore.RecordOf(agent)
		cluster, profile := host.WantedCluster(agent), host.ProfileOf(agent)
		switch {
		case unreadable != nil:
		case record.Committed():
			if record.Binding.Bound() && (cluster != record.Binding.Cluster || record.Binding.Standalone && profile == "") {
				unbindings = append(unbindings, o)
			}
		case agent.Spec.Approved && cluster+profile != "" && !counted[client.ObjectKey{Namespace: o.Namespace, Name: o.Labels[v1beta1.BareMetalHostLabel]}]:
			installs = append(installs, o)
		}
	}
	const remedy = ` If that was withdrawn after the backup, run "rackwake pause" first, and withdraw it again.`
	r.caution(installs, "host", "The backup asks for the install of %s, such as the %s, which ERASES a disk that has no receipt."+remedy)
	r.caution(unbindings, "installed host", "The backup asks for the unbinding of %s, such as the %s, which STOPS what it runs."+remedy)
	return nil
}

// awaitsInstall takes the record of the machine's Agent, or nil.
func awaitsInstall(machine *metal3.BareMetalHost, agent *host.Record) bool {
	record, unreadable := rack.RecordOf(machine)
	binding := machine.Annotations[metal3.ClusterAnnotation] + machine.Annotations[v1alpha1.InstallProfileAnnotation]
	return unreadable == nil && strings.TrimSpace(binding) != "" && rack.Facts{Record: record, Host: agent}.Noted().Installed == ""
}

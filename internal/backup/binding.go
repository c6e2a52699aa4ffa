package backup

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/rack"
)

// liveAgents are the hub's, by namespace and then by each mark, and by the image that they booted.
type liveAgents map[string][]*v1beta1.Agent

const byImage = "/image:"

// agentLister lists the hub's Agents on its first call only, since that takes seconds in a large fleet.
type agentLister func() ([]v1beta1.Agent, error)

func (r *Restore) newAgentLister(ctx context.Context) agentLister {
	return sync.OnceValues(func() ([]v1beta1.Agent, error) {
		var agents v1beta1.AgentList
		err := r.client.List(ctx, &agents)
		return agents.Items, err
	})
}

func readLiveAgents(list agentLister) (liveAgents, error) {
	agents, err := list()
	if err != nil {
		return nil, err
	}
	live := liveAgents{}
	for i := range agents {
		h, _ := hoststore.Read(&agents[i]) // The hub holds one that cannot be read.
		keys := []string{h.Agent.Namespace + byImage + h.Record.Boot.HostImage}
		for _, mark := range host.Marks(&h.Inventory) {
			keys = append(keys, h.Agent.Namespace+"/"+mark)
		}
		for _, key := range slices.Compact(keys) { // A board may have the serial number of its chassis.
			live[key] = append(live[key], h.Agent)
		}
	}
	return live, nil
}

// usedHostOf returns the machine's host if that is or was installed. No receipt holds such a host, since the hub itself releases it.
func (live liveAgents) usedHostOf(machine *metal3.BareMetalHost) *hoststore.Host {
	var candidates []*v1beta1.Agent
	named := machine.Spec.BootMACAddress != ""
	for _, mark := range rack.MarksOf(machine) {
		// A placeholder that several hosts report says nothing about any of them.
		if agents := live[machine.Namespace+"/"+mark]; named || len(agents) <= hoststore.MaxSharers && len(rack.WithoutCopies(agents)) == 1 {
			candidates = append(candidates, agents...)
		}
	}
	if !named {
		candidates = append(candidates, live[machine.Namespace+byImage+machine.Name]...)
	}
	for _, agent := range rack.WithoutCopies(candidates) {
		if h, _ := hoststore.Read(agent); h.Record.Committed() || len(h.Record.Released) > 0 {
			return h
		}
	}
	return nil
}

// wouldRebind reports a BareMetalHost that disagrees with what has become of its host, and would have it reset or erased.
func wouldRebind(machine *metal3.BareMetalHost, agent *v1beta1.Agent) bool {
	for name, current := range map[string]string{metal3.ClusterAnnotation: host.WantedCluster(agent), v1alpha1.InstallProfileAnnotation: host.ProfileOf(agent)} {
		if wanted, set := machine.Annotations[name]; set && strings.TrimSpace(wanted) != current {
			return true
		}
	}
	return false
}

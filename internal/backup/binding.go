package backup

import (
	"context"
	"slices"
	"strings"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/rack"
)

// usedHosts are the hub's Agents that are or were installed, by namespace and mark. No receipt holds those: the hub itself releases it.
type usedHosts map[string]*hoststore.Host

func (r *Restore) readUsedHosts(ctx context.Context) (usedHosts, error) {
	var agents v1beta1.AgentList
	if err := r.client.List(ctx, &agents); err != nil {
		return nil, err
	}
	used := usedHosts{}
	for i := range agents.Items {
		h, _ := hoststore.Read(&agents.Items[i]) // The hub holds one that cannot be read.
		if !h.Record.Committed() && len(h.Record.Released) == 0 {
			continue
		}
		for _, mark := range host.Marks(&h.Inventory) {
			used[h.Agent.Namespace+"/"+mark] = h
		}
	}
	return used, nil
}

func (used usedHosts) of(machine *metal3.BareMetalHost) *hoststore.Host {
	for _, mark := range rack.MarksOf(machine) {
		if h := used[machine.Namespace+"/"+mark]; h != nil {
			return h
		}
	}
	return nil
}

// wouldRebind reports a BareMetalHost that disagrees with what has become of its host since the backup, and would have it reset and erased.
func wouldRebind(machine *metal3.BareMetalHost, live *hoststore.Host, saved *host.Record) bool {
	if saved != nil && saved.Binding == live.Record.Binding && slices.Equal(saved.Released, live.Record.Released) && saved.Committed() == live.Record.Committed() {
		return false
	}
	for name, current := range map[string]string{metal3.ClusterAnnotation: host.WantedCluster(live.Agent), v1alpha1.InstallProfileAnnotation: host.ProfileOf(live.Agent)} {
		if wanted, set := machine.Annotations[name]; set && strings.TrimSpace(wanted) != current {
			return true
		}
	}
	return false
}

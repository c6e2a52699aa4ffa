package netboot

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/discovery"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/rack"
)

// NewMachines indexes BareMetalHosts by what they are known by.
func NewMachines(ctx context.Context, informers cache.Informers) (*kube.Index[*metal3.BareMetalHost], error) {
	return kube.NewIndex(ctx, informers, &metal3.BareMetalHost{}, "netboot", func(machine *metal3.BareMetalHost) []string {
		terms := rack.MarksOf(machine)
		record, _ := rack.RecordOf(machine) // An unreadable one has no identity.
		for _, mac := range record.Identity.MACs {
			terms = append(terms, anyCard+mac)
		}
		return terms
	})
}

// anyCard comes before each MAC that a machine's BMC lists.
const anyCard = "card:"

// hasSystem reports a machine that is not to leave its disk, unless its Agent asked for discovery.
func hasSystem(machine *metal3.BareMetalHost, asked bool) bool {
	own, unreadable := rack.RecordOf(machine)
	return unreadable != nil || own.Installed != "" && !asked || machine.Spec.ExternallyProvisioned
}

// known finds Agents by the MAC alone, since they list all their cards and whole
// batches of boards share a UUID. A BareMetalHost may be known by nothing else.
func (s *Server) known(marks []string) ([]*v1beta1.Agent, *metal3.BareMetalHost) {
	if len(marks) == 0 {
		return nil, nil
	}
	for _, mark := range marks {
		if machines := s.Machines.Find(mark); len(machines) == 1 {
			return s.Hosts.WithMAC(marks[0]), machines[0]
		}
	}
	return s.Hosts.WithMAC(marks[0]), nil
}

// mayBe returns the BareMetalHosts that have a card, though none is known by it alone. Firmware tries each card in turn.
func (s *Server) mayBe(marks []string) []*metal3.BareMetalHost {
	if len(marks) == 0 {
		return nil
	}
	return append(s.Machines.Find(marks[0]), s.Machines.Find(anyCard+marks[0])...)
}

// scriptFor returns the URL of the iPXE script for a machine, or "" to let it boot its disk. Its MAC is the first mark.
func (s *Server) scriptFor(marks []string) string {
	agents, machine := s.known(marks)
	asked := false
	for _, agent := range agents {
		record, err := hoststore.RecordOf(agent)
		if err != nil || rack.StaysOnDisk(record, machine) {
			return ""
		}
		asked = asked || record.AwaitsDiscovery || record.Busy()
	}
	spared := func(m *metal3.BareMetalHost) bool {
		return hasSystem(m, asked) || m.Labels[v1beta1.InfraEnvLabel] == ""
	}
	if machine != nil && hasSystem(machine, asked) || machine == nil && slices.ContainsFunc(s.mayBe(marks), spared) {
		return ""
	}
	url := ""
	if env := s.Owners.InfraEnvs.Get(s.Fallback); env != nil {
		url = env.Status.BootArtifacts.Initrd
	}
	if machine != nil {
		// A host with no BMC has no image of its own.
		if url = ""; machine.Spec.BMC.Address == "" {
			if env := s.Owners.InfraEnvs.Get(client.ObjectKey{Namespace: machine.Namespace, Name: machine.Labels[v1beta1.InfraEnvLabel]}); env != nil {
				url = env.Status.BootArtifacts.Initrd
			}
		} else if image := s.Owners.HostImages.Get(client.ObjectKeyFromObject(machine)); image != nil {
			url = image.Status.ImageURL
		}
	}
	if url == "" {
		return ""
	}
	return s.Address.File(discovery.TokenIn(url), discovery.ScriptFile)
}

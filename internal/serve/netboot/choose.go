package netboot

import (
	"context"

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
	return kube.NewIndex(ctx, informers, &metal3.BareMetalHost{}, "netboot", rack.MarksOf)
}

// known finds Agents by the MAC alone, since they list all their cards and whole
// batches of boards share a UUID. A BareMetalHost may be known by nothing else.
func (s *Server) known(marks []string) ([]*v1beta1.Agent, []*metal3.BareMetalHost) {
	if len(marks) == 0 {
		return nil, nil
	}
	for _, mark := range marks {
		if machines := s.Machines.Find(mark); len(machines) == 1 {
			return s.Hosts.WithMAC(marks[0]), machines
		}
	}
	return s.Hosts.WithMAC(marks[0]), nil
}

// scriptFor returns the URL of the iPXE script for a machine, or "" to let it boot its disk. Its MAC is the first mark.
func (s *Server) scriptFor(marks []string) string {
	agents, machines := s.known(marks)
	var own rack.Record
	var unreadable error
	if len(machines) > 0 {
		own, unreadable = rack.RecordOf(machines[0])
	}
	asked := false
	for _, agent := range agents {
		record, err := hoststore.RecordOf(agent)
		if err != nil || record.BootsFromDisk() && (!record.LeftRunning || !own.SentBack(record)) {
			return ""
		}
		asked = asked || record.AwaitsDiscovery || record.Busy()
	}
	url := ""
	if env := s.Owners.InfraEnvs.Get(s.Fallback); env != nil {
		url = env.Status.BootArtifacts.Initrd
	}
	if len(machines) > 0 {
		machine := machines[0]
		if unreadable != nil || own.Installed != "" && !asked || machine.Spec.ExternallyProvisioned {
			return ""
		}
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

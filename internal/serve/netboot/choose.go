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
	return kube.NewIndex(ctx, informers, &metal3.BareMetalHost{}, "netboot", rack.MarksOf)
}

// scriptFor returns the URL of the iPXE script for a machine, or "" to let it boot its disk.
func (s *Server) scriptFor(marks []string) string {
	var machines []*metal3.BareMetalHost
	asked := false
	for _, mark := range marks {
		for _, agent := range s.Hosts.WithMark(mark) {
			record, err := hoststore.RecordOf(agent)
			if err != nil || record.BootsFromDisk() {
				return ""
			}
			asked = asked || record.AwaitsDiscovery || record.Busy()
		}
		if found := s.Machines.Find(mark); len(found) == 1 {
			machines = append(machines, found...)
		}
	}
	url := ""
	if env := s.Owners.InfraEnvs.Get(s.Fallback); env != nil {
		url = env.Status.BootArtifacts.Initrd
	}
	if machines = slices.Compact(machines); len(machines) > 0 {
		machine := machines[0]
		record, err := rack.RecordOf(machine)
		if err != nil || record.Installed != "" && !asked || machine.Spec.ExternallyProvisioned {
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

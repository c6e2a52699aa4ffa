package agent

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/rack"
)

// steeringRecheck covers a BareMetalHost that is put right, or deleted, with no change to the Agent.
const steeringRecheck = 5 * time.Second

// awaitSteering says why an install must wait for a BareMetalHost, or "". A host that
// something else approves would otherwise be offered its default disk before the hints arrive.
func (c *Controller) awaitSteering(p *pass, h *hoststore.Host) string {
	for _, machine := range c.steerers(h) {
		env := machine.Labels[v1beta1.InfraEnvLabel]
		if env == "" || machine.DeletionTimestamp != nil {
			continue
		}
		steered := h.Agent.DeepCopy()
		err := rack.Steer(machine, steered, h.Record, c.Targets.InfraEnvs.Get(client.ObjectKey{Namespace: machine.Namespace, Name: env}))
		steered.Spec.Approved = h.Agent.Spec.Approved
		const profile = v1alpha1.InstallProfileAnnotation
		if err == nil && equality.Semantic.DeepEqual(steered.Spec, h.Agent.Spec) && steered.Annotations[profile] == h.Agent.Annotations[profile] {
			continue
		}
		if p.RecheckIn(steeringRecheck); err != nil {
			return fmt.Sprintf("The host waits for a mistake in the BareMetalHost %s to be put right: %v.", machine.Name, err)
		}
		return fmt.Sprintf("The host waits for the settings of the BareMetalHost %s.", machine.Name)
	}
	return ""
}

// steerers returns the BareMetalHost that has the Agent, else those that would take it.
func (c *Controller) steerers(h *hoststore.Host) (machines []*metal3.BareMetalHost) {
	namespace := h.Agent.Namespace
	if own := c.machineOf(h.Agent); own != nil {
		return []*metal3.BareMetalHost{own}
	}
	if named := c.Machines.Get(client.ObjectKey{Namespace: namespace, Name: h.Record.Boot.HostImage}); named != nil {
		machines = append(machines, named)
	}
	for _, mark := range host.Marks(&h.Inventory) {
		marked := slices.DeleteFunc(c.Machines.Find(mark), func(m *metal3.BareMetalHost) bool { return m.Namespace != namespace })
		for _, machine := range marked {
			// A placeholder that several machines report says nothing about any of them.
			if machine.Spec.BootMACAddress != "" || len(marked) == 1 && len(c.Hosts.WithMark(mark)) == 1 {
				machines = append(machines, machine)
			}
		}
	}
	return machines
}

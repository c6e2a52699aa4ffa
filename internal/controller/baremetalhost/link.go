package baremetalhost

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/bmc"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/rack"
)

// namedMachines returns the names that an Agent's label and image give, which may be empty.
func namedMachines(h *hoststore.Host) []string {
	return []string{h.Agent.Labels[v1beta1.BareMetalHostLabel], h.Record.Boot.HostImage}
}

// machinesOf returns the BareMetalHosts that may be an Agent's.
func (c *Controller) machinesOf(h *hoststore.Host) (machines []*machine) {
	for _, name := range namedMachines(h) {
		if m := c.machines.Get(client.ObjectKey{Namespace: h.Agent.Namespace, Name: name}); m != nil {
			machines = append(machines, m)
		}
	}
	for _, mark := range host.Marks(&h.Inventory) {
		marked := c.machines.Find(h.Agent.Namespace + "/" + mark)
		// A whole fleet may share a placeholder, by which agentOf would link none of it.
		if len(marked) > 1 {
			marked = slices.DeleteFunc(marked, func(m *machine) bool { return m.Spec.BootMACAddress == "" })
		}
		machines = append(machines, marked...)
	}
	return machines
}

// agentOf returns the machine's Agent, or nil. Its object is shared, and must not be changed.
func (c *Controller) agentOf(m *machine) (*hoststore.Host, error) {
	if !enrols(m) {
		return nil, nil
	}
	var candidates []*v1beta1.Agent
	for _, mark := range rack.MarksOf(m) {
		agents := rack.WithoutCopies(slices.DeleteFunc(c.Hosts.WithMark(mark), func(a *v1beta1.Agent) bool { return a.Namespace != m.Namespace }))
		// A placeholder that several machines report says nothing about any of them.
		if m.Spec.BootMACAddress != "" || len(agents) == 1 && len(c.machines.Find(m.Namespace+"/"+mark)) <= 1 {
			candidates = append(candidates, agents...)
		}
	}
	if m.Spec.BootMACAddress == "" {
		// The image may have booted another machine, before the address was corrected.
		booted := c.Hosts.OfHostImage(client.ObjectKeyFromObject(m))
		candidates = append(candidates, slices.DeleteFunc(booted, func(a *v1beta1.Agent) bool { return c.isAnother(m, a) })...)
	}
	candidates = slices.DeleteFunc(candidates, func(a *v1beta1.Agent) bool {
		owner := a.Labels[v1beta1.BareMetalHostLabel]
		return owner != "" && owner != m.Name && c.machines.Get(client.ObjectKey{Namespace: m.Namespace, Name: owner}) != nil
	})
	candidates = rack.WithoutCopies(candidates)
	if len(candidates) == 0 {
		return nil, nil
	}
	// A newcomer with the same MAC must not push out an install that is in force.
	for _, agent := range candidates {
		if h, err := hoststore.Read(agent); err != nil || h.Record.Committed() {
			return h, err
		}
	}
	return hoststore.Read(slices.MaxFunc(candidates, func(a, b *v1beta1.Agent) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	}))
}

// isAnother reports an Agent that has none of the marks that the machine is known by.
// An installed one never counts: the new address may be the mistake, and its machine would get the binding.
func (c *Controller) isAnother(m *machine, agent *v1beta1.Agent) bool {
	marks := rack.MarksOf(m)
	return len(marks) > 0 && !hoststore.MayBeInstalled(agent) && !slices.ContainsFunc(marks, func(mark string) bool {
		return slices.ContainsFunc(c.Hosts.WithMark(mark), func(marked *v1beta1.Agent) bool { return marked.UID == agent.UID })
	})
}

// isInDoubt reports a link that rests only on what a BMC at another address said, or on an image of the same name.
func (c *Controller) isInDoubt(m *machine, h *hoststore.Host) bool {
	if m.Spec.BootMACAddress != "" || m.Spec.BMC.Address == "" || c.metal3Owns(m) {
		return false
	}
	record, _ := rack.RecordOf(m) // An unreadable one has no identity.
	stated := rack.IdentityMarks(bmc.Identity{Serials: []string{m.Annotations[v1alpha1.SerialAnnotation]}})
	return record.IdentityOf != m.Spec.BMC.Address && (len(stated) == 0 || !slices.Contains(host.Marks(&h.Inventory), stated[0]))
}

// unlinkOthers takes the machine's name off Agents that are not its own, since commands find a host's BMC by that label.
func (c *Controller) unlinkOthers(ctx context.Context, m *machine, own *hoststore.Host) (err error) {
	for _, agent := range c.Hosts.OfMachine(client.ObjectKeyFromObject(m)) {
		if enrols(m) && (own != nil && own.Agent.UID != agent.UID || own == nil && c.isAnother(m, agent)) {
			unlinked := agent.DeepCopy()
			delete(unlinked.Labels, v1beta1.BareMetalHostLabel)
			// The approval was meant for another machine.
			unlinked.Spec.Approved = agent.Spec.Approved && hoststore.MayBeInstalled(agent)
			err = errors.Join(err, client.IgnoreNotFound(c.client.Patch(ctx, unlinked, kube.LockedPatch(agent))))
		}
	}
	return err
}

package baremetalhost

import (
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/bmc"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/rack"
)

// heldByAnother reports a machine that another object has. Switching it would stop a host that is in use.
func (c *Controller) heldByAnother(m *machine, record rack.Record, own *hoststore.Host) error {
	var mark string
	current := record.IdentityOf == m.Spec.BMC.Address
	// What an earlier address said must not keep a corrected one from being read.
	switch {
	case own == nil && current:
		mark = c.markInUse(m, record, record.Identity)
	case own == nil:
		mark = c.markInUse(m, record, bmc.Identity{})
	case current || m.Spec.BootMACAddress != "":
		mark = c.markUsedSince(m, own)
	}
	held := func(mark, remedy string) error {
		return kube.Waiting(time.Minute, "this machine (%s) is in use under another BareMetalHost or namespace, so it is left alone; %s", mark, remedy)
	}
	isWriting := func(a *v1beta1.Agent) bool { return !isOwnAndIdle(a, m) }
	if mark != "" && own == nil && slices.ContainsFunc(c.Hosts.OfMachine(client.ObjectKeyFromObject(m)), isWriting) {
		return kube.Waiting(time.Minute, "its Agent may be writing a disk, and no longer matches spec.bootMACAddress or the BMC, so the machine is left alone; undo that change, or wait")
	}
	if mark != "" {
		return held(mark, "delete this object, or first that one and its Agent")
	}
	if !current {
		return nil
	}
	if mark := c.markOfNeighbour(m, record.Identity); mark != "" {
		return held(mark, "correct spec.bmc.address, or if it is right, put its serial number in the annotation "+v1alpha1.SerialAnnotation)
	}
	if own != nil {
		return nil
	}
	if twin := c.twinOf(m, record); twin != nil {
		return held("at "+m.Spec.BMC.Address, "correct spec.bmc.address, or delete this object or "+nameFor(m, twin))
	}
	return nil
}

func (c *Controller) markInUse(m *machine, record rack.Record, identity bmc.Identity) string {
	// A host that is known to be installed is never reset into discovery, so its own Agent need not hold it.
	holds := func(a *v1beta1.Agent) bool {
		return c.isInUse(a, m) && (record.Installed == "" || !isOwnAndIdle(a, m))
	}
	bootMAC := strings.ToLower(m.Spec.BootMACAddress)
	marks := append(slices.Clone(identity.MACs), bootMAC)
	if len(identity.MACs) == 0 && bootMAC == "" {
		identity.Serials = append(slices.Clone(identity.Serials), m.Annotations[v1alpha1.SerialAnnotation])
		marks = rack.IdentityMarks(identity)
	}
	for _, mark := range marks {
		agents := rack.WithoutCopies(c.Hosts.WithMark(mark))
		if (mark == bootMAC || !isPlaceholder(agents)) && slices.ContainsFunc(agents, holds) {
			return mark
		}
	}
	return ""
}

// isOwnAndIdle knows a host's Agent after a change of card, when that lacks the boot MAC. Only the guard would then wait for its write.
func isOwnAndIdle(agent *v1beta1.Agent, m *machine) bool {
	record, unreadable := hoststore.RecordOf(agent)
	return agent.Namespace == m.Namespace && agent.Labels[v1beta1.BareMetalHostLabel] == m.Name && unreadable == nil && !record.NeedsItsBoot()
}

// isPlaceholder reports whether the Agents that share a mark are several machines.
func isPlaceholder(agents []*v1beta1.Agent) bool {
	return slices.ContainsFunc(agents, func(a *v1beta1.Agent) bool { return !sameMachine(a, agents[0]) })
}

// sameMachine goes by the cards too, since a board that shares its ID may have another name in another namespace.
func sameMachine(a, b *v1beta1.Agent) bool {
	if a.Name == b.Name || a.Namespace == b.Namespace {
		return a.Name == b.Name
	}
	first, _ := hoststore.Read(a) // An unreadable record leaves the inventory.
	second, _ := hoststore.Read(b)
	macs := host.MACs(&first.Inventory)
	return len(macs) > 0 && slices.Equal(macs, host.MACs(&second.Inventory))
}

// markOfNeighbour finds the right boot MAC beside the address of another machine's BMC, where that lists no cards.
// It takes both a UUID and a serial number, since a batch of boards may share either.
func (c *Controller) markOfNeighbour(m *machine, identity bmc.Identity) string {
	uuids, serials := rack.IdentityMarks(bmc.Identity{UUID: identity.UUID}), rack.IdentityMarks(bmc.Identity{Serials: identity.Serials})
	if m.Spec.BootMACAddress == "" || len(identity.MACs) > 0 || len(uuids) == 0 || m.Annotations[v1alpha1.SerialAnnotation] != "" {
		return ""
	}
	agents := rack.WithoutCopies(c.Hosts.WithMark(uuids[0]))
	if isPlaceholder(agents) {
		return ""
	}
	for _, agent := range agents {
		theirs, _ := hoststore.Read(agent) // An unreadable one counts as in use.
		marks := host.Marks(&theirs.Inventory)
		i := slices.IndexFunc(serials, func(serial string) bool { return slices.Contains(marks, serial) })
		if i >= 0 && !isOwnAndIdle(agent, m) && !slices.Contains(marks, strings.ToLower(m.Spec.BootMACAddress)) && c.isInUse(agent, m) {
			return serials[i]
		}
	}
	return ""
}

func (c *Controller) isInUse(agent *v1beta1.Agent, wantedBy *machine) bool {
	theirs, unreadable := hoststore.RecordOf(agent)
	owner := c.machines.Get(client.ObjectKey{Namespace: agent.Namespace, Name: agent.Labels[v1beta1.BareMetalHostLabel]})
	return unreadable != nil || theirs.Committed() || theirs.Busy() || theirs.AwaitsDiscovery || owner != nil && owner.UID != wantedBy.UID
}

// markUsedSince finds an Agent that was left behind: its machine has since been put to use in another namespace.
func (c *Controller) markUsedSince(m *machine, own *hoststore.Host) string {
	macs := host.MACs(&own.Inventory)
	if len(macs) == 0 {
		return ""
	}
	for _, agent := range rack.WithoutCopies(c.Hosts.WithMAC(macs[0])) {
		if agent.Namespace == own.Agent.Namespace || !sameMachine(agent, own.Agent) {
			continue
		}
		theirs, unreadable := hoststore.RecordOf(agent)
		used := unreadable != nil || c.isInUse(agent, m) && !theirs.Boot.Began.Before(own.Record.Boot.Began)
		// Only a later write ends an install, and no mere boot. An adopted one has no time of its own.
		if own.Record.Committed() {
			written := own.Record.Attempt.ClaimedAt
			used = unreadable == nil && theirs.Committed() && !written.IsZero() && theirs.Attempt.ClaimedAt.After(written)
		}
		if used {
			return macs[0]
		}
	}
	return ""
}

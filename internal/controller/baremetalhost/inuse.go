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
	// What an earlier address said must not keep a corrected one from being read.
	switch current := record.IdentityOf == m.Spec.BMC.Address; {
	case own == nil && current:
		mark = c.markInUse(m, record.Identity)
	case own == nil:
		mark = c.markInUse(m, bmc.Identity{})
	case !own.Record.Committed() && (current || m.Spec.BootMACAddress != ""):
		mark = c.markUsedSince(m, own)
	}
	if mark == "" {
		return nil
	}
	return kube.Waiting(time.Minute, "this machine (%s) is in use under another BareMetalHost or namespace, so it is left alone; delete this object, or first that one and its Agent", mark)
}

func (c *Controller) markInUse(m *machine, identity bmc.Identity) string {
	bootMAC := strings.ToLower(m.Spec.BootMACAddress)
	marks := append(slices.Clone(identity.MACs), bootMAC)
	if len(identity.MACs) == 0 && bootMAC == "" {
		identity.Serials = append(slices.Clone(identity.Serials), m.Annotations[v1alpha1.SerialAnnotation])
		marks = rack.IdentityMarks(identity)
	}
	for _, mark := range marks {
		agents := rack.WithoutCopies(c.Hosts.WithMark(mark))
		// A machine has one name in every namespace. A mark that several machines report is a placeholder.
		shared := slices.ContainsFunc(agents, func(a *v1beta1.Agent) bool { return a.Name != agents[0].Name })
		if (!shared || mark == bootMAC) && slices.ContainsFunc(agents, func(a *v1beta1.Agent) bool { return c.isInUse(a, m) }) {
			return mark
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
		if agent.Name != own.Agent.Name || agent.Namespace == own.Agent.Namespace {
			continue
		}
		if theirs, unreadable := hoststore.RecordOf(agent); unreadable != nil || c.isInUse(agent, m) && !theirs.Boot.Began.Before(own.Record.Boot.Began) {
			return macs[0]
		}
	}
	return ""
}

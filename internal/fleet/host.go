// Package fleet is what the command line and the web page share: one view of a
// host, why it is stuck, and the plans of the actions on it. It works through
// the client that it is given, and so with that user's rights.
package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/rack"
	"github.com/rackwake/rackwake/internal/site"
	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/internal/wire"
)

// StateExpected is for a BareMetalHost that has no Agent.
const StateExpected = "expected"

// Host is an Agent, a BareMetalHost, or both.
type Host struct {
	Agent     *v1beta1.Agent
	Machine   *metal3.BareMetalHost
	Record    host.Record
	Inventory wire.Inventory

	// unreadable is set for a damaged or newer record.
	unreadable error
	// machineHidden is set if the Agent names a BareMetalHost that the user may not read.
	machineHidden bool
}

// HostOf takes either part, or both.
func HostOf(agent *v1beta1.Agent, machine *metal3.BareMetalHost) *Host {
	h := &Host{Agent: agent, Machine: machine}
	if agent != nil {
		stored, err := hoststore.Read(agent)
		if h.Record, h.Inventory = stored.Record, stored.Inventory; !errors.Is(err, hoststore.ErrNoRecord) {
			h.unreadable = err
		}
	}
	return h
}

// Pair calls a function for each Agent with its BareMetalHost, if it has one, and for each BareMetalHost that is left.
func Pair(agents []*v1beta1.Agent, machines []*metal3.BareMetalHost, each func(*v1beta1.Agent, *metal3.BareMetalHost)) {
	unpaired := map[client.ObjectKey]*metal3.BareMetalHost{}
	for _, machine := range machines {
		unpaired[client.ObjectKeyFromObject(machine)] = machine
	}
	for _, agent := range agents {
		key := client.ObjectKey{Namespace: agent.Namespace, Name: agent.Labels[v1beta1.BareMetalHostLabel]}
		each(agent, unpaired[key])
		delete(unpaired, key)
	}
	for _, machine := range unpaired {
		each(nil, machine)
	}
}

func pointers[T any](items []T) []*T {
	out := make([]*T, len(items))
	for i := range items {
		out[i] = &items[i]
	}
	return out
}

// List returns hosts by namespace and name. An empty namespace is all of them.
func List(ctx context.Context, c client.Reader, namespace string, selector labels.Selector) ([]*Host, error) {
	var (
		agents   v1beta1.AgentList
		machines metal3.BareMetalHostList
		hosts    []*Host
	)
	if err := c.List(ctx, &agents, client.InNamespace(namespace)); err != nil {
		return nil, err
	}
	// Someone who may see only Agents still sees those.
	err := c.List(ctx, &machines, client.InNamespace(namespace))
	if err != nil && !apierrors.IsForbidden(err) && !meta.IsNoMatchError(err) {
		return nil, err
	}
	Pair(pointers(agents.Items), pointers(machines.Items), func(agent *v1beta1.Agent, machine *metal3.BareMetalHost) {
		if h := HostOf(agent, machine); selector.Matches(h.labels()) {
			h.machineHidden = apierrors.IsForbidden(err) && agent.Labels[v1beta1.BareMetalHostLabel] != ""
			hosts = append(hosts, h)
		}
	})
	slices.SortFunc(hosts, func(a, b *Host) int {
		return cmp.Or(cmp.Compare(a.Object().GetNamespace(), b.Object().GetNamespace()), cmp.Compare(a.Name(), b.Name()), cmp.Compare(a.Object().GetName(), b.Object().GetName()))
	})
	return hosts, nil
}

// Object returns the Agent if there is one, else the BareMetalHost.
func (h *Host) Object() client.Object {
	if h.Agent != nil {
		return h.Agent
	}
	return h.Machine
}

// labels include the BareMetalHost's, so that a host does not leave a selection by appearing. The Agent's win.
func (h *Host) labels() labels.Set {
	if h.Machine == nil {
		return h.Agent.Labels
	}
	return labels.Merge(h.Machine.Labels, h.Object().GetLabels())
}

// RunsASystem reports whether the host may be running an installed system, or is being installed.
func (h *Host) RunsASystem() bool {
	if runs := h.Record.Committed() || h.Record.AwaitsDiscovery || h.unreadable != nil; runs || h.Machine == nil {
		return runs
	}
	record, unreadable := rack.RecordOf(h.Machine)
	return h.onlyPowered() || h.Agent == nil && (record.Installed != "" || unreadable != nil)
}

// Name is what people call the host.
func (h *Host) Name() string {
	if h.Agent != nil {
		if name := host.NodeName(h.Agent, h.Record, &h.Inventory); name != "" && !strings.HasPrefix(name, "localhost") {
			return name
		}
	}
	if h.Machine != nil {
		return h.Machine.Name
	}
	return h.ID()
}

// ID is safe in a command, and finds the host. It is never shortened, since one maker's UUIDs often begin alike.
func (h *Host) ID() string { return h.Object().GetName() }

func (h *Host) marks() []string {
	marks := host.Marks(&h.Inventory)
	if h.Machine != nil {
		marks = append(marks, rack.MarksOf(h.Machine)...)
	}
	return marks
}

// Find returns the one host with this name, serial number, MAC or NAMESPACE/ID, else with an ID that begins so.
func Find(hosts []*Host, text string) (*Host, error) {
	mac, isMAC := site.ParseMAC(text)
	var exact, begun []*Host
	for _, h := range hosts {
		names := []string{h.Name(), h.ID(), h.Object().GetNamespace() + "/" + h.ID(), h.Inventory.SystemVendor.SerialNumber}
		if h.Machine != nil {
			names = append(names, h.Machine.Name)
		}
		marks := h.marks()
		if slices.ContainsFunc(names, func(name string) bool { return name != "" && strings.EqualFold(name, text) }) ||
			isMAC && slices.Contains(marks, mac) || slices.Contains(marks, "serial:"+strings.ToLower(text)) {
			exact = append(exact, h)
		} else if h.Agent != nil && len(text) >= 4 && strings.HasPrefix(h.Agent.Name, strings.ToLower(text)) {
			begun = append(begun, h)
		}
	}
	if len(exact) == 0 {
		exact = begun
	}
	switch len(exact) {
	case 0:
		return nil, NotFound(text)
	case 1:
		return exact[0], nil
	}
	list := ""
	for _, h := range exact[:min(len(exact), 20)] {
		list += fmt.Sprintf("\n  %s/%s  %s  %s", h.Object().GetNamespace(), h.Object().GetName(), usertext.Printable(h.Name(), 64), h.Row().Serial)
	}
	return nil, fmt.Errorf("%q matches %d hosts; name one by its ID:%s", text, len(exact), list)
}

// NotFound is the error for text that names no host.
type NotFound string

func (n NotFound) Error() string {
	return fmt.Sprintf(`no host has the name, serial number, MAC or ID %q; "rackwake hosts -A" lists them`, string(n))
}

// Title names a host for a person.
func (h *Host) Title() string {
	if name := usertext.Printable(h.Name(), 64); name != h.ID() {
		return name + " (" + h.ID() + ")"
	}
	return h.ID()
}

// Get reads one host by the name of its Agent, else of its BareMetalHost.
func Get(ctx context.Context, c client.Reader, key client.ObjectKey) (*Host, error) {
	agent, machine := &v1beta1.Agent{}, &metal3.BareMetalHost{}
	absent := c.Get(ctx, key, agent)
	if absent == nil {
		key.Name = agent.Labels[v1beta1.BareMetalHostLabel]
	} else if agent = nil; !apierrors.IsNotFound(absent) {
		return nil, absent
	}
	if key.Name == "" {
		return HostOf(agent, nil), nil
	}
	switch err := c.Get(ctx, key, machine); {
	case err == nil && agent == nil:
		agent, err = agentOf(ctx, c, machine)
		return HostOf(agent, machine), err
	case err == nil:
		return HostOf(agent, machine), nil
	case !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) && !meta.IsNoMatchError(err):
		return nil, err
	case agent == nil:
		return nil, absent
	default:
		h := HostOf(agent, nil)
		h.machineHidden = apierrors.IsForbidden(err)
		return h, nil
	}
}

// agentOf returns nil for a machine that has not appeared, and to a user who may not list Agents.
func agentOf(ctx context.Context, c client.Reader, machine *metal3.BareMetalHost) (*v1beta1.Agent, error) {
	// No Agent can have a label of such a name.
	if len(validation.IsValidLabelValue(machine.Name)) > 0 {
		return nil, nil
	}
	var agents v1beta1.AgentList
	err := c.List(ctx, &agents, client.InNamespace(machine.Namespace), client.MatchingLabels{v1beta1.BareMetalHostLabel: machine.Name})
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	if len(agents.Items) == 0 {
		return nil, nil
	}
	return &agents.Items[0], nil
}

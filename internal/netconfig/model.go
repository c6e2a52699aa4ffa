// Package netconfig is one model of a host's static network. It is read from
// nmstate, and written for the built-in image, NetworkManager and cloud-init.
// It takes only what all three can do, so a host's network survives its install.
package netconfig

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/rackwake/rackwake/internal/wire"
)

// Host is one host's network. Its JSON form is in images, so fields are only ever added.
type Host struct {
	// Source names the object that this came from, for CheckFleet's messages. The caller sets it.
	Source string `json:"-"`
	// Warnings name what was accepted and is probably not what was meant.
	Warnings []string `json:"-"`

	// NICs identify the host: it is meant if it has any of them. With none, any host is.
	NICs []NIC `json:"nics,omitempty"`
	// Interfaces include the ports and parents that the document only mentions.
	Interfaces []Interface `json:"interfaces,omitempty"`
	Routes     []Route     `json:"routes,omitempty"`
	DNS        DNS         `json:"dns,omitzero"`
}

// NIC gives a name to the card that has a permanent MAC address.
type NIC struct {
	Name string `json:"name"`
	MAC  string `json:"mac"`
}

// Type is a kind of interface, in NetworkManager's spelling.
type Type string

// The kinds of interface.
const (
	Ethernet Type = "ethernet"
	Bond     Type = "bond"
	VLAN     Type = "vlan"
	Bridge   Type = "bridge"
)

// Interface is a card, or a device that is built on cards.
type Interface struct {
	// Name is the device's real name, unless MAC is set.
	Name string `json:"name"`
	Type Type   `json:"type"`
	// MAC selects the card. SetMAC is an address to give to the device.
	MAC    string `json:"mac,omitempty"`
	SetMAC string `json:"setMAC,omitempty"`
	Down   bool   `json:"down,omitempty"`
	MTU    int    `json:"mtu,omitempty"`
	// Controller is the bond or bridge of which this is a port.
	Controller string `json:"controller,omitempty"`
	// Parent and VLANID are a VLAN's.
	Parent string `json:"parent,omitempty"`
	VLANID int    `json:"vlanID,omitempty"`
	// Options are a bond's or a bridge's, and PortOptions a bridge port's, under NetworkManager's names.
	Options     map[string]string `json:"options,omitempty"`
	PortOptions map[string]string `json:"portOptions,omitempty"`
	IPv4        IP                `json:"ipv4,omitzero"`
	IPv6        IP                `json:"ipv6,omitzero"`
}

// IP is an interface's settings for one address family.
type IP struct {
	Enabled bool `json:"enabled,omitempty"`
	DHCP    bool `json:"dhcp,omitempty"`
	// Autoconf takes addresses and routes from IPv6 routers.
	Autoconf  bool           `json:"autoconf,omitempty"`
	Addresses []netip.Prefix `json:"addresses,omitempty"`
	// These decline parts of what the network offers.
	IgnoreDNS     bool `json:"ignoreDNS,omitempty"`
	IgnoreGateway bool `json:"ignoreGateway,omitempty"`
	IgnoreRoutes  bool `json:"ignoreRoutes,omitempty"`
	// Metric is for offered routes. Zero means the system's choice.
	Metric int `json:"metric,omitempty"`
}

// MainTable is the routing table that needs no rule.
const MainTable = 254

// Route is a static route.
type Route struct {
	Destination netip.Prefix `json:"to"`
	Gateway     netip.Addr   `json:"via,omitzero"`
	Interface   string       `json:"dev"`
	Metric      int          `json:"metric,omitempty"`
	Table       int          `json:"table"`
	// OnLink means that the gateway is a neighbour although no subnet of the interface holds it.
	OnLink bool `json:"onLink,omitempty"`
}

// DNS is the resolver's settings.
type DNS struct {
	Servers []netip.Addr `json:"servers,omitempty"`
	Search  []string     `json:"search,omitempty"`
}

// FieldError is a mistake in a document.
type FieldError struct{ Field, Problem string }

func (e *FieldError) Error() string { return fmt.Sprintf("%s: %s", e.Field, e.Problem) }

// Interface returns the interface of that name, or nil.
func (h *Host) Interface(name string) *Interface {
	at := slices.IndexFunc(h.Interfaces, func(i Interface) bool { return i.Name == name })
	if at < 0 {
		return nil
	}
	return &h.Interfaces[at]
}

// Active returns the interfaces that come up, each after its controller and its parent.
func (h *Host) Active() []Interface {
	var active []Interface
	placed := map[string]bool{"": true}
	for progress := true; progress; {
		progress = false
		for _, i := range h.Interfaces {
			if !i.Down && !placed[i.Name] && placed[i.Controller] && placed[i.Parent] {
				active, placed[i.Name], progress = append(active, i), true, true
			}
		}
	}
	return active
}

func (i *Interface) family(v6 bool) *IP {
	if v6 {
		return &i.IPv6
	}
	return &i.IPv4
}

// KeepMACs gives a bond or bridge the address that it has among cards, the host's inventory, if a lease depends on that.
// Left alone, systemd-networkd would make one up.
func (h *Host) KeepMACs(cards []wire.Interface) {
	for _, leased := range h.Active() {
		device := h.Interface(leased.Name)
		for device.Type == VLAN && device.SetMAC == "" {
			device = h.Interface(device.Parent)
		}
		if !leased.IPv4.DHCP && !leased.IPv6.DHCP || device.SetMAC != "" || device.Type == Ethernet || device.Options["fail_over_mac"] == "active" {
			continue
		}
		for _, card := range cards {
			if card.Name == device.Name && card.Kind == string(device.Type) {
				device.SetMAC, _ = CanonicalMAC(card.MACAddress) // What is no MAC sets none.
			}
		}
	}
}

package netconfig

import (
	"cmp"
	"encoding/json"
	"net/netip"
	"strconv"
	"strings"

	"github.com/rackwake/rackwake/internal/wire"
)

// netplan is cloud-init's network configuration, version 2.
type netplan struct {
	Version   int                      `json:"version"`
	Ethernets map[string]netplanDevice `json:"ethernets,omitempty"`
	Bonds     map[string]netplanDevice `json:"bonds,omitempty"`
	Bridges   map[string]netplanDevice `json:"bridges,omitempty"`
	VLANs     map[string]netplanDevice `json:"vlans,omitempty"`
}

type netplanDevice struct {
	Match      netplanMatch               `json:"match,omitzero"`
	MAC        string                     `json:"macaddress,omitempty"`
	MTU        int                        `json:"mtu,omitempty"`
	Ports      []string                   `json:"interfaces,omitempty"`
	Parameters map[string]json.RawMessage `json:"parameters,omitempty"`
	VLANID     int                        `json:"id,omitempty"`
	Parent     string                     `json:"link,omitempty"`
	// Optional keeps the boot from waiting for a device that has no address.
	Optional bool `json:"optional,omitempty"`

	DHCP4          bool           `json:"dhcp4"`
	DHCP6          bool           `json:"dhcp6"`
	AcceptRA       bool           `json:"accept-ra"`
	DHCPIdentifier string         `json:"dhcp-identifier,omitempty"`
	DHCP4Overrides dhcpOverrides  `json:"dhcp4-overrides,omitzero"`
	DHCP6Overrides dhcpOverrides  `json:"dhcp6-overrides,omitzero"`
	LinkLocal      []string       `json:"link-local"`
	Addresses      []netip.Prefix `json:"addresses,omitempty"`
	Routes         []netplanRoute `json:"routes,omitempty"`
	Nameservers    nameservers    `json:"nameservers,omitzero"`
}

type netplanMatch struct {
	MAC string `json:"macaddress"`
}

type dhcpOverrides struct {
	UseDNS    *bool `json:"use-dns,omitempty"`
	UseRoutes *bool `json:"use-routes,omitempty"`
	Metric    int   `json:"route-metric,omitempty"`
}

type netplanRoute struct {
	To     netip.Prefix `json:"to"`
	Via    netip.Addr   `json:"via,omitzero"`
	Scope  string       `json:"scope,omitempty"`
	OnLink bool         `json:"on-link,omitempty"`
	Metric int          `json:"metric,omitempty"`
	Table  int          `json:"table,omitempty"`
}

type nameservers struct {
	Addresses []netip.Addr `json:"addresses,omitempty"`
	Search    []string     `json:"search,omitempty"`
}

// CloudInit returns the file network-config of a CIDATA volume. It is JSON,
// which is YAML in which no MAC can be taken for a number.
func (h *Host) CloudInit() wire.File {
	plan := netplan{
		Version: 2, Ethernets: map[string]netplanDevice{}, Bonds: map[string]netplanDevice{},
		Bridges: map[string]netplanDevice{}, VLANs: map[string]netplanDevice{},
	}
	sections := map[Type]map[string]netplanDevice{Ethernet: plan.Ethernets, Bond: plan.Bonds, Bridge: plan.Bridges, VLAN: plan.VLANs}
	active := h.Active()
	for _, i := range active {
		device := netplanDevice{Match: netplanMatch{i.MAC}, MAC: i.SetMAC, MTU: i.MTU, VLANID: i.VLANID, Parent: i.Parent}
		var ports []Interface
		for _, other := range active {
			if other.Controller == i.Name {
				ports, device.Ports = append(ports, other), append(device.Ports, other.Name)
			}
		}
		device.Parameters = netplanParameters(i, ports)
		h.addIP(&device, i)
		sections[i.Type][i.Name] = device
	}
	return wire.File{Name: "network-config", Content: append(rawJSON(plan), '\n')}
}

func rawJSON[T any](value T) json.RawMessage {
	encoded, _ := json.MarshalIndent(value, "", "  ") // Plain data always encodes.
	return encoded
}

func netplanParameters(i Interface, ports []Interface) map[string]json.RawMessage {
	parameters := map[string]json.RawMessage{}
	for name, text := range i.Options {
		key := cmp.Or(bondOptions[name].netplan, name)
		_, notNumber := strconv.Atoi(text)
		switch {
		case name == "arp_ip_target":
			parameters[key] = rawJSON(strings.Split(text, ","))
		case name == "all_slaves_active" || name == "stp":
			parameters[key] = rawJSON(text == "1" || text == "true")
		case name == "primary":
			for _, port := range ports {
				if port.Name == text {
					parameters[key] = rawJSON(text)
				}
			}
		case notNumber != nil:
			parameters[key] = rawJSON(text)
		default:
			parameters[key] = json.RawMessage(text)
		}
	}
	for name, key := range map[string]string{"path-cost": "path-cost", "priority": "port-priority"} {
		byPort := map[string]json.Number{}
		for _, port := range ports {
			if text := port.PortOptions[name]; text != "" {
				byPort[port.Name] = json.Number(text)
			}
		}
		if len(byPort) > 0 {
			parameters[key] = rawJSON(byPort)
		}
	}
	return parameters
}

func (h *Host) addIP(device *netplanDevice, i Interface) {
	device.DHCP4, device.DHCP6, device.AcceptRA = i.IPv4.DHCP, i.IPv6.DHCP, i.IPv6.Autoconf
	device.Optional = !i.IPv4.Enabled && !i.IPv6.Enabled
	device.Addresses = append(append(device.Addresses, i.IPv4.Addresses...), i.IPv6.Addresses...)
	device.LinkLocal = []string{}
	if i.IPv6.Enabled {
		device.LinkLocal = []string{"ipv6"}
	}
	// networkd wants the same overrides for both families, and has one switch for all offered routes.
	overrides := dhcpOverrides{Metric: cmp.Or(i.IPv4.Metric, i.IPv6.Metric)}
	if i.IPv4.IgnoreDNS || i.IPv6.IgnoreDNS {
		overrides.UseDNS = new(false)
	}
	if i.IPv4.IgnoreGateway || i.IPv4.IgnoreRoutes {
		overrides.UseRoutes = new(false)
	}
	if device.DHCP4 {
		device.DHCPIdentifier, device.DHCP4Overrides = "mac", overrides
	}
	if device.DHCP6 {
		device.DHCP6Overrides = overrides
	}
	for _, r := range h.Routes {
		if r.Interface != i.Name {
			continue
		}
		route := netplanRoute{To: r.Destination, Via: r.Gateway, OnLink: r.OnLink, Metric: r.Metric, Scope: when(!r.Gateway.IsValid(), "link")}
		if r.Table != MainTable {
			route.Table = r.Table
		}
		device.Routes = append(device.Routes, route)
	}
	for _, server := range h.DNS.Servers {
		if h.serverInterface(server) == i.Name {
			device.Nameservers.Addresses = append(device.Nameservers.Addresses, server)
		}
	}
	if len(h.DNS.Search) > 0 && h.dnsInterface(h.searchIsIPv6()) == i.Name {
		device.Nameservers.Search = h.DNS.Search
	}
}

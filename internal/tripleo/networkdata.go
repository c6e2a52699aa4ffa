package tripleo

import (
	"cmp"
	"slices"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/overcloud"
)

type networkEntry struct {
	Name      string                 `json:"name"`
	NameLower string                 `json:"name_lower"`
	VIP       bool                   `json:"vip"`
	MTU       int                    `json:"mtu"`
	IPv6      *bool                  `json:"ipv6,omitempty"`
	Subnets   map[string]subnetEntry `json:"subnets"`
	// On 16.2, the base subnet is repeated here.
	subnetEntry
}

type subnetEntry struct {
	VLAN     int           `json:"vlan,omitempty"`
	Prefix4  string        `json:"ip_subnet,omitempty"`
	Pools4   []pool        `json:"allocation_pools,omitempty"`
	Gateway4 string        `json:"gateway_ip,omitempty"`
	Routes4  []ospv1.Route `json:"routes,omitempty"`
	Prefix6  string        `json:"ipv6_subnet,omitempty"`
	Pools6   []pool        `json:"ipv6_allocation_pools,omitempty"`
	Gateway6 string        `json:"gateway_ipv6,omitempty"`
	Routes6  []ospv1.Route `json:"routes_ipv6,omitempty"`
}

type pool struct {
	Start string `json:"start"`
	End   string `json:"end"`
}

func describeSubnet(subnet *overcloud.Subnet) subnetEntry {
	entry := subnetEntry{VLAN: subnet.VLAN}
	if block := subnet.IPv4; block.CIDR != "" {
		entry.Prefix4, entry.Pools4, entry.Gateway4, entry.Routes4 = block.CIDR, []pool{{block.AllocationStart, block.AllocationEnd}}, block.Gateway, block.Routes
	}
	if block := subnet.IPv6; block.CIDR != "" {
		entry.Prefix6, entry.Pools6, entry.Gateway6, entry.Routes6 = block.CIDR, []pool{{block.AllocationStart, block.AllocationEnd}}, block.Gateway, block.Routes
	}
	return entry
}

func (m *model) networkData() []networkEntry {
	entries := []networkEntry{}
	for _, network := range m.Networks {
		if network == m.ControlPlane {
			continue
		}
		entry := networkEntry{Name: network.Name, NameLower: network.NameLower, VIP: network.VIP, MTU: network.MTU, Subnets: map[string]subnetEntry{}}
		suffix := ""
		if !m.isTrain() {
			suffix = "_subnet"
			entry.IPv6 = new(slices.ContainsFunc(network.Subnets, func(subnet *overcloud.Subnet) bool { return subnet.IPv6.CIDR != "" }))
		}
		for _, subnet := range network.Subnets {
			entry.Subnets[subnet.Name+suffix] = describeSubnet(subnet)
			if m.isTrain() && subnet.Name == network.NameLower {
				if entry.subnetEntry = describeSubnet(subnet); subnet.IPv4.CIDR == "" {
					entry.IPv6 = new(true)
				}
			}
		}
		entries = append(entries, entry)
	}
	slices.SortFunc(entries, func(a, b networkEntry) int { return cmp.Compare(a.NameLower, b.NameLower) })
	return entries
}

package netconfig

import (
	"cmp"
	"net/netip"
	"slices"
)

// serverInterface returns the interface that carries a name server: systemd-resolved
// asks it through that one alone. It is empty when none has the server's family.
func (h *Host) serverInterface(server netip.Addr) string {
	best, longest := "", -1
	offer := func(name string, bits int) {
		if bits > longest {
			best, longest = name, bits
		}
	}
	active := h.Active()
	for _, i := range active {
		ip := i.family(server.Is6())
		for _, subnet := range ip.Addresses {
			if subnet.Contains(server) {
				offer(i.Name, subnet.Bits())
			}
		}
		for _, r := range h.Routes {
			if r.Interface == i.Name && r.Table == MainTable && r.Destination.Contains(server) && (ip.DHCP || len(ip.Addresses) > 0) {
				offer(i.Name, r.Destination.Bits())
			}
		}
	}
	// A lease usually brings a default route.
	for _, i := range active {
		if ip := i.family(server.Is6()); ip.DHCP && !ip.IgnoreGateway && !ip.IgnoreRoutes {
			offer(i.Name, 0)
		}
	}
	return cmp.Or(best, h.firstWithFamily(server.Is6()))
}

// dnsInterface returns the interface of a family's first name server, or any that could carry one.
func (h *Host) dnsInterface(v6 bool) string {
	if at := slices.IndexFunc(h.DNS.Servers, func(server netip.Addr) bool { return server.Is6() == v6 }); at >= 0 {
		return h.serverInterface(h.DNS.Servers[at])
	}
	return h.firstWithFamily(v6)
}

// firstWithFamily prefers an interface that gets no name servers from the network.
func (h *Host) firstWithFamily(v6 bool) string {
	active, name := h.Active(), ""
	for _, i := range h.Interfaces {
		ip := i.family(v6)
		if !ip.DHCP && len(ip.Addresses) == 0 || !slices.ContainsFunc(active, func(a Interface) bool { return a.Name == i.Name }) {
			continue
		}
		if !ip.DHCP || ip.IgnoreDNS {
			return i.Name
		} else if name == "" {
			name = i.Name
		}
	}
	return name
}

// searchIsIPv6 tells with which family the search list goes: the first server's, if the host has it.
func (h *Host) searchIsIPv6() bool {
	if len(h.DNS.Servers) > 0 && h.DNS.Servers[0].Is6() && h.dnsInterface(true) != "" {
		return true
	}
	return h.dnsInterface(false) == ""
}

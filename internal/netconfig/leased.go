package netconfig

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/rackwake/rackwake/internal/wire"
)

// FirstMetric puts offered routes behind static ones, and in the order of their interfaces.
const FirstMetric = 100

// Leased returns DHCP on each of a machine's own cards that has an address, or nil if none has.
// A card without one is left out, since the boot would wait for it. Default routes keep their ranks.
func Leased(inventory *wire.Inventory) *Host {
	var h Host
	for _, card := range inventory.Interfaces {
		v4, v6 := slices.ContainsFunc(card.IPv4Addresses, isRoutable), slices.ContainsFunc(card.IPv6Addresses, isRoutable)
		if card.Kind == "" && card.MACAddress != "" && (v4 || v6) {
			h.Interfaces = append(h.Interfaces, Interface{
				Name: card.Name, Type: Ethernet, MAC: card.MACAddress,
				IPv4: IP{Enabled: v4, DHCP: v4, Metric: cmp.Or(defaultMetric(inventory.Routes, card.Name), FirstMetric+len(h.Interfaces))},
				IPv6: IP{Enabled: true, DHCP: v6, Autoconf: true},
			})
		}
	}
	if len(h.Interfaces) == 0 {
		return nil
	}
	return &h
}

// defaultMetric is 0 for a card with no default route, and from an agent that reports no metrics.
func defaultMetric(routes []wire.Route, card string) int {
	for _, route := range routes {
		if route.Interface == card && strings.HasSuffix(route.Destination, "/0") {
			return int(route.Metric)
		}
	}
	return 0
}

func isRoutable(address string) bool {
	prefix, err := netip.ParsePrefix(address)
	return err == nil && prefix.Addr().IsGlobalUnicast()
}

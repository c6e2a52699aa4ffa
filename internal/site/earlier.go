package site

import (
	"net/netip"
	"slices"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/discovery"
)

// Addresses are the static ones that hosts already have, by name.
type Addresses map[string][]netip.Addr

// first is the address that a host keeps. It is not valid if there is none.
func (a Addresses) first(name string) (address netip.Addr) {
	if len(a[name]) > 0 {
		address = a[name][0]
	}
	return address
}

// AddressesOf lets the later of two configs of one name win.
func AddressesOf(configs []v1beta1.NMStateConfig) Addresses {
	addresses := Addresses{}
	for _, config := range configs {
		network, err := discovery.NetworkOf(&config)
		if err != nil {
			continue // No host has what cannot be applied.
		}
		var own []netip.Addr
		for _, each := range network.Interfaces {
			for _, prefix := range slices.Concat(each.IPv4.Addresses, each.IPv6.Addresses) {
				own = append(own, prefix.Addr())
			}
		}
		if len(own) > 0 {
			addresses[config.Name] = own
		}
	}
	return addresses
}

// Cards are those that hosts already use, by name.
type Cards map[string]usedCards

type usedCards struct {
	// macs are in the order of the columns.
	macs []string
	// bmc is set only beside a boot MAC, since a network may have moved to another machine.
	bmc string
}

// CardsOf puts a host's boot MAC first.
func CardsOf(machines []metal3.BareMetalHost, configs []v1beta1.NMStateConfig) Cards {
	cards := Cards{}
	add := func(name, text, bmc string) {
		if mac, ok := ParseMAC(text); ok {
			cards[name] = usedCards{macs: append(cards[name].macs, mac), bmc: bmc}
		}
	}
	for _, machine := range machines {
		add(machine.Name, machine.Spec.BootMACAddress, machine.Spec.BMC.Address)
	}
	for _, config := range configs {
		for _, card := range config.Spec.Interfaces {
			add(config.Name, card.MACAddress, cards[config.Name].bmc)
		}
	}
	return cards
}

// Fill gives a host the MACs that it lacks, from those that its BMC lists. The ones in use
// go first, since the BMC's order follows the links, and a machine that is off may have none.
func (c Cards) Fill(h *Host, listed []string) {
	kept := slices.DeleteFunc(slices.Clone(c[h.Name].macs), func(mac string) bool { return !slices.Contains(listed, mac) })
	for _, mac := range append(kept, listed...) {
		if h.MAC == "" && mac != h.MAC2 {
			h.MAC = mac
		} else if h.MAC2 == "" && mac != h.MAC {
			h.MAC2 = mac
		}
	}
}

// Keep is Fill for a BMC that does not answer. It reports false unless the row still describes the earlier machine.
func (c Cards) Keep(h *Host) bool {
	used := c[h.Name]
	if used.bmc == "" || used.bmc != h.BMC || h.MAC != "" && h.MAC != used.macs[0] {
		return false
	}
	c.Fill(h, used.macs)
	return true
}

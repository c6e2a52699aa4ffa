package host

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/rackwake/rackwake/internal/wire"
)

func checkDefaultRoute(s *subject) (string, string) {
	if !slices.ContainsFunc(s.inventory.Routes, isDefaultRoute) {
		return fail("The host has no default route; have DHCP hand out a router, or add a route to its NMStateConfig.")
	}
	return pass("The host has a default route.")
}

func checkSubnets(s *subject) (string, string) {
	nics := s.inventory.Interfaces
	// Two cards on one link both get its IPv6 prefix unasked, which does no harm to a cluster without IPv6.
	matters := func(subnet netip.Prefix) bool {
		return len(s.networks) == 0 || slices.ContainsFunc(s.networks, func(network string) bool { return strings.Contains(network, ":") == subnet.Addr().Is6() })
	}
	for i := range nics {
		for j := range i {
			for _, a := range prefixes(&nics[j]) {
				if matters(a) && slices.ContainsFunc(prefixes(&nics[i]), a.Overlaps) {
					return fail("The interfaces %s and %s are both in %s, so replies may leave by the wrong one; bond them, or disconnect one.", nics[j].Name, nics[i].Name, a.Masked())
				}
			}
		}
	}
	return pass("No two interfaces share a subnet.")
}

func checkClock(s *subject) (string, string) {
	const maxBehind, maxAhead = 20 * 60, 60 * 60
	seconds, direction := s.boot.SkewSeconds, "ahead of"
	if -maxBehind <= seconds && seconds <= maxAhead {
		return pass("The host's clock is close to the hub's.")
	}
	if seconds < 0 {
		seconds, direction = -seconds, "behind"
	}
	amount := fmt.Sprintf("%d days", seconds/86400)
	if seconds < 2*86400 {
		amount = (time.Duration(seconds) * time.Second).String()
	}
	return fail("The host's clock is %s %s the hub's, so certificates would fail; give it a time source, or set it to UTC in the firmware and reboot the host.", amount, direction)
}

func checkMedium(s *subject) (string, string) {
	if s.inventory.Boot.MediumLost {
		return fail("%s", mediumLostMessage)
	}
	return pass("The host has not lost a boot medium that it needs.")
}

func checkTimeSources(s *subject) (string, string) {
	var names []string
	for _, source := range s.inventory.TimeSources {
		if source.State == wire.TimeSynced {
			return pass("The host takes its time from %s.", source.Name)
		}
		names = append(names, source.Name)
	}
	switch {
	case len(names) > 0:
		return fail("The host has no time from %s, and one source is needed; check that it can reach them on UDP port 123.", strings.Join(names, ", "))
	case s.bound:
		return fail("The host has no time source, and one is advised; name it in the InfraEnv's additionalNTPSources.")
	}
	return checkSkipped, ""
}

// A running cluster may take nodes from any routed network, so these two inform and never block.

func checkMachineNetworks(s *subject) (string, string) {
	if len(s.networks) == 0 {
		return pass("A host that is added to a running system needs no machine network.")
	}
	return pass("The machine networks are %s.", strings.Join(s.networks, ", "))
}

func checkInMachineNetworks(s *subject) (string, string) {
	for _, text := range s.networks {
		network, _ := netip.ParsePrefix(text) // An invalid one overlaps nothing.
		if !slices.ContainsFunc(s.inventory.Interfaces, func(nic wire.Interface) bool { return slices.ContainsFunc(prefixes(&nic), network.Overlaps) }) {
			return pass("The host has no address in %s, which a running cluster allows if there are routes both ways.", text)
		}
	}
	return pass("The host is outside no machine network.")
}

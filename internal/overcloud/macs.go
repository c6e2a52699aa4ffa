package overcloud

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
)

type macEntry struct {
	ospv1.HostMACs
	role string
}

// giveMACs follows the Nets: each node in them has a MAC on each physical network.
func (s *step) giveMACs() {
	if s.layout == nil {
		return
	}
	record := Named(s.MACAddresses, s.layout.Config.Name)
	entries := s.macEntries(record)
	holders := map[string]string{}
	for host, macs := range s.layout.staticMACs {
		for _, mac := range macs {
			holders[mac] = host
		}
	}
	// MACs that are only kept for a removed host give way to the rest.
	for _, deleted := range []bool{false, true} {
		for _, host := range sortedKeys(entries) {
			if entries[host].Deleted != deleted {
				continue
			}
			macs := entries[host].Reservations
			maps.Copy(macs, s.layout.staticMACs[host])
			for _, network := range sortedKeys(macs) {
				switch mac, holder := macs[network], holders[macs[network]]; {
				case holder == "" || holder == host:
					holders[mac] = host
				case deleted:
					delete(macs, network)
				default:
					s.block(failed(ospv1.ReasonAddressConflict, "%s is held by %s, and also reserved for %s; reserve another MAC for one of them", mac, host, holder))
					return
				}
			}
		}
	}
	roles := map[string]ospv1.RoleMACs{}
	for _, host := range sortedKeys(entries) {
		e := entries[host]
		for _, network := range s.layout.physNetworks {
			for try := 0; !e.Deleted && e.Reservations[network.Name] == ""; try++ {
				if mac := s.layout.candidateMAC(network, host, try); holders[mac] == "" {
					e.Reservations[network.Name], holders[mac] = mac, host
				}
			}
		}
		if roles[e.role].Reservations == nil {
			roles[e.role] = ospv1.RoleMACs{Reservations: map[string]ospv1.HostMACs{}}
		}
		roles[e.role].Reservations[host] = e.HostMACs
	}
	record.Spec.RoleReservations = roles
}

// macEntries returns, by host name, every host that is to be in the record, with the MACs that it has.
func (s *step) macEntries(record *ospv1.OpenStackMACAddress) map[string]macEntry {
	entries := map[string]macEntry{}
	for role, held := range record.Spec.RoleReservations {
		for host, macs := range held.Reservations {
			kept := map[string]string{}
			for network, mac := range macs.Reservations {
				if s.layout.hasPhysNetwork(network) {
					kept[network] = strings.ToLower(mac)
				}
			}
			entries[host] = macEntry{ospv1.HostMACs{Reservations: kept, Deleted: true}, role}
		}
	}
	for i := range s.Nets {
		for host, e := range readBook(&s.Nets[i]) {
			if e.Deleted || e.VIP || e.ServiceVIP || !e.predictable {
				continue
			}
			macs := map[string]string{}
			maps.Copy(macs, entries[host].Reservations)
			entries[host] = macEntry{ospv1.HostMACs{Reservations: macs}, e.role}
		}
	}
	maps.DeleteFunc(entries, func(_ string, e macEntry) bool { return e.Deleted && !s.layout.preserves() })
	return entries
}

// candidateMAC is a hash and not random, so that equal manifests render equal files.
// The domain and the prefix tell apart two overclouds that share a physical network.
func (l *Layout) candidateMAC(network ospv1.PhysNetwork, host string, try int) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %s %s %d", l.Domain, l.ControlPlane.Subnets[0].Prefix, network.Name, host, try))
	return fmt.Sprintf("%s:%02x:%02x:%02x", network.MACPrefix, sum[0], sum[1], sum[2])
}

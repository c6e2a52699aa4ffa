package overcloud

import (
	"cmp"
	"fmt"
	"net/netip"
	"strings"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
)

// writeStatus leaves out BaremetalSets, whose state depends on machines.
func (s *step) writeStatus() {
	s.settled = true
	for i := range s.IPSets {
		s.describeIPSet(&s.IPSets[i])
	}
	for i := range s.Nets {
		s.describeNet(&s.Nets[i])
	}
	for i := range s.MACAddresses {
		s.describeMACs(&s.MACAddresses[i])
	}
	for i := range s.NetConfigs {
		s.describeNetConfig(&s.NetConfigs[i])
	}
	for i := range s.VMSets {
		s.describeVMSet(&s.VMSets[i])
	}
	for i := range s.ControlPlanes {
		s.describeControlPlane(&s.ControlPlanes[i])
	}
}

// report records the problem if there is one, else the good state.
func (s *step) report(conditions *ospv1.Conditions, problem *Problem, state, reason, message string) ospv1.Condition {
	current := cmp.Or(problem, &Problem{state, reason, message})
	conditions.Set(current.State, current.Reason, current.Message, s.Now)
	return conditions.Current()
}

// addresses returns address/prefix by host name, then subnet, for the roles that pass a test.
func (o *Objects) addresses(wanted func(role string) bool) map[string]map[string]string {
	hosts := map[string]map[string]string{}
	for _, net := range o.Nets {
		prefix, _ := netip.ParsePrefix(net.Spec.CIDR) // Only a Net that was written by hand can have a bad one.
		for role, held := range net.Spec.RoleReservations {
			for _, reservation := range held.Reservations {
				if reservation.Deleted || !prefix.IsValid() || !wanted(role) {
					continue
				}
				if hosts[reservation.Hostname] == nil {
					hosts[reservation.Hostname] = map[string]string{}
				}
				hosts[reservation.Hostname][net.Spec.NameLower] = fmt.Sprintf("%s/%d", reservation.IP, prefix.Bits())
			}
		}
	}
	return hosts
}

func (o *Objects) reservedHosts(role string) map[string]ospv1.ReservedHost {
	hosts := map[string]ospv1.ReservedHost{}
	for host, addresses := range o.addresses(func(other string) bool { return strings.EqualFold(other, role) }) {
		hosts[host] = ospv1.ReservedHost{Hostname: host, HostRef: ospv1.Unassigned, IPAddresses: addresses}
	}
	return hosts
}

func (s *step) describeIPSet(set *ospv1.OpenStackIPSet) {
	status := &set.Status
	status.Hosts, status.Networks = nil, len(set.Spec.Networks)
	if s.IPSetOf(set.Spec.RoleName) == set {
		status.Hosts = s.reservedHosts(set.Spec.RoleName)
	}
	status.Reserved = len(status.Hosts)
	s.fault(set, s.blocked)
	s.report(&status.Conditions, s.problems[ID(set)], ospv1.StateProvisioned, ospv1.ReasonReserved, "every host has its addresses")
	for _, owner := range s.All() {
		if Owns(owner, set) {
			s.fault(owner, s.problems[ID(set)])
		}
	}
}

func (s *step) describeNet(net *ospv1.OpenStackNet) {
	status := &net.Status
	status.Reservations = map[string]ospv1.HostReservation{}
	for host, e := range readBook(net) {
		status.Reservations[host] = ospv1.HostReservation{IP: e.IP, Deleted: e.Deleted}
	}
	status.ReservedIPCount = len(status.Reservations)
	if s.layout != nil && s.layout.subnets[net.Name] == nil {
		s.fault(net, failed(ospv1.ReasonNetNotFound, "%s does not describe this subnet; add it there, or delete this object", ID(s.layout.Config)))
	}
	status.CurrentState = s.report(&status.Conditions, s.problemOfRecord(net), ospv1.StateConfigured, ospv1.ReasonConfigured, "the subnet is ready for reservations").Type
}

func (s *step) problemOfRecord(record Object) *Problem {
	if users := s.usersOf(record); leaving(record) && len(users) > 0 {
		return waiting(ospv1.ReasonInUse, "it is deleted once these IPSets have no host in it: %s", Few(users))
	}
	return cmp.Or(s.problems[ID(record)], s.blocked)
}

func (s *step) describeMACs(record *ospv1.OpenStackMACAddress) {
	status := &record.Status
	status.MACReservations, status.ReservedMACCount = map[string]ospv1.HostMACs{}, 0
	for _, held := range record.Spec.RoleReservations {
		for host, macs := range held.Reservations {
			status.MACReservations[host] = *macs.DeepCopy()
			status.ReservedMACCount += len(macs.Reservations)
		}
	}
	if s.layout != nil && record.Name != s.layout.Config.Name {
		s.fault(record, waiting(ospv1.ReasonNetConfigNotFound, "it is not in use, since no OpenStackNetConfig has its name"))
	}
	status.CurrentState = s.report(&status.Conditions, s.problemOfRecord(record), ospv1.StateCreated, ospv1.ReasonMACAddressesCreated, "every node has its MACs").Type
}

func (s *step) describeNetConfig(config *ospv1.OpenStackNetConfig) {
	status := &config.Status
	progress := ospv1.NetConfigProgress{PhysNetDesiredCount: max(1, len(config.Spec.OVNBridgeMacMappings.PhysNetworks))}
	for _, network := range config.Spec.Networks {
		for _, subnet := range network.Subnets {
			if progress.NetDesiredCount++; Named(s.Nets, NetName(subnet.Name)) != nil {
				progress.NetReadyCount++
			}
		}
	}
	var macs map[string]ospv1.HostMACs
	if record := Named(s.MACAddresses, config.Name); record != nil {
		macs, progress.PhysNetReadyCount = record.Status.MACReservations, len(record.Spec.PhysNetworks)
	}
	status.Hosts = map[string]ospv1.HostAddresses{}
	for host, addresses := range s.addresses(func(string) bool { return true }) {
		bridges := map[string]string{}
		for network, mac := range macs[host].Reservations {
			bridges[network] = mac
		}
		status.Hosts[host] = ospv1.HostAddresses{IPAddresses: addresses, OVNBridgeMACAddresses: bridges}
	}
	current := s.report(&status.Conditions, cmp.Or(s.blocked, s.problems[ID(config)]), ospv1.StateConfigured, ospv1.ReasonConfigured, "every subnet is ready for reservations")
	progress.State, progress.Reason = current.Type, current.Message
	status.ProvisioningStatus = progress
}

// hostsOf describes the hosts in an owner's IPSets.
func (s *step) hostsOf(owner Object, state string) map[string]ospv1.HostStatus {
	hosts := map[string]ospv1.HostStatus{}
	for i := range s.IPSets {
		if set := &s.IPSets[i]; Owns(owner, set) {
			for name, host := range s.reservedHosts(set.Spec.RoleName) {
				if set.Spec.VIP || set.Spec.ServiceVIP {
					host.HostRef = name
				}
				hosts[name] = ospv1.HostStatus{ReservedHost: host, ProvisioningState: state}
			}
		}
	}
	return hosts
}

func (s *step) describeVMSet(set *ospv1.OpenStackVMSet) {
	status := &set.Status
	status.VMHosts = s.hostsOf(set, ospv1.StateWaiting)
	if set.Spec.VMCount > 0 {
		s.fault(set, waiting(ospv1.ReasonNoVirtualMachines, "the role %s has its addresses, but Rackwake starts no virtual machines; "+
			"set its count to 0 and use an OpenStackBaremetalSet, or set debug.skipWaiting on the generator", set.Spec.RoleName))
	}
	current := s.report(&status.Conditions, s.problems[ID(set)], ospv1.StateEmpty, ospv1.ReasonNoHostsRequested, "no virtual machines are asked for")
	status.ProvisioningStatus = ospv1.Progress{State: current.Type, Reason: current.Message}
}

func (s *step) describeControlPlane(plane *ospv1.OpenStackControlPlane) {
	status := &plane.Status
	status.OSPVersion, _ = Release(plane.Spec.OpenStackRelease) // The condition has the error.
	status.VIPStatus = s.hostsOf(plane, ospv1.StateCreated)
	s.fault(plane, cmp.Or(s.Passwords, s.blocked))
	progress := ospv1.ControlPlaneProgress{DesiredCount: len(plane.Spec.VirtualMachineRoles)}
	var unready *Problem
	for i := range s.VMSets {
		switch set, problem := &s.VMSets[i], s.problems[ID(&s.VMSets[i])]; {
		case !Owns(plane, set):
		case problem == nil:
			progress.ReadyCount++
		case problem.State == ospv1.StateError:
			s.fault(plane, problem)
		default:
			unready = cmp.Or(unready, waiting(ospv1.ReasonVMSetsNotReady, "%s: %v", ID(set), problem))
		}
	}
	current := s.report(&status.Conditions, cmp.Or(s.problems[ID(plane)], unready), ospv1.StateProvisioned, ospv1.ReasonProvisioned, "the virtual addresses and the passwords are ready")
	progress.State, progress.Reason = current.Type, current.Message
	status.ProvisioningStatus = progress
}

package overcloud

import (
	"cmp"
	"slices"
	"strings"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
)

const controllerRole = "Controller"

// usablePlane returns the control plane, unless there is none, or something is wrong with it.
func (s *step) usablePlane() *ospv1.OpenStackControlPlane {
	plane, problem := sole(s.ControlPlanes)
	if plane != nil {
		problem = checkPlane(plane)
	}
	for i := range s.ControlPlanes {
		s.fault(&s.ControlPlanes[i], problem)
	}
	if plane == nil || problem != nil || leaving(plane) {
		return nil
	}
	return plane
}

func checkPlane(plane *ospv1.OpenStackControlPlane) *Problem {
	if _, err := Release(plane.Spec.OpenStackRelease); err != nil {
		return invalid("%v", err)
	}
	seen := map[string]bool{strings.ToLower(ospv1.ControlPlaneRole): true}
	check := func(role string, count int) *Problem {
		if seen[strings.ToLower(role)] {
			return invalid("the role name %.80q is taken; give each role and each service its own", role)
		}
		seen[strings.ToLower(role)] = true
		return checkRole(role, count)
	}
	problem := checkOwnerName(plane)
	for _, key := range sortedKeys(plane.Spec.VirtualMachineRoles) {
		role := plane.Spec.VirtualMachineRoles[key]
		problem = cmp.Or(problem, check(role.RoleName, role.RoleCount))
	}
	for _, service := range sortedKeys(plane.Spec.AdditionalServiceVIPs) {
		problem = cmp.Or(problem, check(service, 1))
	}
	return problem
}

func (s *step) makeVMSets() {
	if plane := s.usablePlane(); plane != nil {
		for _, key := range sortedKeys(plane.Spec.VirtualMachineRoles) {
			role := plane.Spec.VirtualMachineRoles[key]
			set := ensure(&s.VMSets, strings.ToLower(role.RoleName), plane)
			adopt(plane, set)
			set.Spec = ospv1.VMSetSpec{
				VMCount: role.RoleCount, VMTemplate: *role.VMTemplate.DeepCopy(),
				DeploymentSSHSecret: "osp-controlplane-ssh-keys", PasswordSecret: plane.Spec.PasswordSecret,
			}
		}
	}
	for i := range s.ControlPlanes {
		if owner := &s.ControlPlanes[i]; leaving(owner) {
			for _, set := range ownedBy(owner, s.VMSets) {
				s.remove(set)
			}
		}
	}
}

// dropVMSets deletes those of roles that the control plane no longer lists, unless a role is refused.
func (s *step) dropVMSets() {
	plane := s.usablePlane()
	if plane == nil {
		return
	}
	var listed, roles []string
	for _, role := range plane.Spec.VirtualMachineRoles {
		listed = append(listed, role.RoleName)
	}
	var wanted []*ospv1.OpenStackIPSet
	var former []*ospv1.OpenStackVMSet
	for _, set := range ownedBy(plane, s.VMSets) {
		switch own := s.IPSetOf(set.Spec.RoleName); {
		case !hasRole(listed, set.Name):
			if former = append(former, set); own != nil && Owns(set, own) {
				roles = append(roles, set.Spec.RoleName)
			}
		case own != nil && Owns(set, own):
			wanted = append(wanted, own)
		case set.Spec.VMCount > 0:
			return
		}
	}
	if len(former) > 0 && s.mayDrop(roles, wanted) {
		for _, set := range former {
			s.remove(set)
		}
	}
}

// vmNetworks fills in the default: the stock networks that exist.
func (l *Layout) vmNetworks(template ospv1.VMTemplate) []string {
	if len(template.Networks) > 0 {
		return template.Networks
	}
	stock := []string{"external", "internal_api", "tenant", "storage", "storage_mgmt"}
	return append([]string{l.ControlPlane.Subnets[0].Name}, slices.DeleteFunc(stock, func(name string) bool { return l.Subnet(name) == nil })...)
}

// virtualAddresses returns the specs of a control plane's IPSets.
func (s *step) virtualAddresses(plane *ospv1.OpenStackControlPlane) (specs []ospv1.IPSetSpec) {
	subnets := s.vipSubnets(plane)
	if len(subnets) > 0 {
		specs = append(specs, ospv1.IPSetSpec{RoleName: ospv1.ControlPlaneRole, HostCount: 1, Networks: subnets, VIP: true, AddToPredictableIPs: new(true)})
	}
	if release, _ := Release(plane.Spec.OpenStackRelease); release == Release162 { // checkPlane has seen the error.
		return specs
	}
	services := plane.Spec.AdditionalServiceVIPs
	if len(services) == 0 {
		// Without that network, TripleO puts these services on the control-plane network.
		subnet := cmp.Or(s.layout.Subnet("internal_api"), s.subnetHolding("redis"), s.layout.ControlPlane.Subnets[0])
		services = map[string]string{"Redis": subnet.Name, "OVNDBs": subnet.Name}
	}
	for _, service := range sortedKeys(services) {
		specs = append(specs, ospv1.IPSetSpec{RoleName: service, HostCount: 1, Networks: []string{services[service]}, ServiceVIP: true, AddToPredictableIPs: new(true)})
	}
	return specs
}

func (s *step) hasAddressOn(subnet *Subnet, host string) bool {
	e, known := readBook(Named(s.Nets, NetName(subnet.Name)))[host]
	return known && !e.Deleted
}

// subnetHolding returns a subnet on which a host has an address, or nil.
func (s *step) subnetHolding(host string) *Subnet {
	for _, subnet := range s.layout.Subnets() {
		if s.hasAddressOn(subnet, host) {
			return subnet
		}
	}
	return nil
}

// vipSubnets picks one subnet of each network that is in use. An address that was
// given stays, since the sets that use its network may only be missing for now.
func (s *step) vipSubnets(plane *ospv1.OpenStackControlPlane) (names []string) {
	var static, controllers, held, variants, others []string
	host := strings.ToLower(ospv1.ControlPlaneRole)
	note := func(role string, hasHosts bool, networks []string) {
		switch {
		case role == controllerRole && hasHosts:
			controllers = append(controllers, networks...)
		case strings.HasPrefix(role, controllerRole) && hasHosts: // As TripleO's ControllerNoCeph.
			variants = append(variants, networks...)
		default:
			others = append(others, networks...)
		}
	}
	for _, key := range sortedKeys(plane.Spec.VirtualMachineRoles) {
		role := plane.Spec.VirtualMachineRoles[key]
		note(role.RoleName, role.RoleCount > 0, s.layout.vmNetworks(role.VMTemplate))
	}
	for _, set := range s.BaremetalSets {
		note(set.Spec.RoleName, true, set.Spec.Networks)
	}
	for _, subnet := range s.layout.Subnets() {
		if subnet.static[host].IsValid() {
			static = append(static, subnet.Name)
		}
		if s.hasAddressOn(subnet, host) {
			held = append(held, subnet.Name)
		}
	}
	used := slices.Concat(controllers, held, variants, others)
	for _, network := range s.layout.Networks {
		within := func(name string) bool {
			subnet := s.layout.Subnet(name)
			return subnet != nil && subnet.Network == network
		}
		if network.VIP && slices.ContainsFunc(used, within) {
			ranked := slices.Concat(static, used)
			names = append(names, s.layout.Subnet(ranked[slices.IndexFunc(ranked, within)]).Name)
		}
	}
	return names
}

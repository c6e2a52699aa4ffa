package overcloud

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/usertext"
)

// Claims returns the Agents of a set, as "namespace/name", by host name.
func Claims(set *ospv1.OpenStackBaremetalSet) (map[string]string, *Problem) {
	var claims map[string]string
	if text, ok := set.Annotations[ospv1.ClaimsAnnotation]; ok && json.Unmarshal([]byte(text), &claims) != nil {
		return nil, invalid("the annotation %s is damaged; restore it, or remove it to have it rebuilt from the Agents' labels", ospv1.ClaimsAnnotation)
	}
	if claims == nil {
		claims = map[string]string{}
	}
	return claims, nil
}

// MarkedHosts lists the host names that an annotation of a set lets go.
func MarkedHosts(set Object) []string {
	return usertext.List(set.GetAnnotations()[ospv1.DeleteHostsAnnotation])
}

func (s *step) makeIPSets() {
	plane := s.usablePlane()
	for i := range s.ControlPlanes {
		switch owner := &s.ControlPlanes[i]; {
		case leaving(owner):
			s.keepIPSets(owner)
		case owner == plane && s.layout != nil:
			s.keepIPSets(owner, s.virtualAddresses(owner)...)
		}
	}
	for i := range s.VMSets {
		s.fault(&s.VMSets[i], s.reserveForVMs(&s.VMSets[i], plane))
	}
	for i := range s.BaremetalSets {
		s.fault(&s.BaremetalSets[i], s.reserveForHosts(&s.BaremetalSets[i]))
	}
}

// reserveForVMs gives an empty set no IPSet, which leaves its role free for a BaremetalSet.
func (s *step) reserveForVMs(set *ospv1.OpenStackVMSet, plane *ospv1.OpenStackControlPlane) *Problem {
	spec := set.Spec
	if leaving(set) || spec.VMCount == 0 {
		s.keepIPSets(set)
		return nil
	}
	if problem := cmp.Or(checkOwnerName(set), checkRole(spec.RoleName, spec.VMCount), s.blocked); problem != nil {
		return problem
	}
	marked := MarkedHosts(set)
	if plane != nil {
		marked = append(marked, MarkedHosts(plane)...)
	}
	s.keepIPSets(set, ospv1.IPSetSpec{
		RoleName: spec.RoleName, HostCount: spec.VMCount, Networks: s.layout.vmNetworks(spec.VMTemplate),
		AddToPredictableIPs: new(ptr.Deref(spec.IsTripleoRole, true)), DeletedHosts: surplus(s.Hosts(spec.RoleName), spec.VMCount, marked, nil),
	})
	return nil
}

func (s *step) reserveForHosts(set *ospv1.OpenStackBaremetalSet) *Problem {
	claims, problem := Claims(set)
	if problem != nil {
		return problem
	}
	if leaving(set) {
		if len(claims) == 0 {
			s.keepIPSets(set)
		}
		return nil
	}
	if problem := cmp.Or(s.blocked, s.layout.checkHosts(set)); problem != nil {
		return problem
	}
	if problem := s.checkClaimedStay(set, claims); problem != nil {
		return problem
	}
	s.keepIPSets(set, ospv1.IPSetSpec{
		RoleName: set.Spec.RoleName, HostCount: set.Spec.Count, Networks: set.Spec.Networks,
		AddToPredictableIPs: new(true), DeletedHosts: surplus(s.Hosts(set.Spec.RoleName), set.Spec.Count, MarkedHosts(set), claims),
	})
	return nil
}

func (l *Layout) checkHosts(set *ospv1.OpenStackBaremetalSet) *Problem {
	if problem := cmp.Or(checkOwnerName(set), checkRole(set.Spec.RoleName, set.Spec.Count)); problem != nil || l == nil {
		return problem
	}
	subnets, problem := l.resolve(set.Spec.Networks)
	if problem == nil && !slices.ContainsFunc(subnets, func(subnet *Subnet) bool { return subnet.Network == l.ControlPlane }) {
		return invalid("networks lists no subnet of the control-plane network; add %s", l.ControlPlane.Subnets[0].Name)
	}
	return problem
}

// checkClaimedStay keeps the address that a machine was installed with from going to another.
func (s *step) checkClaimedStay(set *ospv1.OpenStackBaremetalSet, claims map[string]string) *Problem {
	listed, _ := s.layout.resolve(set.Spec.Networks) // checkHosts has seen the problem.
	for _, subnet := range s.layout.ControlPlane.Subnets {
		if slices.Contains(listed, subnet) {
			continue
		}
		held := slices.DeleteFunc(readBook(Named(s.Nets, NetName(subnet.Name))).hosts(), func(host string) bool { return claims[host] == "" })
		if len(held) > 0 {
			return failed(ospv1.ReasonInUse, "networks lacks %s, which has the address of %s; put it back, or remove those hosts first", subnet.Name, Few(held))
		}
	}
	return nil
}

// surplus picks the names above a count that no machine has: marked ones first, then the highest.
func surplus(hosts []string, count int, marked []string, claims map[string]string) []string {
	excess := max(0, len(hosts)-count)
	var first, rest []string
	for _, host := range slices.Backward(hosts) {
		switch {
		case claims[host] != "":
		case slices.Contains(marked, host):
			first = append(first, host)
		default:
			rest = append(rest, host)
		}
	}
	spare := slices.Concat(first, rest)
	return spare[:min(excess, len(spare))]
}

// keepIPSets makes an owner's IPSets match the specs, and deletes its others, unless a role is refused.
func (s *step) keepIPSets(owner Object, specs ...ospv1.IPSetSpec) {
	refused := false
	for _, spec := range specs {
		name := strings.ToLower(spec.RoleName)
		if other := s.rivalOf(owner, spec.RoleName); other != nil {
			s.fault(owner, takenRole(other))
			refused = true
			continue
		}
		set := ensure(&s.IPSets, name, owner)
		adopt(owner, set)
		if s.wanted[name] = true; !leaving(set) {
			set.Spec = spec
		}
	}
	var wanted, former []*ospv1.OpenStackIPSet
	var roles []string
	for _, set := range ownedBy(owner, s.IPSets) {
		if s.wanted[set.Name] {
			wanted = append(wanted, set)
		} else {
			former, roles = append(former, set), append(roles, set.Spec.RoleName)
		}
	}
	drops := len(former) > 0 && !refused && s.mayDrop(roles, wanted)
	for _, set := range former {
		if drops || leaving(set) {
			s.wanted[set.Name] = false
			s.remove(set)
		}
	}
}

// rivalOf returns the IPSet that keeps an owner from having a role, or nil.
func (s *step) rivalOf(owner Object, role string) *ospv1.OpenStackIPSet {
	if other := cmp.Or(Named(s.IPSets, strings.ToLower(role)), s.IPSetOf(role)); other != nil && !Owns(owner, other) {
		return other
	}
	return nil
}

func takenRole(holder *ospv1.OpenStackIPSet) *Problem {
	return failed(ospv1.ReasonAmbiguous, "the role %s belongs to %s, which was made for %s; use another roleName, or delete one of them",
		holder.Spec.RoleName, ID(holder), cmp.Or(strings.TrimSpace(holder.Labels[ospv1.ControllerLabel]+" "+holder.Labels[ospv1.OwnerNameLabel]), "no other object"))
}

// Reserved returns the names that a set may give to machines, with their addresses. While
// the reservations are about to change, or cannot be made, it also returns the problem.
func (o *Objects) Reserved(set *ospv1.OpenStackBaremetalSet) (map[string]ospv1.ReservedHost, *Problem) {
	s := advance(*o, Facts{})
	var hosts map[string]ospv1.ReservedHost
	own := o.IPSetOf(set.Spec.RoleName)
	if own != nil && Owns(set, own) {
		hosts = o.reservedHosts(set.Spec.RoleName)
	}
	if !s.settled {
		return hosts, waiting(ospv1.ReasonReserving, "host names and addresses are being reserved")
	}
	if problem := cmp.Or(s.problems[ID(set)], s.blocked); problem != nil && problem.Reason != ospv1.ReasonHostsNotMarked {
		return hosts, problem
	}
	return hosts, nil
}

package overcloud

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
)

// MaxHosts is the most that one role may have.
const MaxHosts = 2000

func (s *step) openBooks() (*books, *Problem) {
	b, problem := s.layout.openBooks(s.Nets)
	if problem != nil {
		return nil, problem
	}
	return b, s.holdFormerAddresses(b)
}

func (s *step) giveAddresses() {
	if s.layout == nil {
		return
	}
	b, problem := s.openBooks()
	if problem != nil {
		s.block(problem)
		return
	}
	var sets []*ospv1.OpenStackIPSet
	for i := range s.IPSets {
		switch set, first := &s.IPSets[i], s.IPSetOf(s.IPSets[i].Spec.RoleName); {
		case set != first:
			s.fault(set, failed(ospv1.ReasonAmbiguous, "%s has the role %s too; delete one of them", ID(first), first.Spec.RoleName))
		case !leaving(set):
			sets = append(sets, set)
		}
	}
	slices.SortStableFunc(sets, func(a, b *ospv1.OpenStackIPSet) int { return cmp.Compare(turnOf(a), turnOf(b)) })
	for _, set := range sets {
		s.fault(set, s.serve(b, set))
	}
	for i := range s.Nets {
		b.byNet[s.Nets[i].Name].writeTo(&s.Nets[i])
	}
}

// turnOf gives the lowest addresses to the roles that do not grow.
func turnOf(set *ospv1.OpenStackIPSet) int {
	return slices.Index([]bool{
		set.Spec.VIP, set.Spec.ServiceVIP && set.Spec.RoleName == "Redis", set.Spec.ServiceVIP,
		set.Labels[ospv1.ControllerLabel] == ospv1.VMSetController, set.Spec.RoleName == controllerRole, true,
	}, true)
}

func checkRole(role string, count int) *Problem {
	switch {
	case !roleName.MatchString(role):
		return invalid("the role name %.80q cannot start a host name; use a letter, then at most 49 letters, digits and hyphens", role)
	case count < 0 || count > MaxHosts:
		return invalid("the role %s has a count of %d; use 0 to %d", role, count, MaxHosts)
	}
	return nil
}

// serve gives a set all the addresses that it lacks, or none.
func (s *step) serve(b *books, set *ospv1.OpenStackIPSet) *Problem {
	spec := set.Spec
	if len(spec.Networks) == 0 {
		spec.Networks = []string{"ctlplane"}
	}
	subnets, problem := s.layout.resolve(spec.Networks)
	if problem = cmp.Or(checkRole(spec.RoleName, spec.HostCount), problem); problem != nil {
		return problem
	}
	if (spec.VIP || spec.ServiceVIP) && spec.HostCount > 1 {
		return invalid("a virtual address is one host; set hostCount to 1")
	}
	hosts := chooseHosts(spec, s.Hosts(spec.RoleName))
	trial := &books{byNet: map[string]book{}, holders: maps.Clone(b.holders)}
	for name, entries := range b.byNet {
		trial.byNet[name] = maps.Clone(entries)
	}
	listed, complete := map[string]bool{}, true
	for _, subnet := range subnets {
		name := NetName(subnet.Name)
		listed[name] = true
		complete = complete && !slices.ContainsFunc(hosts, func(host string) bool { e, ok := b.byNet[name][host]; return !ok || e.Deleted })
		if problem := trial.give(subnet, spec, hosts); problem != nil {
			return problem
		}
	}
	stay := map[string]bool{}
	for _, host := range hosts {
		stay[host] = true
	}
	for name, entries := range trial.byNet {
		// The Nets are the only record of the names, so a host leaves one only when it is on record in the others.
		if listed[name] || !complete {
			entries.release(spec.RoleName, stay)
		} else {
			entries.release(spec.RoleName, nil)
		}
	}
	*b = *trial
	if excess := len(hosts) - spec.HostCount; excess > 0 {
		return failed(ospv1.ReasonHostsNotMarked, "the role has %d hosts and hostCount is %d; name %d more in deletedHosts", len(hosts), spec.HostCount, excess)
	}
	return nil
}

// chooseHosts drops only the names that the spec lets go, and adds the lowest free ones.
func chooseHosts(spec ospv1.IPSetSpec, hosts []string) []string {
	for _, host := range spec.DeletedHosts {
		if i := slices.Index(hosts, host); i >= 0 && len(hosts) > spec.HostCount {
			hosts = slices.Delete(hosts, i, i+1)
		}
	}
	stem := strings.ToLower(spec.RoleName)
	if (spec.VIP || spec.ServiceVIP) && len(hosts) < spec.HostCount {
		return []string{stem}
	}
	for number := 0; len(hosts) < spec.HostCount; number++ {
		host := stem + "-" + strconv.Itoa(number)
		if at, found := slices.BinarySearchFunc(hosts, host, ByNumber); !found {
			hosts = slices.Insert(hosts, at, host)
		}
	}
	return hosts
}

func (b *books) give(subnet *Subnet, spec ospv1.IPSetSpec, hosts []string) *Problem {
	entries := b.byNet[NetName(subnet.Name)]
	var lacking []string
	for _, host := range hosts {
		e, known := entries[host]
		switch {
		case known && !e.Deleted && !strings.EqualFold(e.role, spec.RoleName):
			return failed(ospv1.ReasonAddressConflict, "the role %s has a host named %s; rename one of the roles", e.role, host)
		case subnet.static[host].IsValid():
			e.IP = subnet.static[host].String()
		case !known:
			if other := subnet.reservedAs(host); other != "" {
				return invalid("spec.reservations of the OpenStackNetConfig has %.80q, and the host's name is %s; write it so", other, host)
			}
			lacking = append(lacking, host)
		}
		entries[host] = entry{IPReservation: ospv1.IPReservation{Hostname: host, IP: e.IP, VIP: spec.VIP, ServiceVIP: spec.ServiceVIP}, role: spec.RoleName}
	}
	free := b.free(subnet, len(lacking))
	if len(free) < len(lacking) {
		return failed(ospv1.ReasonPoolExhausted, "the pool of the subnet %s (%s to %s) is full: the role %s needs %d more addresses and %d are free; "+
			"widen the range, set preserveReservations to false to free those of removed hosts, or free any in the OpenStackNet's annotation %s",
			subnet.Name, subnet.first, subnet.last, spec.RoleName, len(lacking), len(free), ospv1.FormerAddressesAnnotation)
	}
	for i, host := range lacking {
		e := entries[host]
		e.IP = free[i].String()
		entries[host], b.holders[free[i]] = e, host
	}
	for host, e := range entries {
		if strings.EqualFold(e.role, spec.RoleName) {
			e.role, e.predictable = spec.RoleName, ptr.Deref(spec.AddToPredictableIPs, true)
			entries[host] = e
		}
	}
	return nil
}

// reservedAs returns the key of a static address that differs from a host's name only in its case, or "".
func (s *Subnet) reservedAs(host string) string {
	for name := range s.static {
		if strings.EqualFold(name, host) {
			return name
		}
	}
	return ""
}

// CheckRoleName refuses a name that could not be part of a host's or a file's.
func CheckRoleName(role string) error { return checkRole(role, 0).Err() }

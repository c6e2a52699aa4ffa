package overcloud

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
)

// entry is one reservation, with its role.
type entry struct {
	ospv1.IPReservation
	role        string
	predictable bool
}

// book is one Net's reservations, by host name.
type book map[string]entry

func readBook(net *ospv1.OpenStackNet) book {
	b := book{}
	for _, role := range sortedKeys(net.Spec.RoleReservations) {
		held := net.Spec.RoleReservations[role]
		for _, reservation := range held.Reservations {
			if _, twice := b[reservation.Hostname]; !twice || !reservation.Deleted {
				b[reservation.Hostname] = entry{reservation, role, held.AddToPredictableIPs}
			}
		}
	}
	return b
}

func (b book) writeTo(net *ospv1.OpenStackNet) {
	roles := map[string]ospv1.RoleReservation{}
	for _, host := range sortedKeys(b) {
		e := b[host]
		roles[e.role] = ospv1.RoleReservation{AddToPredictableIPs: e.predictable, Reservations: append(roles[e.role].Reservations, e.IPReservation)}
	}
	net.Spec.RoleReservations = roles
}

// hosts lists those that were not removed.
func (b book) hosts() []string {
	return slices.DeleteFunc(sortedKeys(b), func(host string) bool { return b[host].Deleted })
}

// release marks a role's hosts as removed, but for those that stay.
func (b book) release(role string, stay map[string]bool) {
	for host, e := range b {
		if strings.EqualFold(e.role, role) && !stay[host] {
			e.Deleted = true
			b[host] = e
		}
	}
}

// Hosts lists the names that a role holds, in the order of their numbers.
func (o *Objects) Hosts(role string) []string { return hostsIn(o.Nets, role) }

func hostsIn(nets []ospv1.OpenStackNet, role string) (hosts []string) {
	for _, net := range nets {
		for name, held := range net.Spec.RoleReservations {
			if !strings.EqualFold(name, role) {
				continue
			}
			for _, reservation := range held.Reservations {
				if !reservation.Deleted {
					hosts = append(hosts, reservation.Hostname)
				}
			}
		}
	}
	slices.SortFunc(hosts, ByNumber)
	return slices.Compact(hosts)
}

// ByNumber orders the host names of one role.
func ByNumber(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

// books holds every Net's reservations while addresses are given out.
type books struct {
	// byNet is by the Net's name.
	byNet map[string]book
	// holders spans all Nets and the static addresses, as subnets may overlap.
	holders map[netip.Addr]string
}

// openBooks reads the Nets and applies the NetConfig's static addresses. It fails if that
// would leave an address with two hosts, or a host outside its subnet.
func (l *Layout) openBooks(nets []ospv1.OpenStackNet) (*books, *Problem) {
	b := &books{byNet: map[string]book{}, holders: map[netip.Addr]string{}}
	for _, subnet := range l.subnets {
		for host, address := range subnet.static {
			b.holders[address] = host
		}
	}
	for i := range nets {
		b.byNet[nets[i].Name] = readBook(&nets[i])
	}
	// Addresses that are only kept for a removed host give way to the rest.
	for _, deleted := range []bool{false, true} {
		for _, name := range sortedKeys(b.byNet) {
			entries := b.byNet[name]
			for _, host := range sortedKeys(entries) {
				if entries[host].Deleted != deleted {
					continue
				}
				problem := b.hold(name, l.subnets[name], host)
				if problem != nil && !deleted {
					return nil, problem
				}
				if deleted && (problem != nil || !l.preserves()) {
					delete(entries, host)
				}
			}
		}
	}
	return b, nil
}

func (l *Layout) preserves() bool { return ptr.Deref(l.Config.Spec.PreserveReservations, true) }

// hold takes a nil subnet for a Net that the NetConfig does not describe.
func (b *books) hold(net string, subnet *Subnet, host string) *Problem {
	e := b.byNet[net][host]
	address, err := parseAddress(e.IP)
	if subnet != nil && subnet.static[host].IsValid() {
		address, err = subnet.static[host], nil
	}
	switch holder := b.holders[address]; {
	case err != nil:
		return invalid("OpenStackNet/%s: the address of %.80q: %v", net, host, err)
	case holder != "" && holder != host:
		return failed(ospv1.ReasonAddressConflict, "%s is held by %s on OpenStackNet/%s, and also reserved for %s; reserve another address for one of them", address, host, net, holder)
	case subnet != nil && (!subnet.Prefix.Contains(address) || !subnet.forHost(address)):
		return failed(ospv1.ReasonInUse, "%s holds %s, which is no longer a host's address in the subnet %s (%s); undo that change, or reserve another address for the host",
			host, address, subnet.Name, subnet.Prefix)
	}
	e.IP = address.String()
	b.byNet[net][host], b.holders[address] = e, host
	return nil
}

// free returns up to count of a subnet's lowest free addresses.
func (b *books) free(subnet *Subnet, count int) (addresses []netip.Addr) {
	for address := subnet.first; len(addresses) < count && address.IsValid() && !subnet.last.Less(address); address = address.Next() {
		if b.holders[address] == "" && address.As16()[15] != 0 && subnet.forHost(address) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

package overcloud

import (
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/usertext"
)

// Records lists the objects, as "Kind/name", that hold what was given out for one.
func Records(owner Object) []string {
	return usertext.List(owner.GetAnnotations()[ospv1.RecordsAnnotation])
}

// MissingRecord is the problem of an owner whose record is gone, or not restored yet.
func MissingRecord(owner Object, record, what string) *Problem {
	return waiting(ospv1.ReasonRecordMissing, "%s, which holds the %s, is missing; restore it, or to have new ones remove the annotation %s from %s",
		record, what, ospv1.RecordsAnnotation, ID(owner))
}

// noteRecords lists the Nets and the MACAddress on the NetConfig before anything is
// given out. A listed one that is missing stops everything, since a new one would renumber.
func (s *step) noteRecords() {
	if s.layout == nil {
		return
	}
	config := s.layout.Config
	wanted := []string{ID(&ospv1.OpenStackMACAddress{ObjectMeta: metav1.ObjectMeta{Name: config.Name}})}
	for _, name := range sortedKeys(s.layout.subnets) {
		wanted = append(wanted, ID(&ospv1.OpenStackNet{ObjectMeta: metav1.ObjectMeta{Name: name}}))
	}
	present := map[string]Object{}
	for _, object := range s.All() {
		present[ID(object)] = object
	}
	var noted []string
	for _, id := range wanted {
		switch record := present[id]; {
		case record == nil && slices.Contains(Records(config), id):
			s.block(MissingRecord(config, id, "addresses"))
			return
		case record != nil && (!leaving(record) || len(s.usersOf(record)) > 0):
			noted = append(noted, id)
		}
	}
	if !slices.Equal(noted, Records(config)) {
		metav1.SetMetaDataAnnotation(&config.ObjectMeta, ospv1.RecordsAnnotation, strings.Join(noted, ","))
	}
}

func (s *step) makeRecords() {
	if s.layout == nil {
		return
	}
	config := s.layout.Config
	if leaving(config) {
		s.block(waiting(ospv1.ReasonInUse, "%s is being deleted, which ends when the sets and the control plane are gone", ID(config)))
		return
	}
	// The trial keeps a Net's prefix from changing under its hosts.
	if _, problem := s.layout.openBooks(s.Nets); problem != nil {
		s.block(problem)
		return
	}
	for _, subnet := range s.layout.Subnets() {
		network := subnet.Network
		isNew := Named(s.Nets, NetName(subnet.Name)) == nil
		net := ensure(&s.Nets, NetName(subnet.Name), config)
		s.inheritAddresses(net, subnet, isNew)
		adopt(config, net)
		addLabels(net, map[string]string{
			ospv1.NetNameLabel: network.Name, ospv1.NetNameLowerLabel: network.NameLower, ospv1.SubnetNameLabel: subnet.Name,
			ospv1.ControlPlaneNetLabel: strconv.FormatBool(network == s.layout.ControlPlane),
		})
		net.Spec = ospv1.NetSpec{
			Name: network.Name, NameLower: subnet.Name, AddressBlock: subnet.Block, AttachConfiguration: subnet.AttachConfiguration,
			DomainName: NetName(network.NameLower) + "." + s.layout.Domain, MTU: network.MTU, VIP: new(network.VIP), VLAN: subnet.VLAN,
			RoleReservations: net.Spec.RoleReservations,
		}
	}
	// A NetConfig that replaces one of another name takes over its MACs, as it does its Nets.
	var inherited map[string]ospv1.RoleMACs
	if len(s.MACAddresses) == 1 && s.MACAddresses[0].Name != config.Name {
		inherited = s.MACAddresses[0].DeepCopy().Spec.RoleReservations
	}
	macs := ensure(&s.MACAddresses, config.Name, config)
	if inherited != nil {
		macs.Spec.RoleReservations = inherited
	}
	adopt(config, macs)
	macs.Spec.PhysNetworks = s.layout.physNetworks
}

// dropRecords deletes what a NetConfig made and no longer describes, once no host is in it.
func (s *step) dropRecords() {
	for i := range s.NetConfigs {
		config := &s.NetConfigs[i]
		for _, record := range slices.Concat(pointers(s.Nets), pointers(s.MACAddresses)) {
			net, isNet := record.(*ospv1.OpenStackNet)
			switch {
			case !Owns(config, record):
			case leaving(config):
				if len(s.usersOf(record)) == 0 {
					s.remove(record)
				}
			case isNet && s.layout != nil && s.layout.subnets[net.Name] == nil:
				if hosts := readBook(net).hosts(); len(hosts) == 0 {
					s.remove(net)
				} else {
					s.fault(config, failed(ospv1.ReasonInUse, "the subnet %s was removed, but %s still use it; take it off their sets' networks, or put it back", net.Spec.NameLower, Few(hosts)))
				}
			}
		}
	}
}

// usersOf lists the IPSets that would lose something with a Net or a MACAddress.
func (s *step) usersOf(record Object) (users []string) {
	nets := s.Nets
	if net, isNet := record.(*ospv1.OpenStackNet); isNet {
		nets = []ospv1.OpenStackNet{*net}
	} else if config, _ := sole(s.NetConfigs); config == nil || config.Name != record.GetName() && Named(s.MACAddresses, config.Name) != nil {
		return nil
	}
	for _, set := range s.IPSets {
		if slices.ContainsFunc(append(servedRoles(&set), set.Spec.RoleName), func(role string) bool { return len(hostsIn(nets, role)) > 0 }) {
			users = append(users, set.Name)
		}
	}
	return users
}

package overcloud

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
)

// These names end up in labels, file names and templates.
var (
	plainName = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9_-]{0,61}[A-Za-z0-9])?$`)
	roleName  = regexp.MustCompile(`^[A-Za-z]([A-Za-z0-9-]{0,48}[A-Za-z0-9])?$`)
	macPrefix = regexp.MustCompile(`^[0-9a-f][02468ace](:[0-9a-f]{2}){2}$`)
)

// Layout is an OpenStackNetConfig that has been checked, with its defaults filled in.
type Layout struct {
	Config       *ospv1.OpenStackNetConfig
	Domain       string
	Networks     []*Network
	ControlPlane *Network

	subnets      map[string]*Subnet
	physNetworks []ospv1.PhysNetwork
	// staticMACs is by host name, then physical network.
	staticMACs map[string]map[string]string
}

// Network is one network of a Layout.
type Network struct {
	Name, NameLower string
	MTU             int
	VIP             bool
	Subnets         []*Subnet
}

// NetName returns the name of a subnet's OpenStackNet.
func NetName(subnet string) string { return strings.ToLower(strings.ReplaceAll(subnet, "_", "")) }

// Subnet finds a subnet by its own name or its OpenStackNet's, or returns nil.
func (l *Layout) Subnet(name string) *Subnet { return l.subnets[NetName(name)] }

// Subnets returns every subnet, in the order of the spec.
func (l *Layout) Subnets() (subnets []*Subnet) {
	for _, network := range l.Networks {
		subnets = append(subnets, network.Subnets...)
	}
	return subnets
}

// Layout checks the namespace's OpenStackNetConfig. Its errors are of the type *Problem.
func (o *Objects) Layout() (*Layout, error) {
	layout, problem := o.layout()
	return layout, problem.Err()
}

func (o *Objects) layout() (*Layout, *Problem) {
	config, problem := sole(o.NetConfigs)
	if config == nil {
		return nil, cmp.Or(problem, waiting(ospv1.ReasonNetConfigNotFound, "there is no OpenStackNetConfig in this namespace; create one"))
	}
	l := &Layout{Config: config, Domain: strings.TrimSuffix(cmp.Or(config.Spec.DomainName, "localdomain"), "."), subnets: map[string]*Subnet{}}
	for _, read := range []func() error{l.readNames, l.readNetworks, l.readPhysNetworks, l.readStaticAddresses, l.readStaticMACs} {
		if err := read(); err != nil {
			return nil, invalid("%s: %v", ID(config), err)
		}
	}
	return l, nil
}

func (l *Layout) readNames() error {
	if problem := checkOwnerName(l.Config); problem != nil {
		return problem
	}
	return CheckDNS(l.Config.Spec.DNSServers, append([]string{l.Domain}, l.Config.Spec.DNSSearchDomains...))
}

// CheckDNS checks the addresses of name servers, and the names of domains.
func CheckDNS(servers, domains []string) error {
	for _, server := range servers {
		if _, err := parseAddress(server); err != nil {
			return fmt.Errorf("the DNS server %w", err)
		}
	}
	for _, domain := range domains {
		if len(validation.IsDNS1123Subdomain(strings.ToLower(strings.TrimSuffix(domain, ".")))) > 0 {
			return fmt.Errorf("%.80q is not a domain name; use letters, digits, hyphens and dots", domain)
		}
	}
	return nil
}

func checkOwnerName(owner Object) *Problem {
	if len(validation.IsValidLabelValue(owner.GetName())) > 0 {
		return invalid("the name does not fit in a label; use at most %d letters, digits, hyphens and dots", validation.LabelValueMaxLength)
	}
	return nil
}

func (l *Layout) readNetworks() error {
	var marked, named []*Network
	for _, spec := range l.Config.Spec.Networks {
		network := &Network{Name: spec.Name, NameLower: spec.NameLower, MTU: cmp.Or(spec.MTU, 1500), VIP: ptr.Deref(spec.VIP, true)}
		if err := l.readNetwork(network, spec.Subnets); err != nil {
			return fmt.Errorf("the network %.80q: %w", spec.Name, err)
		}
		l.Networks = append(l.Networks, network)
		if spec.IsControlPlane {
			marked = append(marked, network)
		} else if spec.NameLower == "ctlplane" {
			named = append(named, network)
		}
	}
	if len(marked) > 1 || len(marked)+len(named) == 0 {
		return fmt.Errorf("%d networks are the control-plane network; set isControlPlane on exactly one", len(marked))
	}
	l.ControlPlane = append(marked, named...)[0]
	return nil
}

func (l *Layout) readNetwork(network *Network, subnets []ospv1.Subnet) error {
	switch {
	case !plainName.MatchString(network.Name) || !plainName.MatchString(network.NameLower):
		return errors.New("name and nameLower take at most 63 letters, digits, hyphens and underscores")
	case slices.ContainsFunc(l.Networks, func(other *Network) bool { return other.Name == network.Name || other.NameLower == network.NameLower }):
		return errors.New("an earlier network has the same name or nameLower; rename one")
	case network.MTU < 68 || network.MTU > 65535:
		return fmt.Errorf("mtu is %d; use 68 to 65535", network.MTU)
	case len(subnets) == 0:
		return errors.New("it has no subnet; add one")
	}
	for _, spec := range subnets {
		subnet := &Subnet{Subnet: spec, Network: network, static: map[string]netip.Addr{}}
		if err := subnet.read(); err != nil {
			return fmt.Errorf("the subnet %.80q: %w", spec.Name, err)
		}
		if other := l.Subnet(spec.Name); other != nil {
			return fmt.Errorf("the subnets %s and %s would share the OpenStackNet %s; rename one", other.Name, spec.Name, NetName(spec.Name))
		}
		l.subnets[NetName(spec.Name)] = subnet
		network.Subnets = append(network.Subnets, subnet)
	}
	return nil
}

func (l *Layout) readPhysNetworks() error {
	networks := l.Config.Spec.OVNBridgeMacMappings.PhysNetworks
	if len(networks) == 0 {
		networks = []ospv1.PhysNetwork{{}}
	}
	for _, spec := range networks {
		network := ospv1.PhysNetwork{Name: cmp.Or(spec.Name, "datacentre"), MACPrefix: strings.ToLower(cmp.Or(spec.MACPrefix, "fa:16:3a"))}
		switch {
		case !plainName.MatchString(network.Name) || l.hasPhysNetwork(network.Name):
			return fmt.Errorf("the physical network %.80q needs a name of its own, of letters, digits, hyphens and underscores", network.Name)
		case !macPrefix.MatchString(network.MACPrefix):
			return fmt.Errorf("macPrefix %.80q is not the start of a unicast MAC; give three bytes, such as fa:16:3a", spec.MACPrefix)
		}
		l.physNetworks = append(l.physNetworks, network)
	}
	return nil
}

func (l *Layout) hasPhysNetwork(name string) bool {
	return slices.ContainsFunc(l.physNetworks, func(network ospv1.PhysNetwork) bool { return network.Name == name })
}

func (l *Layout) readStaticAddresses() error {
	holders := map[netip.Addr]string{}
	for _, host := range sortedKeys(l.Config.Spec.Reservations) {
		addresses := l.Config.Spec.Reservations[host].IPReservations
		for _, name := range sortedKeys(addresses) {
			subnet := l.Subnet(name)
			if subnet == nil {
				return fmt.Errorf("the reservations of %.80q name the subnet %.80q, which does not exist; correct or remove that", host, name)
			}
			address, err := subnet.parseMember(addresses[name])
			switch {
			case err != nil:
				return fmt.Errorf("the reservations of %.80q: %w", host, err)
			case !subnet.forHost(address):
				return fmt.Errorf("the reservations of %.80q: %s is the gateway, network or broadcast address; choose another", host, address)
			case holders[address] != "":
				return fmt.Errorf("%s is reserved for both %.80q and %.80q; change one", address, holders[address], host)
			}
			holders[address], subnet.static[host] = host, address
		}
	}
	return nil
}

func (l *Layout) readStaticMACs() error {
	holders := map[string]string{}
	l.staticMACs = map[string]map[string]string{}
	for _, host := range sortedKeys(l.Config.Spec.Reservations) {
		macs := l.Config.Spec.Reservations[host].MACReservations
		l.staticMACs[host] = map[string]string{}
		for _, name := range sortedKeys(macs) {
			mac, err := net.ParseMAC(macs[name])
			switch {
			case !l.hasPhysNetwork(name):
				return fmt.Errorf("the reservations of %.80q name the physical network %.80q; add it to ovnBridgeMacMappings", host, name)
			case err != nil || len(mac) != 6 || mac[0]&1 == 1:
				return fmt.Errorf("the reservations of %.80q: %.80q is not a unicast MAC; correct it", host, macs[name])
			case holders[mac.String()] != "":
				return fmt.Errorf("%s is reserved for both %.80q and %.80q; change one", mac, holders[mac.String()], host)
			}
			holders[mac.String()], l.staticMACs[host][name] = host, mac.String()
		}
	}
	return nil
}

// resolve finds the subnets that a set lists.
func (l *Layout) resolve(names []string) (subnets []*Subnet, problem *Problem) {
	for _, name := range names {
		subnet := l.Subnet(name)
		if subnet == nil {
			return nil, failed(ospv1.ReasonNetNotFound, "%s has no subnet named %.80q; add it, or correct the list of networks", ID(l.Config), name)
		}
		if !slices.Contains(subnets, subnet) {
			subnets = append(subnets, subnet)
		}
	}
	return subnets, nil
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

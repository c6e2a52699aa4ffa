package netconfig

import (
	"net/netip"
	"regexp"
	"slices"
)

const maxDeviceName = 15

var (
	// realName is the form of systemd's predictable names.
	realName = regexp.MustCompile(`^en[PsvxXbucaipod]`)
	// kernelName is the form of a card's name on a system that does not rename it.
	kernelName = regexp.MustCompile(`^(eth|em)\d+$`)
)

// connect ties the interfaces to their cards and to each other, and checks the whole.
func (p *parser) connect() {
	for _, member := range p.ports {
		p.attach(member)
	}
	for _, i := range slices.Clone(p.host.Interfaces) {
		if path := p.places[i.Name] + ".vlan.base-iface"; i.Type == VLAN {
			p.mention(i.Parent, path, kernelName.MatchString(i.Parent))
		}
	}
	if p.err != nil {
		return
	}
	for n := range p.host.Interfaces {
		p.checkInterface(&p.host.Interfaces[n])
	}
	p.checkLoops()
	p.checkAddresses()
	for n := range p.host.Routes {
		p.checkRoute(&p.host.Routes[n], p.routePaths[n])
	}
	if p.err != nil {
		return
	}
	for n := range p.host.Interfaces {
		i := &p.host.Interfaces[n]
		i.IPv4.Enabled = i.IPv4.DHCP || len(i.IPv4.Addresses) > 0
	}
	p.checkDNS()
}

func (p *parser) macOf(name string) string {
	for _, nic := range p.host.NICs {
		if nic.Name == name {
			return nic.MAC
		}
	}
	return ""
}

func (p *parser) isCard(name string) bool {
	return p.anyName || p.macOf(name) != "" || realName.MatchString(name)
}

// mention returns an interface, and declares a card that so far was only named.
func (p *parser) mention(name, path string, trusted bool) *Interface {
	if i := p.host.Interface(name); i != nil {
		return i
	}
	switch {
	case p.absent[name]:
		p.fail(path, "%s is marked absent", name)
	case !trusted && !p.isCard(name):
		p.fail(path, "there is no interface %s; list it in spec.interfaces with its MAC address, or correct the name", name)
	case len(p.host.Interfaces) >= MaxInterfaces:
		p.fail(path, "a host may have at most %d interfaces", MaxInterfaces)
	default:
		p.host.Interfaces = append(p.host.Interfaces, Interface{Name: name, Type: Ethernet})
		return &p.host.Interfaces[len(p.host.Interfaces)-1]
	}
	return nil
}

func (p *parser) attach(member port) {
	if controller := p.host.Interface(member.controller); controller == nil || controller.Type != Bond && controller.Type != Bridge {
		p.fail(member.path, "there is no bond or bridge %s", member.controller)
		return
	}
	i := p.mention(member.name, member.path, false)
	if i == nil {
		return
	}
	if i.Controller != "" && i.Controller != member.controller {
		p.fail(member.path, "%s is already a port of %s", i.Name, i.Controller)
	}
	if i.Type == Bridge {
		p.fail(member.path, "the bridge %s cannot be a port", i.Name)
	}
	if len(i.IPv4.Addresses)+len(i.IPv6.Addresses) > 0 {
		p.fail(member.path, "the port %s has addresses; move them to %s", i.Name, member.controller)
	} else if i.IPv4.DHCP || i.IPv6.DHCP {
		p.warn(member.path, "%s is a port, so it does not use DHCP", i.Name)
	}
	i.Controller, i.IPv4, i.IPv6 = member.controller, IP{}, IP{}
	if len(member.options) > 0 {
		i.PortOptions = member.options
	}
}

func (p *parser) checkInterface(i *Interface) {
	path, declared := p.places[i.Name]
	if !declared {
		path = "interface " + i.Name
	}
	if i.Type == Ethernet {
		i.MAC = p.macOf(i.Name)
		if declared && !p.isCard(i.Name) {
			p.fail(path+".name", "nothing says which card %s is; list it in spec.interfaces with its MAC address, or use the card's real name", i.Name)
		}
	}
	if i.MAC == "" && len(i.Name) > maxDeviceName {
		p.fail(path+".name", "%s is longer than the %d characters that Linux allows", i.Name, maxDeviceName)
	}
	switch i.Type {
	case Bond:
		if !slices.ContainsFunc(p.host.Interfaces, func(other Interface) bool { return other.Controller == i.Name }) {
			p.fail(path+".link-aggregation.port", "the bond %s has no port", i.Name)
		}
		if name := i.Options["primary"]; name != "" {
			if primary := p.host.Interface(name); primary == nil || primary.Controller != i.Name {
				p.fail(path+".link-aggregation.options.primary", "%s is not a port of %s", name, i.Name)
			}
		}
	case VLAN:
		p.checkVLAN(i, path)
	}
	if i.IPv6.Enabled && i.MTU != 0 && i.MTU < 1280 {
		p.fail(path+".mtu", "IPv6 needs an MTU of at least 1280")
	}
}

func (p *parser) checkVLAN(i *Interface, path string) {
	parent := p.host.Interface(i.Parent)
	if controller := p.host.Interface(parent.Controller); controller != nil && controller.Type == Bond {
		p.fail(path+".vlan.base-iface", "%s is a port of %s; put the VLAN on the bond", parent.Name, controller.Name)
	}
	p.fitMTU(i, path+".mtu")
	for _, other := range p.host.Interfaces {
		if other.Name == i.Name {
			break
		}
		if other.Parent == i.Parent && other.VLANID == i.VLANID {
			p.fail(path+".vlan.id", "%s is already VLAN %d of %s", other.Name, i.VLANID, i.Parent)
		}
	}
}

// fitMTU makes sure that all which a VLAN rests on can carry its frames.
func (p *parser) fitMTU(vlan *Interface, path string) {
	parent := p.host.Interface(vlan.Parent)
	if parent.MTU != 0 && vlan.MTU > parent.MTU {
		p.fail(path, "%d is more than the %d of %s", vlan.MTU, parent.MTU, parent.Name)
	} else if parent.MTU == 0 && vlan.MTU > 1500 {
		p.warn(path, "%s has no MTU of its own, so it is raised to %d too", parent.Name, vlan.MTU)
		if parent.MTU = p.largestVLANMTU(parent.Name); parent.Type == VLAN {
			p.fitMTU(parent, path)
		}
	}
}

func (p *parser) largestVLANMTU(parent string) (mtu int) {
	for _, i := range p.host.Interfaces {
		if i.Parent == parent {
			mtu = max(mtu, i.MTU)
		}
	}
	return mtu
}

// checkLoops peels off the interfaces that rest on nothing. What stays rests on itself.
func (p *parser) checkLoops() {
	left := slices.Clone(p.host.Interfaces)
	for len(left) > 0 {
		present, hasPorts := map[string]bool{}, map[string]bool{}
		for _, i := range left {
			present[i.Name], hasPorts[i.Controller] = true, true
		}
		before := len(left)
		left = slices.DeleteFunc(left, func(i Interface) bool { return !present[i.Parent] && !hasPorts[i.Name] })
		if len(left) == before {
			p.fail(p.places[left[0].Name], "%s is built on a loop of ports and VLANs", left[0].Name)
			return
		}
	}
}

func (p *parser) checkAddresses() {
	owners := map[netip.Addr]string{}
	for _, i := range p.host.Interfaces {
		for _, address := range slices.Concat(i.IPv4.Addresses, i.IPv6.Addresses) {
			if owner, taken := owners[address.Addr()]; taken {
				p.fail(p.places[i.Name]+addressField(address.Addr()), "%s is already an address of %s", address.Addr(), owner)
			}
			owners[address.Addr()] = i.Name
		}
	}
}

func addressField(addr netip.Addr) string {
	if addr.Is6() {
		return ".ipv6.address"
	}
	return ".ipv4.address"
}

func (ip *IP) subnetHolds(addr netip.Addr) bool {
	return slices.ContainsFunc(ip.Addresses, func(own netip.Prefix) bool { return own.Contains(addr) })
}

func (p *parser) checkRoute(r *Route, path string) {
	v6, gatewayPath := r.Destination.Addr().Is6(), path+".next-hop-address"
	i := p.host.Interface(r.Interface)
	if i == nil {
		p.fail(path+".next-hop-interface", "the document configures no interface %s", r.Interface)
		return
	}
	ip := i.family(v6)
	isNeighbour := func(other Route) bool {
		return other.Interface == r.Interface && !other.Gateway.IsValid() && other.Destination.Contains(r.Gateway)
	}
	elsewhere := slices.IndexFunc(p.host.Interfaces, func(other Interface) bool { return other.family(v6).subnetHolds(r.Gateway) })
	switch {
	case i.Controller != "":
		p.fail(path+".next-hop-interface", "%s is a port; route through %s", i.Name, i.Controller)
	case !ip.Enabled:
		p.fail(path+".next-hop-interface", "%s does not have the address family of %s enabled", i.Name, r.Destination)
	case !v6 && !ip.DHCP && len(ip.Addresses) == 0:
		p.fail(path+".next-hop-interface", "%s has no IPv4 address to route from", i.Name)
	case !r.Gateway.IsValid():
	case r.Gateway.Is6() != v6 || !r.Gateway.IsGlobalUnicast() && !r.Gateway.IsLinkLocalUnicast():
		p.fail(gatewayPath, "%s cannot be a gateway to %s", r.Gateway, r.Destination)
	case slices.ContainsFunc(ip.Addresses, func(own netip.Prefix) bool { return own.Addr() == r.Gateway }):
		p.fail(gatewayPath, "%s is the host's own address", r.Gateway)
	case ip.subnetHolds(r.Gateway) || v6 && r.Gateway.IsLinkLocalUnicast():
	case ip.DHCP || slices.ContainsFunc(p.host.Routes, isNeighbour):
		r.OnLink = true
	case elsewhere >= 0:
		// Two cards on one segment make this work, and published manifests have it.
		r.OnLink = true
		p.warn(gatewayPath, "%s is in the subnet of %s, and the route goes through %s", r.Gateway, p.host.Interfaces[elsewhere].Name, i.Name)
	default:
		p.fail(gatewayPath, "the gateway %s is outside the subnets of %s %v; correct the gateway or the prefix length", r.Gateway, i.Name, ip.Addresses)
	}
}

func (p *parser) checkDNS() {
	for _, v6 := range []bool{false, true} {
		at := slices.IndexFunc(p.host.DNS.Servers, func(server netip.Addr) bool { return server.Is6() == v6 })
		if at >= 0 && p.host.dnsInterface(v6) == "" {
			p.warn(p.dnsPath+".server", "no interface has an address from which to reach %s", p.host.DNS.Servers[at])
		}
	}
}

package netconfig

import (
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

var types = map[string]Type{
	"ethernet": Ethernet, "802-3-ethernet": Ethernet, "bond": Bond, "vlan": VLAN, "linux-bridge": Bridge,
}

func (p *parser) readInterface(o object) {
	name := o.take("name")
	i := Interface{Name: p.name(name)}
	if _, twice := p.places[i.Name]; twice {
		name.reject("%s is already configured at %s", i.Name, p.places[i.Name])
	}
	if len(p.places) == MaxInterfaces {
		o.reject("a host may have at most %d interfaces", MaxInterfaces)
	}
	p.places[i.Name] = o.path
	switch state := o.take("state"); state.word() {
	case "", "up":
	case "down":
		i.Down = true
	case "absent", "ignore":
		p.absent[i.Name] = true
		return
	default:
		state.reject("%s is not one of up, down and absent", state.quoted())
	}
	if i.Name == "lo" {
		if kind := o.take("type"); kind.word() == "loopback" {
			p.warn(o.path, "the loopback interface is left as it is")
			return
		}
		name.reject("lo is the name of the loopback interface")
	}

	i.Type = readType(o)
	switch i.Type {
	case Ethernet:
		readEthernet(o.take("ethernet", "802-3-ethernet").object())
	case Bond:
		p.readBond(&i, o.take("link-aggregation", "bond").required().object())
	case Bridge:
		p.readBridge(&i, o.take("bridge", "linux-bridge").object())
	case VLAN:
		vlan := o.take("vlan").required().object()
		i.Parent, i.VLANID = p.name(vlan.take("base-iface")), vlan.take("id").required().number(1, 4094)
		vlan.take("protocol").only("802.1q")
		vlan.done()
	}
	p.readIdentity(&i, o)
	i.MTU = o.take("mtu").number(68, 65535)
	i.IPv4, i.IPv6 = p.readIP(o.take("ipv4").object(), false), p.readIP(o.take("ipv6").object(), true)
	if controller := o.take("controller"); controller.present() {
		p.ports = append(p.ports, port{name: i.Name, controller: p.name(controller), path: controller.path})
	}
	o.take("wait-ip").only("any")
	o.take("accept-all-mac-addresses").only("false")
	lldp := o.take("lldp").object()
	lldp.take("enabled").only("false")
	lldp.done()
	o.ignore("description", "profile-name", "driver", "permanent-mac-address", "min-mtu", "max-mtu")
	o.done()
	p.host.Interfaces = append(p.host.Interfaces, i)
}

// readType goes by the sections when the type is left out.
func readType(o object) Type {
	kind := o.take("type")
	if known, ok := types[kind.word()]; ok {
		return known
	}
	switch {
	case kind.present():
		kind.reject("the type %s is not supported; use ethernet, bond, vlan or linux-bridge", kind.quoted())
	case o.rest["link-aggregation"] != nil:
		return Bond
	case o.rest["vlan"] != nil:
		return VLAN
	case o.rest["bridge"] != nil:
		return Bridge
	}
	return Ethernet
}

func readEthernet(o object) {
	negotiation := o.take("auto-negotiation")
	negotiation.only("true")
	if negotiation.present() {
		o.ignore("speed", "duplex") // nmstate does the same.
	}
	o.done()
}

func (p *parser) readIdentity(i *Interface, o object) {
	address := o.take("mac-address")
	switch identifier := o.take("identifier"); identifier.word() {
	case "", "name":
		if i.SetMAC = address.mac(); i.SetMAC != "" && (strings.ContainsAny(i.SetMAC[1:2], "13579bdf") || i.SetMAC == "00:00:00:00:00:00") {
			address.reject("%s cannot be given to an interface: it is zero or a multicast address", i.SetMAC)
		}
	case "mac-address":
		if i.Type != Ethernet {
			identifier.reject("only an ethernet interface can be chosen by its MAC address")
		}
		if nic := (NIC{Name: i.Name, MAC: address.required().mac()}); !slices.Contains(p.host.NICs, nic) {
			// Such manifests often list the same card under a name that nothing uses.
			p.host.NICs = slices.DeleteFunc(p.host.NICs, func(other NIC) bool {
				_, used := p.places[other.Name]
				return other.MAC == nic.MAC && !used
			})
			p.addNIC(nic, address.path, address.path)
		}
	default:
		identifier.reject("%s is neither name nor mac-address", identifier.quoted())
	}
}

func (p *parser) readIP(o object, v6 bool) IP {
	ip := IP{DHCP: o.take("dhcp").boolean(false)}
	for _, item := range o.take("address").list() {
		// An IPv6 link-local address comes by itself, and "nmstatectl show" lists it.
		if address := readAddress(item.object(), v6); !slices.Contains(ip.Addresses, address) && (!v6 || !address.Addr().IsLinkLocalUnicast()) {
			ip.Addresses = append(ip.Addresses, address)
		}
	}
	if v6 {
		ip.Autoconf = o.take("autoconf").boolean(false)
		o.take("dhcp-duid").only("ll")
		o.take("addr-gen-mode").only("eui64")
	} else {
		o.take("dhcp-client-id").only("ll")
	}
	dns, gateway, routes := o.take("auto-dns").boolean(true), o.take("auto-gateway").boolean(true), o.take("auto-routes").boolean(true)
	metric := o.take("auto-route-metric").number(0, math.MaxInt32)
	if ip.DHCP {
		ip.IgnoreDNS, ip.IgnoreGateway, ip.IgnoreRoutes, ip.Metric = !dns, !gateway, !routes, metric
	}
	o.take("auto-route-table-id").only(strconv.Itoa(MainTable), "0")
	enabled := o.take("enabled")
	ip.Enabled = enabled.boolean(ip.DHCP || ip.Autoconf || len(ip.Addresses) > 0)
	o.done()
	if !ip.Enabled {
		if len(ip.Addresses) > 0 {
			p.warn(enabled.path, "it is false, so the addresses are not used")
		}
		return IP{}
	}
	if ip.Autoconf && !ip.DHCP {
		o.fail(o.pathOf("autoconf"), "it needs dhcp: true as well, since NetworkManager cannot use one without the other")
	}
	return ip
}

func readAddress(o object, v6 bool) netip.Prefix {
	ip, length := o.take("ip").required(), o.take("prefix-length")
	o.done()
	bits, family := 32, "IPv4"
	if v6 {
		bits, family = 128, "IPv6"
	}
	prefix, err := netip.ParsePrefix(ip.text())
	if err != nil {
		prefix = netip.PrefixFrom(ip.address(), length.required().number(1, bits))
	} else if length.present() && length.number(1, bits) != prefix.Bits() {
		length.reject("it differs from the length in %s", prefix)
	}
	switch addr := prefix.Addr(); {
	case addr.BitLen() != bits || addr.Is4In6():
		ip.reject("%s is not an %s address", ip.quoted(), family)
	case !addr.IsGlobalUnicast() && !addr.IsLinkLocalUnicast() || prefix.Bits() == 0:
		ip.reject("%s cannot be a host's address", ip.quoted())
	case !v6 && prefix.Bits() < 31 && (addr == prefix.Masked().Addr() || !prefix.Contains(addr.Next())):
		ip.reject("%s is the network or broadcast address of %s", addr, prefix.Masked())
	}
	return prefix
}

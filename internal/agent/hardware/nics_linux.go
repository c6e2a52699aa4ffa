package hardware

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/rackwake/rackwake/internal/wire"
)

// PermanentMAC returns the address that a card was made with. A bond gives its
// ports another.
func PermanentMAC(link netlink.Link) net.HardwareAddr {
	attrs := link.Attrs()
	if len(attrs.PermHWAddr) > 0 {
		return attrs.PermHWAddr
	}
	if port, ok := attrs.Slave.(*netlink.BondSlave); ok && len(port.PermHardwareAddr) > 0 {
		return port.PermHardwareAddr
	}
	return attrs.HardwareAddr
}

// IsCard reports whether a link is an Ethernet device that software did not make.
func IsCard(link netlink.Link) bool {
	return link.Type() == "device" && link.Attrs().EncapType == "ether" && len(link.Attrs().HardwareAddr) == 6
}

// Network lists the interfaces and the main routing table.
func (r Root) Network() ([]wire.Interface, []wire.Route, error) {
	links, linksErr := netlink.LinkList()
	addresses, addressesErr := netlink.AddrList(nil, netlink.FAMILY_ALL)
	routes, routesErr := netlink.RouteList(nil, netlink.FAMILY_ALL)
	if err := errors.Join(linksErr, addressesErr, routesErr); err != nil {
		return nil, nil, fmt.Errorf("cannot list the network interfaces: %w", err)
	}
	var nics []wire.Interface
	names := map[int]string{}
	for _, link := range links {
		if IsCard(link) || slices.Contains([]string{"bond", "vlan", "bridge"}, link.Type()) {
			names[link.Attrs().Index] = link.Attrs().Name
			nics = append(nics, r.describeNIC(link, addresses))
		}
	}
	slices.SortFunc(nics, func(a, b wire.Interface) int { return strings.Compare(a.Name, b.Name) })
	return nics, describeRoutes(routes, names), nil
}

func (r Root) describeNIC(link netlink.Link, addresses []netlink.Addr) wire.Interface {
	attrs := link.Attrs()
	dir := r.dir("sys/class/net", attrs.Name)
	nic := wire.Interface{
		Name: attrs.Name, MACAddress: PermanentMAC(link).String(), MTU: int64(attrs.MTU),
		Flags: strings.Split(attrs.Flags.String(), "|"), HasCarrier: attrs.RawFlags&unix.IFF_LOWER_UP != 0,
		SpeedMbps: max(dir.number("speed"), 0), Vendor: dir.text("device/vendor"), Product: dir.text("device/device"),
	}
	const randomAddress = 1
	if _, usb := dir.onBus("usb"); usb {
		nic.Kind = "usb"
	} else if !IsCard(link) {
		nic.Kind = link.Type()
	} else if dir.exists("device/physfn") {
		nic.Kind = "vf"
	} else if dir.number("addr_assign_type") == randomAddress {
		nic.Kind = "random"
	}
	for _, address := range addresses {
		unusable := address.Flags&(unix.IFA_F_TENTATIVE|unix.IFA_F_DADFAILED) != 0
		switch {
		case address.LinkIndex != attrs.Index || unusable || address.IP.IsLinkLocalUnicast():
		case address.IP.To4() != nil:
			nic.IPv4Addresses = append(nic.IPv4Addresses, address.IPNet.String())
		default:
			nic.IPv6Addresses = append(nic.IPv6Addresses, address.IPNet.String())
		}
	}
	return nic
}

func describeRoutes(routes []netlink.Route, names map[int]string) []wire.Route {
	var described []wire.Route
	for _, route := range routes {
		if route.Dst == nil || route.Dst.IP.IsLinkLocalUnicast() || route.Dst.IP.IsMulticast() {
			continue
		}
		hops := route.MultiPath
		if len(hops) == 0 {
			hops = []*netlink.NexthopInfo{{LinkIndex: route.LinkIndex, Gw: route.Gw}}
		}
		for _, hop := range hops {
			entry := wire.Route{Destination: route.Dst.String(), Interface: names[hop.LinkIndex], Metric: uint32(route.Priority)}
			if hop.Gw != nil {
				entry.Gateway = hop.Gw.String()
			}
			if entry.Interface != "" {
				described = append(described, entry)
			}
		}
	}
	return described
}

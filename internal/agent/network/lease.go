//go:build linux

package network

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/rackwake/rackwake/internal/netconfig"
)

// lease is what a network lent to one interface, by one protocol.
type lease struct {
	address netip.Prefix
	// The kernel drops the address by itself after lifetime.
	lifetime    time.Duration
	routes      []route
	mtu         int
	hostname    string
	servers     []netip.Addr
	search      []string
	timeServers []netip.Addr
	// trouble says why there is no lease, or why it did not take effect.
	trouble error
}

type route struct {
	destination   netip.Prefix
	gateway       netip.Addr
	metric, table int
	onLink        bool
}

func ipNet(prefix netip.Prefix) *net.IPNet {
	return &net.IPNet{IP: prefix.Addr().AsSlice(), Mask: net.CIDRMask(prefix.Bits(), prefix.Addr().BitLen())}
}

func addrs(ips []net.IP) []netip.Addr {
	var converted []netip.Addr
	for _, ip := range ips {
		if addr, ok := netip.AddrFromSlice(ip); ok && !addr.Unmap().IsUnspecified() {
			converted = append(converted, addr.Unmap())
		}
	}
	return converted
}

func (r route) on(link netlink.Link) *netlink.Route {
	entry := &netlink.Route{LinkIndex: link.Attrs().Index, Dst: ipNet(r.destination), Priority: r.metric, Table: r.table, Scope: netlink.SCOPE_LINK}
	if r.gateway.IsValid() {
		entry.Gw, entry.Scope = r.gateway.AsSlice(), netlink.SCOPE_UNIVERSE
	}
	if r.onLink {
		entry.Flags = unix.RTNH_F_ONLINK
	}
	return entry
}

// add keeps any other route to the same place.
func (r route) add(link netlink.Link) error {
	if err := netlink.RouteAppend(r.on(link)); !errors.Is(err, unix.EEXIST) {
		return describe(err, "add the route to %s", r.destination)
	}
	return nil
}

// accepted returns the lease without the parts that the interface declines.
func (l lease) accepted(i netconfig.Interface, ip netconfig.IP, index int) lease {
	if ip.IgnoreDNS {
		l.servers, l.search = nil, nil
	}
	if i.MTU != 0 {
		l.mtu = 0
	}
	l.routes = slices.DeleteFunc(slices.Clone(l.routes), func(r route) bool {
		return ip.IgnoreRoutes || ip.IgnoreGateway && r.destination.Bits() == 0
	})
	for n := range l.routes {
		r := &l.routes[n]
		r.metric = cmp.Or(ip.Metric, netconfig.FirstMetric+index)
		r.onLink = r.gateway.IsValid() && !l.address.Contains(r.gateway) // Clouds lend a /32.
	}
	return l
}

// replace moves an interface from one lease to the next. Either may be empty.
func replace(link netlink.Link, old, next lease) error {
	// What has lapsed is gone already, so failures to remove do not count.
	for _, r := range old.routes {
		if !slices.Contains(next.routes, r) {
			_ = netlink.RouteDel(r.on(link))
		}
	}
	if old.address.IsValid() && old.address != next.address {
		_ = netlink.AddrDel(link, &netlink.Addr{IPNet: ipNet(old.address)})
	}
	if !next.address.IsValid() {
		return nil
	}
	var failures []error
	if next.mtu != 0 && next.mtu != old.mtu {
		failures = append(failures, describe(netlink.LinkSetMTU(link, next.mtu), "set the MTU %d", next.mtu))
	}
	seconds := int(next.lifetime / time.Second)
	address := &netlink.Addr{IPNet: ipNet(next.address), ValidLft: seconds, PreferedLft: seconds}
	failures = append(failures, describe(netlink.AddrReplace(link, address), "add the address %s", next.address))
	for _, r := range next.routes {
		failures = append(failures, r.add(link))
	}
	return errors.Join(failures...)
}

func describe(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot %s: %w", fmt.Sprintf(format, args...), err)
}

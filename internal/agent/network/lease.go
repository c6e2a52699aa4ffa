//go:build linux

package network

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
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
}

type route struct {
	destination   netip.Prefix
	gateway       netip.Addr
	metric, table int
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
	if entry.Priority == 0 {
		// Each interface has its own, so that two default routes can both exist.
		entry.Priority = 100 + link.Attrs().Index
	}
	return entry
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
		entry := r.on(link)
		if r.gateway.Is4() && !next.address.Contains(r.gateway) {
			entry.Flags = unix.RTNH_F_ONLINK // Clouds lend a /32 with a gateway outside it.
		}
		failures = append(failures, describe(netlink.RouteReplace(entry), "add the route to %s", r.destination))
	}
	return errors.Join(failures...)
}

func describe(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot %s: %w", fmt.Sprintf(format, args...), err)
}

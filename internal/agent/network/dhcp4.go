//go:build linux

package network

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"github.com/insomniacslk/dhcp/dhcpv4/nclient4"
	"github.com/vishvananda/netlink"

	"github.com/rackwake/rackwake/internal/agent/backoff"
)

const (
	// The client doubles firstAnswerWait for each of its tries.
	firstAnswerWait = time.Second
	triesPerRound   = 3
	// longestLease also stands for "for ever", which is renewed like any other.
	longestLease  = 30 * 24 * time.Hour
	shortestLease = 4 * time.Second
)

// keepDHCP4 holds a lease until ctx ends, and reports each one that it gets or loses.
func keepDHCP4(ctx context.Context, link netlink.Link, report func(lease)) {
	retries := backoff.Backoff{First: time.Second, Max: 15 * time.Second}
	var held *nclient4.Lease
	var expiry time.Time
	for ctx.Err() == nil {
		next, err := exchangeDHCP4(ctx, link, held)
		if ctx.Err() != nil {
			return
		}
		if err == nil {
			lent := leaseFromDHCP4(next.ACK)
			held, expiry = next, time.Now().Add(lent.lifetime)
			report(lent)
			retries.Reset()
			_ = backoff.Sleep(ctx, min(max(next.ACK.IPAddressRenewalTime(lent.lifetime/2), time.Second), lent.lifetime/2))
			continue
		}
		if _, refused := errors.AsType[*nclient4.ErrNak](err); refused || time.Now().After(expiry) {
			held = nil
			if errors.Is(err, nclient4.ErrNoResponse) {
				err = errors.New("no DHCP server answers")
			}
			report(lease{trouble: err})
		}
		_ = backoff.Sleep(ctx, retries.Next())
	}
}

// exchangeDHCP4 renews held, or with none asks for a new lease.
func exchangeDHCP4(ctx context.Context, link netlink.Link, held *nclient4.Lease) (*nclient4.Lease, error) {
	client, err := nclient4.New(link.Attrs().Name, nclient4.WithTimeout(firstAnswerWait), nclient4.WithRetry(triesPerRound))
	if err != nil {
		return nil, err
	}
	defer client.Close()
	wishes := []dhcpv4.Modifier{
		// The installed system identifies itself in the same way, and so keeps the address.
		dhcpv4.WithOption(dhcpv4.OptClientIdentifier(append([]byte{1}, client.InterfaceAddr()...))),
		dhcpv4.WithRequestedOptions(dhcpv4.OptionHostName, dhcpv4.OptionInterfaceMTU, dhcpv4.OptionNTPServers,
			dhcpv4.OptionDNSDomainSearchList, dhcpv4.OptionClasslessStaticRoute),
	}
	if held != nil {
		return client.Renew(ctx, held, wishes...)
	}
	return client.Request(ctx, wishes...)
}

func leaseFromDHCP4(ack *dhcpv4.DHCPv4) lease {
	mask := ack.SubnetMask()
	if mask == nil {
		mask = ack.YourIPAddr.DefaultMask()
	}
	lent := lease{
		address:  prefixOf(&net.IPNet{IP: ack.YourIPAddr, Mask: mask}),
		lifetime: min(max(ack.IPAddressLeaseTime(longestLease), shortestLease), longestLease),
		hostname: ack.HostName(), servers: addrs(ack.DNS()), timeServers: addrs(ack.NTPServers()),
	}
	const leastMTU = 1280
	if mtu, err := dhcpv4.GetUint16(dhcpv4.OptionInterfaceMTU, ack.Options); err == nil && mtu >= leastMTU {
		lent.mtu = int(mtu)
	}
	if list := ack.DomainSearch(); list != nil {
		lent.search = list.Labels
	} else if names := strings.TrimRight(ack.DomainName(), "\x00"); !strings.ContainsFunc(names, unicode.IsControl) {
		// Windows ends the name with a NUL, and some servers give several.
		lent.search = strings.Fields(names)
	}
	for _, classless := range ack.ClasslessStaticRoute() {
		r := route{destination: prefixOf(classless.Dest).Masked()}
		if gateways := addrs([]net.IP{classless.Router}); len(gateways) > 0 {
			r.gateway = gateways[0]
		}
		lent.routes = append(lent.routes, r)
	}
	// RFC 3442: classless routes replace the router option.
	if routers := addrs(ack.Router()); len(lent.routes) == 0 && len(routers) > 0 {
		lent.routes = []route{{destination: netip.PrefixFrom(netip.IPv4Unspecified(), 0), gateway: routers[0]}}
	}
	// A gateway may be reached by way of a route that has none.
	slices.SortStableFunc(lent.routes, func(a, b route) int { return a.gateway.BitLen() - b.gateway.BitLen() })
	return lent
}

func prefixOf(network *net.IPNet) netip.Prefix {
	addr, _ := netip.AddrFromSlice(network.IP)
	bits, _ := network.Mask.Size()
	return netip.PrefixFrom(addr.Unmap(), bits)
}

//go:build linux

package network

import (
	"context"
	"net"
	"net/netip"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv6"
	"github.com/insomniacslk/dhcp/dhcpv6/nclient6"
	"github.com/insomniacslk/dhcp/iana"
	"github.com/vishvananda/netlink"

	"github.com/rackwake/rackwake/internal/agent/backoff"
)

// informationLife is how long settings that came without an address are kept.
const informationLife = time.Hour

// keepDHCP6 holds a lease until ctx ends. It renews by asking afresh under the
// same identity, which also survives a change of server. Most networks have no
// server, so silence is no error.
func keepDHCP6(ctx context.Context, link netlink.Link, report func(lease)) {
	retries := backoff.Backoff{First: time.Second, Max: time.Minute}
	var expiry time.Time
	leased := false
	for ctx.Err() == nil {
		lent, err := exchangeDHCP6(ctx, link)
		lapsed := time.Now().After(expiry)
		switch {
		case ctx.Err() != nil:
		case err == nil && lent.address.IsValid():
			expiry, leased = time.Now().Add(lent.lifetime), true
			report(lent)
			retries.Reset()
			_ = backoff.Sleep(ctx, lent.lifetime/2)
			continue
		case err == nil && (!leased || lapsed):
			expiry, leased = time.Now().Add(informationLife), false
			report(lent)
		case lapsed:
			report(lease{})
		}
		_ = backoff.Sleep(ctx, retries.Next())
	}
}

// exchangeDHCP6 asks for an address, and failing that for name servers alone.
func exchangeDHCP6(ctx context.Context, link netlink.Link) (lease, error) {
	// This fails until the link-local address has been checked for duplicates.
	client, err := nclient6.New(link.Attrs().Name, nclient6.WithTimeout(firstAnswerWait), nclient6.WithRetry(2))
	if err != nil {
		return lease{}, err
	}
	defer client.Close()
	wishes := []dhcpv6.Modifier{
		dhcpv6.WithClientID(&dhcpv6.DUIDLL{HWType: iana.HWTypeEthernet, LinkLayerAddr: client.InterfaceAddr()}),
		dhcpv6.WithRequestedOptions(dhcpv6.OptionDNSRecursiveNameServer, dhcpv6.OptionDomainSearchList, dhcpv6.OptionFQDN, dhcpv6.OptionNTPServer),
	}
	if offer, err := client.Solicit(ctx, wishes...); err == nil && offer.Options.OneIANA() != nil {
		if reply, err := client.Request(ctx, offer, wishes...); err == nil {
			return leaseFromDHCP6(reply), nil
		}
	}
	question, err := dhcpv6.NewMessage(append(wishes, dhcpv6.WithOption(dhcpv6.OptElapsedTime(0)))...)
	if err != nil {
		return lease{}, err
	}
	question.MessageType = dhcpv6.MessageTypeInformationRequest
	reply, err := client.SendAndRead(ctx, client.RemoteAddr(), question, nclient6.IsMessageType(dhcpv6.MessageTypeReply))
	if err != nil {
		return lease{}, err
	}
	return leaseFromDHCP6(reply), nil
}

func leaseFromDHCP6(reply *dhcpv6.Message) lease {
	lent := lease{servers: addrs(reply.Options.DNS()), timeServers: addrs(reply.Options.NTPServers())}
	if list := reply.Options.DomainSearchList(); list != nil {
		lent.search = list.Labels
	}
	if name := reply.Options.FQDN(); name != nil && name.DomainName != nil && len(name.DomainName.Labels) > 0 {
		lent.hostname = name.DomainName.Labels[0]
	}
	if association := reply.Options.OneIANA(); association != nil {
		for _, offered := range association.Options.Addresses() {
			if found := addrs([]net.IP{offered.IPv6Addr}); len(found) > 0 && offered.ValidLifetime > 0 {
				// Routers, not DHCP, say which prefixes are on the link.
				lent.address, lent.lifetime = netip.PrefixFrom(found[0], 128), min(max(offered.ValidLifetime, shortestLease), longestLease)
				break
			}
		}
	}
	return lent
}

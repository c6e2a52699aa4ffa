//go:build vm

package boot

import (
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"github.com/insomniacslk/dhcp/dhcpv4/server4"
	"github.com/insomniacslk/dhcp/dhcpv6"
	"github.com/insomniacslk/dhcp/dhcpv6/server6"
	"github.com/insomniacslk/dhcp/iana"
	"github.com/vishvananda/netlink"
	"golang.org/x/net/icmp"
	"golang.org/x/net/ipv6"
	"golang.org/x/sys/unix"

	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/lab/qemu"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/internal/wire"
)

const tapName, siteAddress = "site0", "192.0.2.1"

// makeTap gives the namespace a wire to a guest, on which the test is the site's servers.
func makeTap(t *testing.T) *net.Interface {
	tap := &netlink.Tuntap{LinkAttrs: netlink.LinkAttrs{Name: tapName}, Mode: netlink.TUNTAP_MODE_TAP}
	if err := netlink.LinkAdd(tap); err != nil {
		testenv.Missing(t, fmt.Errorf("cannot make a tap device: %w", err))
	}
	t.Cleanup(func() { must.Succeed(t, netlink.LinkDel(tap)) })
	must.Succeed(t, os.WriteFile("/proc/sys/net/ipv6/conf/"+tapName+"/accept_ra", []byte("0"), 0o644))
	for _, text := range []string{siteAddress + "/24", "fe80::1/64"} {
		address, err := netlink.ParseAddr(text)
		must.Succeed(t, err)
		address.Flags = unix.IFA_F_NODAD
		must.Succeed(t, netlink.AddrAdd(tap, address))
	}
	must.Succeed(t, netlink.LinkSetUp(tap))
	link, err := net.InterfaceByName(tapName)
	must.Succeed(t, err)
	return link
}

// serveDHCP4 lends 192.0.2.<last> for eight seconds at a time, and counts renewals.
func serveDHCP4(t *testing.T, last, renewals *atomic.Int32) {
	site := net.ParseIP(siteAddress)
	_, remote, err := net.ParseCIDR("198.51.100.0/24")
	must.Succeed(t, err)
	server, err := server4.NewServer(tapName, &net.UDPAddr{Port: dhcpv4.ServerPort}, func(conn net.PacketConn, _ net.Addr, request *dhcpv4.DHCPv4) {
		lent, kind := net.IPv4(192, 0, 2, byte(last.Load())), dhcpv4.MessageTypeAck
		switch {
		case request.MessageType() == dhcpv4.MessageTypeDiscover:
			kind = dhcpv4.MessageTypeOffer
		case request.ClientIPAddr.Equal(lent):
			renewals.Add(1)
		case !request.ClientIPAddr.IsUnspecified():
			kind = dhcpv4.MessageTypeNak
		}
		reply, err := dhcpv4.NewReplyFromRequest(request, dhcpv4.WithMessageType(kind), dhcpv4.WithYourIP(lent), dhcpv4.WithLeaseTime(8),
			dhcpv4.WithNetmask(net.CIDRMask(24, 32)), dhcpv4.WithOption(dhcpv4.OptServerIdentifier(site)),
			dhcpv4.WithOption(dhcpv4.OptNTPServers(site)), dhcpv4.WithOption(dhcpv4.OptHostName("leased")),
			dhcpv4.WithOption(dhcpv4.OptDomainName("lab.test\nnameserver 192.0.2.66")),
			dhcpv4.WithOption(dhcpv4.OptClasslessStaticRoute(&dhcpv4.Route{Dest: remote, Router: site})))
		if err == nil {
			_, _ = conn.WriteTo(reply.ToBytes(), &net.UDPAddr{IP: net.IPv4bcast, Port: dhcpv4.ClientPort})
		}
	})
	must.Succeed(t, err)
	t.Cleanup(func() { _ = server.Close() })
	go func() { _ = server.Serve() }()
}

func serveDHCP6(t *testing.T, link *net.Interface) {
	// NetworkManager will use this identity too.
	client := &dhcpv6.DUIDLL{HWType: iana.HWTypeEthernet, LinkLayerAddr: net.HardwareAddr{0x52, 0x54, 0, 0xaa, 0, 1}}
	server, err := server6.NewServer(tapName, nil, func(conn net.PacketConn, peer net.Addr, packet dhcpv6.DHCPv6) {
		request, err := packet.GetInnerMessage()
		if err != nil || !request.Options.ClientID().Equal(client) {
			return
		}
		answer := dhcpv6.NewReplyFromMessage
		if request.Type() == dhcpv6.MessageTypeSolicit {
			answer = dhcpv6.NewAdvertiseFromSolicit
		}
		reply, err := answer(request, dhcpv6.WithServerID(&dhcpv6.DUIDLL{HWType: iana.HWTypeEthernet, LinkLayerAddr: link.HardwareAddr}),
			dhcpv6.WithIANA(dhcpv6.OptIAAddress{IPv6Addr: net.ParseIP("2001:db8::77"), PreferredLifetime: time.Hour, ValidLifetime: time.Hour}),
			dhcpv6.WithDNS(net.ParseIP("2001:db8::53")))
		if err == nil {
			_, _ = conn.WriteTo(reply.ToBytes(), peer)
		}
	})
	must.Succeed(t, err)
	t.Cleanup(func() { _ = server.Close() })
	go func() { _ = server.Serve() }()
}

// advertise sends one router advertisement that names a server and a search domain.
func advertise(t *testing.T) {
	conn, err := icmp.ListenPacket("ip6:ipv6-icmp", "fe80::1%"+tapName)
	must.Succeed(t, err)
	defer conn.Close()
	must.Succeed(t, conn.IPv6PacketConn().SetMulticastHopLimit(255))
	message := slices.Concat([]byte{byte(ipv6.ICMPTypeRouterAdvertisement)}, make([]byte, 15),
		[]byte{25, 3, 0, 0, 0, 0, 1, 0}, net.ParseIP("2001:db8::54"),
		[]byte{31, 3, 0, 0, 0, 0, 1, 0}, []byte("\x06router\x04test\x00\x00\x00\x00"))
	_, err = conn.WriteTo(message, &net.IPAddr{IP: net.IPv6linklocalallnodes, Zone: tapName})
	must.Succeed(t, err)
}

func serveNTP(t *testing.T) {
	conn, err := net.ListenPacket("udp", siteAddress+":123")
	must.Succeed(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	go func() {
		const epochGap = 2208988800
		for request := make([]byte, 48); ; {
			_, peer, err := conn.ReadFrom(request)
			if err != nil {
				return
			}
			now := binary.BigEndian.AppendUint64(nil, uint64(time.Now().Unix()+epochGap)<<32)
			_, _ = conn.WriteTo(slices.Concat([]byte{4<<3 | 4, 2}, make([]byte, 14), now, request[40:], now, now), peer)
		}
	}()
}

func TestLeasesAreKeptAndTheClockIsSet(t *testing.T) {
	link := makeTap(t)
	var last, renewals atomic.Int32
	last.Store(10)
	serveDHCP4(t, &last, &renewals)
	serveDHCP6(t, link)
	serveNTP(t)
	h := newHost(t, siteAddress)
	login := h.allowSSH("")
	h.boot(qemu.Config{
		NICs:      []qemu.NIC{{MAC: firstMAC, Netdev: "tap,script=no,downscript=no,ifname=" + tapName}},
		ExtraArgs: []string{"-rtc", "base=2011-01-01"},
	})
	h.reports("of both leases and the leased name", func(inv wire.Inventory) bool {
		return hasAddress("192.0.2.10/24")(inv) && hasAddress("2001:db8::77/128")(inv) && inv.Hostname == "leased"
	})
	h.reports("of the leased route", hasRoute(func(r wire.Route) bool { return r.Destination == "198.51.100.0/24" && r.Gateway == siteAddress }))

	// Three renewals take longer than one lease lasts.
	login.address = "192.0.2.10:22"
	h.eventually("three renewals", func() bool { return renewals.Load() >= 3 })
	h.eventually("the clocks to be set", func() bool {
		year := fmt.Sprint(time.Now().UTC().Year())
		return login.run("date -u +%Y; cut -c1-4 /sys/class/rtc/rtc0/date") == year+" "+year
	})
	advertise(t)
	h.eventually("the router's name server", func() bool { return strings.Contains(login.run("cat /etc/resolv.conf"), "router.test") })
	equal(t, "the resolver", login.run("grep -v options /etc/resolv.conf"), "nameserver 2001:db8::53 nameserver 2001:db8::54 search router.test")

	last.Store(11)
	h.shows(firstMAC + " 192.0.2.11/24 2001:db8::77/128\n")
	h.hub.Update(func(s *agenttest.HubState) { s.Desired.State = "found-again" })
	h.shows("found-again")
}

func (h *host) eventually(what string, met func() bool) {
	h.t.Helper()
	for !met() {
		select {
		case <-h.ctx.Done():
			h.t.Fatalf("waited in vain for %s", what)
		case <-time.After(time.Second):
		}
	}
}

//go:build linux

package network

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/rackwake/rackwake/internal/agent/hardware"
	"github.com/rackwake/rackwake/internal/wire"
)

// dnsName keeps a server's text from becoming a line of its own in a file.
var dnsName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,252}$`)

// Status is the network as someone at the console would want to know it.
type Status struct {
	// Lines describe the interfaces.
	Lines []string
	// Ready means that some interface has an address.
	Ready bool
	// Trouble says what part of the plan has failed.
	Trouble string
	// Hostname and TimeServers were offered by DHCP.
	Hostname    string
	TimeServers []string
	Addresses   []netip.Addr
	NameServers []netip.Addr
}

// publish writes the resolver's file, and then tells the observer of any news.
func (m *manager) publish() error {
	var status Status
	var search, troubles []string
	if m.static != nil {
		status.NameServers, search = slices.Clone(m.static.DNS.Servers), slices.Clone(m.static.DNS.Search)
	}
	notes := map[string]error{}
	for _, name := range slices.Sorted(maps.Keys(m.devices)) {
		d := m.devices[name]
		if d.trouble != nil {
			troubles = append(troubles, fmt.Sprintf("interface %s: %v", name, d.trouble))
		}
		if d.link == nil {
			continue
		}
		for _, l := range d.leases {
			notes[d.link.Attrs().Name] = cmp.Or(notes[d.link.Attrs().Name], l.trouble)
			status.take(l, d.link.Attrs().Name)
			search = append(search, l.search...)
		}
	}
	status.Trouble = strings.Join(troubles, "; ")
	resolverErr := m.writeResolver(status.NameServers, search)

	nics, _, err := hardware.Root("/").Network()
	if err != nil {
		return errors.Join(resolverErr, err)
	}
	for _, nic := range nics {
		status.describe(nic, notes[nic.Name])
	}
	if len(nics) == 0 {
		status.Lines = []string{"no network card was found"}
	} else if m.static == nil && len(m.Hosts) > 0 {
		status.Lines = append(status.Lines, "no NMStateConfig lists a MAC address of this host, so it uses DHCP")
	}
	if !reflect.DeepEqual(status, m.status) {
		m.status = status
		m.Log.Info("the network changed", "interfaces", status.Lines, "trouble", status.Trouble)
		m.Observe(status)
	}
	return resolverErr
}

func (s *Status) take(l lease, device string) {
	const maxHostname = 64
	if name := strings.TrimRight(l.hostname, ".\x00"); s.Hostname == "" && dnsName.MatchString(name) && len(name) <= maxHostname {
		s.Hostname = name
	}
	for _, server := range l.servers {
		if server.Is6() && server.IsLinkLocalUnicast() {
			server = server.WithZone(device)
		}
		if !slices.Contains(s.NameServers, server) {
			s.NameServers = append(s.NameServers, server)
		}
	}
	for _, server := range l.timeServers {
		s.TimeServers = append(s.TimeServers, server.String())
	}
}

func (s *Status) describe(nic wire.Interface, note error) {
	addresses := slices.Concat(nic.IPv4Addresses, nic.IPv6Addresses)
	for _, text := range addresses {
		if prefix, err := netip.ParsePrefix(text); err == nil {
			s.Addresses, s.Ready = append(s.Addresses, prefix.Addr()), true
		}
	}
	line := strings.Join(append([]string{nic.Name, nic.MACAddress}, addresses...), " ")
	if !nic.HasCarrier {
		line += " (no link)"
	} else if note != nil {
		line += fmt.Sprintf(" (%v)", note)
	}
	s.Lines = append(s.Lines, line)
}

func (m *manager) writeResolver(servers []netip.Addr, search []string) error {
	text := "options timeout:2\n"
	for _, server := range servers {
		text += fmt.Sprintln("nameserver", server)
	}
	if search = slices.DeleteFunc(search, func(domain string) bool { return !dnsName.MatchString(domain) }); len(search) > 0 {
		text += "search " + strings.Join(search, " ") + "\n"
	}
	// A file that the image's Ignition override wrote stands until the network names a server.
	if text == m.resolver || len(servers) == 0 {
		return nil
	}
	if err := os.WriteFile(m.ResolvConf+".new", []byte(text), 0o644); err != nil {
		return err
	}
	if err := os.Rename(m.ResolvConf+".new", m.ResolvConf); err != nil {
		return err
	}
	m.resolver = text
	return nil
}

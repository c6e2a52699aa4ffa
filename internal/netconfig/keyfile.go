package netconfig

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/rackwake/rackwake/internal/wire"
)

// The name servers that go with the search list are asked first.
const firstDNSPriority, secondDNSPriority = 40, 50

// keyfile is a profile under construction. Parse lets through no text that
// would need escaping in one.
type keyfile struct {
	text    []byte
	section string
}

func (k *keyfile) set(section, key, value string) {
	if value == "" {
		return
	}
	if section != k.section {
		k.text, k.section = fmt.Appendf(k.text, "\n[%s]\n", section), section
	}
	k.text = fmt.Appendf(k.text, "%s=%s\n", key, value)
}

func (k *keyfile) setAll(section string, options map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(options)) {
		k.set(section, key, options[key])
	}
}

func when(condition bool, value string) string {
	if condition {
		return value
	}
	return ""
}

// Keyfiles returns a NetworkManager profile for each interface. A card is found
// by its MAC, so its real name matters only for a bond's primary port: that is
// taken from cards, the host's inventory, which may be nil.
func (h *Host) Keyfiles(cards []wire.Interface) []wire.File {
	var files []wire.File
	for _, i := range h.Interfaces {
		k := &keyfile{}
		h.writeConnection(k, i)
		k.set("ethernet", "mac-address", strings.ToUpper(i.MAC))
		k.set("ethernet", "cloned-mac-address", strings.ToUpper(i.SetMAC))
		k.set("ethernet", "mtu", when(i.MTU != 0, fmt.Sprint(i.MTU)))
		options := maps.Clone(i.Options)
		if primary := h.Interface(options["primary"]); primary != nil {
			for _, card := range cards {
				if primary.MAC != "" && strings.EqualFold(card.MACAddress, primary.MAC) && card.Kind != "bond" && card.Kind != "vlan" && card.Kind != "bridge" && namePattern.MatchString(card.Name) {
					options["primary"] = card.Name
				}
			}
		}
		k.setAll(string(i.Type), options)
		k.setAll("bridge-port", i.PortOptions)
		if i.Type == VLAN {
			k.set("vlan", "id", fmt.Sprint(i.VLANID))
			k.set("vlan", "parent", h.uuid(i.Parent))
		}
		if i.Controller == "" {
			h.writeIP(k, i, false)
			h.writeIP(k, i, true)
		}
		files = append(files, wire.File{Name: i.Name + ".nmconnection", Content: k.text[1:]})
	}
	return files
}

// uuid differs between two documents that one host gets, even for equal names.
func (h *Host) uuid(name string) string {
	sum := sha256.Sum256(fmt.Append(nil, h.NICs, name))
	sum[6], sum[8] = sum[6]&0x0f|0x50, sum[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}

func (h *Host) writeConnection(k *keyfile, i Interface) {
	const section = "connection"
	k.set(section, "id", i.Name)
	k.set(section, "uuid", h.uuid(i.Name))
	k.set(section, "type", string(i.Type))
	k.set(section, "interface-name", when(i.MAC == "", i.Name))
	k.set(section, "autoconnect", fmt.Sprint(!i.Down))
	k.set(section, "autoconnect-priority", "1")
	k.set(section, "autoconnect-slaves", when(i.Type == Bond || i.Type == Bridge, "1"))
	if controller := h.Interface(i.Controller); controller != nil {
		k.set(section, "master", h.uuid(controller.Name))
		k.set(section, "slave-type", string(controller.Type))
	}
}

func (h *Host) writeIP(k *keyfile, i Interface, v6 bool) {
	ip, section := i.family(v6), cmp.Or(when(v6, "ipv6"), "ipv4")
	k.set(section, "method", ip.method(v6))
	if !ip.Enabled {
		return
	}
	for n, address := range ip.Addresses {
		k.set(section, fmt.Sprint("address", n+1), address.String())
	}
	n := 0
	for _, r := range h.Routes {
		if r.Interface != i.Name || r.Destination.Addr().Is6() != v6 {
			continue
		}
		gateway := cmp.Or(when(v6, "::"), "0.0.0.0")
		if r.Gateway.IsValid() {
			gateway = r.Gateway.String()
		}
		n++
		k.set(section, fmt.Sprint("route", n), fmt.Sprintf("%s,%s,%d", r.Destination, gateway, r.Metric))
		k.set(section, fmt.Sprintf("route%d_options", n), when(r.OnLink, "onlink=true,")+fmt.Sprint("table=", r.Table))
	}
	h.writeDNS(k, section, i.Name, v6)
	// The link-local address and the DHCP identity follow from the MAC, so they outlive the install.
	k.set(section, "addr-gen-mode", when(v6, "eui64"))
	if !ip.DHCP {
		return
	}
	forEver := fmt.Sprint(math.MaxInt32)
	k.set(section, "dhcp-client-id", when(!v6, "mac"))
	k.set(section, "dhcp-duid", when(v6, "ll"))
	k.set(section, "dhcp-iaid", when(v6, "mac"))
	k.set(section, "dhcp-timeout", forEver)
	k.set(section, "ra-timeout", when(ip.Autoconf, forEver))
	k.set(section, "ignore-auto-dns", when(ip.IgnoreDNS, "true"))
	k.set(section, "ignore-auto-routes", when(ip.IgnoreRoutes, "true"))
	k.set(section, "never-default", when(ip.IgnoreGateway, "true"))
	k.set(section, "route-metric", when(ip.Metric != 0, fmt.Sprint(ip.Metric)))
}

func (ip *IP) method(v6 bool) string {
	switch {
	case !ip.Enabled:
		return "disabled"
	case ip.DHCP && v6 && !ip.Autoconf:
		return "dhcp"
	case ip.DHCP:
		return "auto"
	case len(ip.Addresses) == 0:
		return "link-local"
	}
	return "manual"
}

func (h *Host) writeDNS(k *keyfile, section, name string, v6 bool) {
	servers, search, priority := "", "", secondDNSPriority
	for _, server := range h.DNS.Servers {
		servers += when(server.Is6() == v6 && h.serverInterface(server) == name, server.String()+";")
	}
	if h.searchIsIPv6() == v6 && h.dnsInterface(v6) == name {
		priority = firstDNSPriority
		for _, domain := range h.DNS.Search {
			search += domain + ";"
		}
	}
	k.set(section, "dns", servers)
	k.set(section, "dns-search", search)
	k.set(section, "dns-priority", when(servers+search != "", fmt.Sprint(priority)))
}

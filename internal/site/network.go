package site

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/rackwake/rackwake/internal/netconfig"
)

// maxRange bounds the search in a range as large as IPv6 has them.
const maxRange = 1 << 20

// Template is the network that every host gets, but for its address.
type Template struct {
	// Range is FIRST-LAST/PREFIX, or a whole subnet.
	Range   string   `json:"range,omitempty"`
	Gateway string   `json:"gateway,omitempty"`
	DNS     []string `json:"dns,omitempty"`
	// Bond is a mode, such as 802.3ad or active-backup.
	Bond string `json:"bond,omitempty"`
	VLAN int    `json:"vlan,omitempty"`
	MTU  int    `json:"mtu,omitempty"`
}

// IsZero reports whether hosts are simply to use DHCP.
func (t Template) IsZero() bool {
	return t.Range == "" && t.Gateway == "" && len(t.DNS) == 0 && t.Bond == "" && t.VLAN == 0 && t.MTU == 0
}

type pool struct {
	subnet netip.Prefix
	first  netip.Addr
	size   uint64
}

func low(address netip.Addr) uint64 { return binary.BigEndian.Uint64(new(address.As16())[8:]) }

func (p pool) at(offset uint64) netip.Addr {
	raw := p.first.As16()
	binary.BigEndian.PutUint64(raw[8:], low(p.first)+offset)
	return netip.AddrFrom16(raw).Unmap()
}

func parsePool(text string) (pool, error) {
	addresses, bits, _ := strings.Cut(strings.ReplaceAll(text, " ", ""), "/")
	from, to, bounded := strings.Cut(addresses, "-")
	prefix, err := netip.ParsePrefix(from + "/" + bits)
	p := pool{subnet: prefix.Masked(), first: prefix.Addr(), size: maxRange}
	if err == nil && !bounded {
		p.first, p.size = p.subnet.Addr().Next(), max(uint64(1)<<min(p.first.BitLen()-prefix.Bits(), 20), 2)-2
	}
	if last, notAddress := netip.ParseAddr(to); err != nil || p.size == 0 || bounded && (notAddress != nil || !p.subnet.Contains(last) || last.Less(p.first)) {
		return p, fmt.Errorf("the range %q is not like 10.0.0.10-10.0.0.99/24 or 10.0.0.0/24; correct it", text)
	} else if bounded {
		p.size = min(low(last)-low(p.first), maxRange-1) + 1
	}
	return p, nil
}

// usable leaves out a subnet's own address and its broadcast address.
func (p pool) usable(address netip.Addr) bool {
	return p.subnet.Contains(address) && address != p.subnet.Addr() && (address.Is6() || p.subnet.Contains(address.Next()))
}

// hasPrefix takes a length, a netmask, or nothing.
func (p pool) hasPrefix(text string) bool {
	bits := p.subnet.Bits()
	return text == "" || text == strconv.Itoa(bits) || text == net.IP(net.CIDRMask(bits, p.first.BitLen())).String()
}

var lastNumber = regexp.MustCompile(`(\d+)\D*$`)

// home is where a name's search starts. It follows from the name alone, so that other rows seldom matter.
func (p pool) home(name string) uint64 {
	label, _, _ := strings.Cut(name, ".")
	if match := lastNumber.FindStringSubmatch(label); match != nil {
		if number, err := strconv.ParseUint(match[1], 10, 64); err == nil {
			return (number + p.size - 1) % p.size
		}
	}
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name)) // It never fails.
	return hash.Sum64() % p.size
}

// Assign gives each host an address: that of its row, else the one that it
// already has, else the first free one from its home. Given maps the names of
// existing hosts, also those not in the spreadsheet, to their addresses.
func (t Template) Assign(hosts []Host, given Addresses) error {
	var mistakes Mistakes
	if t.Range == "" {
		if t.Gateway != "" {
			return errors.New("a gateway needs an address range; give one, or leave both out for DHCP")
		}
		for _, h := range hosts {
			if h.IP.IsValid() {
				mistakes.Add(h.Row, "ip", "an address needs its subnet; give --range and --gateway")
			} else if given.first(h.Name).IsValid() && !t.IsZero() {
				mistakes.Add(h.Row, "ip", "the host has %s, and would lose it; give --range and --gateway again, or for DHCP delete its NMStateConfig", given.first(h.Name))
			}
		}
		return mistakes.Err()
	}
	p, err := parsePool(t.Range)
	if err != nil {
		return err
	}
	if gateway, err := netip.ParseAddr(t.Gateway); err != nil || !p.subnet.Contains(gateway) && !gateway.IsLinkLocalUnicast() {
		return fmt.Errorf("the gateway %q is not an address in %s; give one", t.Gateway, p.subnet)
	}
	holder := t.holders(hosts, given)
	for i := range hosts {
		switch h := &hosts[i]; {
		case !h.IP.IsValid():
			if address := given.first(h.Name); address.IsValid() && !p.usable(address) {
				mistakes.Add(h.Row, "ip", "the host has %s, which is outside %s; to move it, put its new address here", address, p.subnet)
			}
			h.IP = given.first(h.Name)
		case !p.usable(h.IP):
			mistakes.Add(h.Row, "ip", "%s is not a host's address in %s", h.IP, p.subnet)
		case !p.hasPrefix(h.Prefix):
			mistakes.Add(h.Row, "ip", "/%s is not the prefix of the range, which is /%d; correct one of them", h.Prefix, p.subnet.Bits())
		case holder[h.IP] != "":
			mistakes.Add(h.Row, "ip", "%s belongs to %s", h.IP, holder[h.IP])
		default:
			holder[h.IP] = h.Name
		}
	}
	for i := range hosts {
		h := &hosts[i]
		for step, home := uint64(0), p.home(h.Name); step < p.size && !h.IP.IsValid(); step++ {
			if address := p.at((home + step) % p.size); holder[address] == "" && p.usable(address) {
				h.IP, h.Displaced, holder[address] = address, step > 0, h.Name
			}
		}
		if !h.IP.IsValid() {
			mistakes.Add(h.Row, "ip", "the range %s has no address left; widen it", t.Range)
		}
	}
	return mistakes.Err()
}

// holders names whoever has each address that no row may take.
func (t Template) holders(hosts []Host, given Addresses) map[netip.Addr]string {
	holder, moving := map[netip.Addr]string{}, map[string]bool{}
	hold := func(text, name string) {
		if address, err := netip.ParseAddr(text); err == nil {
			holder[address] = name
		}
	}
	for _, h := range hosts {
		if place, err := url.Parse(h.BMC); err == nil {
			hold(place.Hostname(), "the BMC of "+h.Name)
		}
		moving[h.Name] = h.IP.IsValid()
	}
	for _, text := range append([]string{t.Gateway}, t.DNS...) {
		hold(text, "the gateway or a DNS server")
	}
	for name, addresses := range given {
		for _, address := range addresses {
			if !moving[name] {
				holder[address] = name
			}
		}
	}
	return holder
}

// object is a piece of an nmstate document, whose schema is not ours.
type object = map[string]any

// network returns a host's cards and its nmstate document.
func (t Template) network(h Host) ([]netconfig.NIC, []byte, error) {
	cards := []netconfig.NIC{{Name: "eth0", MAC: h.MAC}}
	interfaces := []object{{"name": "eth0", "type": "ethernet"}}
	if t.Bond != "" {
		cards = append(cards, netconfig.NIC{Name: "eth1", MAC: h.MAC2})
		interfaces = []object{{"name": "bond0", "type": "bond", "link-aggregation": object{"mode": t.Bond, "options": object{"miimon": 100}, "port": []string{"eth0", "eth1"}}}}
	}
	if parent := interfaces[0]["name"]; t.VLAN != 0 {
		interfaces = append(interfaces, object{"name": fmt.Sprint(parent, ".", t.VLAN), "type": "vlan", "vlan": object{"base-iface": parent, "id": t.VLAN}})
	}
	for _, each := range interfaces {
		if t.MTU != 0 {
			each["mtu"] = t.MTU
		}
	}
	top, document := interfaces[len(interfaces)-1], object{"interfaces": interfaces}
	if p, err := parsePool(t.Range); err != nil {
		top["ipv4"] = object{"enabled": true, "dhcp": true}
	} else {
		family, everywhere := "ipv4", "0.0.0.0/0"
		if h.IP.Is6() {
			family, everywhere = "ipv6", "::/0"
		}
		top[family] = object{"enabled": true, "dhcp": false, "address": []object{{"ip": h.IP.String(), "prefix-length": p.subnet.Bits()}}}
		document["routes"] = object{"config": []object{{"destination": everywhere, "next-hop-address": t.Gateway, "next-hop-interface": top["name"]}}}
	}
	if len(t.DNS) > 0 {
		document["dns-resolver"] = object{"config": object{"server": t.DNS}}
	}
	text, err := json.Marshal(document)
	if err == nil {
		_, err = netconfig.Parse(text, cards)
	}
	return cards, text, err
}

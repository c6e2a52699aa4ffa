package netconfig

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"slices"
	"strings"
)

// maxDecodedBytes is several times what an image's area can hold packed.
const maxDecodedBytes = 64 << 20

// CheckFleet finds a MAC or an address that two hosts have. Two objects with
// the very same cards and no interface in common describe one host, and pass.
func CheckFleet(hosts []*Host) error {
	macs, addresses := map[string][]*Host{}, map[netip.Addr]*Host{}
	for _, h := range hosts {
		for _, mac := range h.allMACs() {
			for _, other := range macs[mac] {
				if !h.complements(other) {
					return fmt.Errorf("%s and %s both have the MAC address %s; correct one of them", other.Source, h.Source, mac)
				}
			}
			macs[mac] = append(macs[mac], h)
		}
		for _, i := range h.Interfaces {
			for _, address := range slices.Concat(i.IPv4.Addresses, i.IPv6.Addresses) {
				if other := addresses[address.Addr()]; other != nil && !address.Addr().IsLinkLocalUnicast() {
					return fmt.Errorf("%s and %s both have the address %s (%s%s); correct one of them", other.Source, h.Source, address.Addr(), i.Name, addressField(address.Addr()))
				}
				addresses[address.Addr()] = h
			}
		}
	}
	return nil
}

func (h *Host) allMACs() []string {
	var macs []string
	for _, nic := range h.NICs {
		macs = append(macs, nic.MAC)
	}
	for _, i := range h.Interfaces {
		if i.SetMAC != "" && !slices.Contains(macs, i.SetMAC) {
			macs = append(macs, i.SetMAC)
		}
	}
	return macs
}

func (h *Host) complements(other *Host) bool {
	return slices.Equal(h.NICs, other.NICs) && !slices.ContainsFunc(h.Interfaces, func(i Interface) bool { return other.Interface(i.Name) != nil })
}

// sorted returns the hosts in an order that depends only on what they say.
func sorted(hosts []*Host) []*Host {
	key := func(h *Host) string {
		if len(h.NICs) == 0 || len(h.Interfaces) == 0 {
			return ""
		}
		return h.NICs[0].MAC + h.Interfaces[0].Name
	}
	return slices.SortedStableFunc(slices.Values(hosts), func(a, b *Host) int { return strings.Compare(key(a), key(b)) })
}

// Encode returns the file at wire.NetworkPath. Neither the order of the hosts
// nor their sources change it.
func Encode(hosts []*Host) ([]byte, error) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	err := errors.Join(json.NewEncoder(packer).Encode(sorted(hosts)), packer.Close())
	return packed.Bytes(), err
}

// Decode reads what Encode wrote.
func Decode(data []byte) ([]*Host, error) {
	var hosts []*Host
	unpacker, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		err = json.NewDecoder(io.LimitReader(unpacker, maxDecodedBytes)).Decode(&hosts)
	}
	if err != nil {
		return nil, fmt.Errorf("the static networks are damaged: %w", err)
	}
	return slices.DeleteFunc(hosts, func(h *Host) bool { return h == nil }), nil
}

// Select returns the network of the host that has these permanent MACs, in any
// spelling, or nil if none is meant for it. Several that match all apply.
func Select(hosts []*Host, macs []string) *Host {
	own := map[string]bool{}
	for _, text := range macs {
		if mac, err := CanonicalMAC(text); err == nil {
			own[mac] = true
		}
	}
	var matches []*Host
	for _, h := range hosts {
		if len(h.NICs) == 0 || slices.ContainsFunc(h.NICs, func(nic NIC) bool { return own[nic.MAC] }) {
			matches = append(matches, h)
		}
	}
	if len(matches) == 0 {
		return nil
	}
	merged := &Host{}
	for _, h := range sorted(matches) {
		merged.add(h)
	}
	return merged
}

// add takes in another document. Each has its own names, so one that is taken gets a number.
func (h *Host) add(other *Host) {
	names := map[string]string{"": ""}
	for _, i := range other.Interfaces {
		name := i.Name
		isRealCard := i.Type == Ethernet && i.MAC == ""
		for n := 2; !isRealCard && (h.Interface(name) != nil || name != i.Name && other.Interface(name) != nil); n++ {
			suffix := fmt.Sprint("-", n)
			name = i.Name[:min(len(i.Name), maxDeviceName-len(suffix))] + suffix
		}
		names[i.Name] = name
		if h.Interface(name) == nil {
			h.Interfaces = append(h.Interfaces, Interface{Name: name})
		}
	}
	for _, i := range other.Interfaces {
		i.Name, i.Controller, i.Parent = names[i.Name], names[i.Controller], names[i.Parent]
		if primary := i.Options["primary"]; primary != "" {
			i.Options = maps.Clone(i.Options)
			i.Options["primary"] = names[primary]
		}
		// A card that both know by its real name keeps the settings that say something.
		if place := h.Interface(i.Name); !place.IPv4.Enabled && !place.IPv6.Enabled && place.Controller == "" {
			*place = i
		}
	}
	for _, r := range other.Routes {
		r.Interface = names[r.Interface]
		h.Routes = append(h.Routes, r)
	}
	h.NICs = appendNew(h.NICs, other.NICs)
	h.DNS.Servers, h.DNS.Search = appendNew(h.DNS.Servers, other.DNS.Servers), appendNew(h.DNS.Search, other.DNS.Search)
}

func appendNew[T comparable](list, more []T) []T {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

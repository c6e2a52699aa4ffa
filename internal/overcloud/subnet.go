package overcloud

import (
	"errors"
	"fmt"
	"net/netip"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
)

// Subnet is one subnet of a Layout.
type Subnet struct {
	ospv1.Subnet
	Network *Network
	// Block is the one from which hosts get addresses.
	Block  ospv1.AddressBlock
	Prefix netip.Prefix

	first, last, gateway netip.Addr
	static               map[string]netip.Addr
}

func (s *Subnet) read() error {
	switch {
	case !plainName.MatchString(s.Name):
		return errors.New("a name takes at most 63 letters, digits, hyphens and underscores")
	case s.VLAN < 0 || s.VLAN > 4094:
		return fmt.Errorf("vlan is %d; use 1 to 4094, or leave it out", s.VLAN)
	case s.IPv4.CIDR == "" && s.IPv6.CIDR == "":
		return errors.New("it has no cidr; give it an ipv4 or an ipv6 block")
	}
	// IPv4 comes last, so that it is the block that stays.
	if err := s.useBlock(s.IPv6, "ipv6"); err != nil {
		return fmt.Errorf("ipv6: %w", err)
	}
	if err := s.useBlock(s.IPv4, "ipv4"); err != nil {
		return fmt.Errorf("ipv4: %w", err)
	}
	return nil
}

func (s *Subnet) useBlock(block ospv1.AddressBlock, family string) (err error) {
	if block.CIDR == "" {
		return nil
	}
	s.Block, s.gateway = block, netip.Addr{}
	if s.Prefix, err = netip.ParsePrefix(block.CIDR); err != nil || s.Prefix.Addr().Is4() != (family == "ipv4") {
		return fmt.Errorf("cidr %.80q is not an %s prefix with its length; correct it", block.CIDR, family)
	}
	if s.Prefix != s.Prefix.Masked() {
		return fmt.Errorf("cidr %s has host bits set; write %s", s.Prefix, s.Prefix.Masked())
	}
	if s.first, err = s.parseMember(block.AllocationStart); err != nil {
		return fmt.Errorf("allocationStart %w", err)
	}
	if s.last, err = s.parseMember(block.AllocationEnd); err != nil {
		return fmt.Errorf("allocationEnd %w", err)
	}
	if s.last.Less(s.first) {
		return fmt.Errorf("allocationEnd %s comes before allocationStart %s; swap them", s.last, s.first)
	}
	if block.Gateway != "" {
		if s.gateway, err = parseAddress(block.Gateway); err != nil {
			return fmt.Errorf("gateway %w", err)
		}
	}
	for _, route := range block.Routes {
		if _, err := netip.ParsePrefix(route.Destination); err != nil {
			return fmt.Errorf("the destination %.80q is not a prefix with its length; correct it", route.Destination)
		}
		if _, err := parseAddress(route.Nexthop); err != nil {
			return fmt.Errorf("the nexthop %w", err)
		}
	}
	return nil
}

func parseAddress(text string) (netip.Addr, error) {
	address, err := netip.ParseAddr(text)
	if err != nil || address.Zone() != "" {
		return address, fmt.Errorf("%.80q is not an IP address; correct it", text)
	}
	return address, nil
}

func (s *Subnet) parseMember(text string) (netip.Addr, error) {
	address, err := parseAddress(text)
	if err == nil && !s.Prefix.Contains(address) {
		err = fmt.Errorf("%s is outside %s; correct one of them", address, s.Prefix)
	}
	return address, err
}

// forHost is false for the gateway, the prefix itself, and IPv4's broadcast address.
func (s *Subnet) forHost(address netip.Addr) bool {
	edge := address == s.Prefix.Addr() || address.Is4() && !s.Prefix.Contains(address.Next())
	return address != s.gateway && (!edge || s.Prefix.Bits() >= address.BitLen()-1)
}

package baremetalset

import (
	"net/netip"
	"slices"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/netconfig"
	"github.com/rackwake/rackwake/internal/overcloud"
)

// network has only the control-plane address, as the playbooks set up the rest.
// It finds the card by MAC, since the installed system may name it otherwise.
func (r *round) network(name string, h *hoststore.Host) (*netconfig.Host, error) {
	if err := r.checkDNS(); err != nil {
		return nil, err
	}
	layout, err := r.objects.Layout()
	if err != nil {
		return nil, err
	}
	spec, addresses := &r.set.Spec, r.reserved[name].IPAddresses
	at := slices.IndexFunc(layout.ControlPlane.Subnets, func(subnet *overcloud.Subnet) bool { return addresses[subnet.Name] != "" })
	if at < 0 {
		return nil, problem(ospv1.StateError, ospv1.ReasonAddressConflict, "the Agent %s is labelled as %.80q, which has no address in this set; mark it with %s=true", h.Agent.Name, name, ospv1.DeleteHostAnnotation)
	}
	subnet := layout.ControlPlane.Subnets[at]
	card := netconfig.Interface{Name: spec.CtlplaneInterface, Type: netconfig.Ethernet, MAC: macOf(spec.CtlplaneInterface, h), MTU: layout.ControlPlane.MTU}
	if card.MAC == "" {
		return nil, invalid("%s has no interface named %.80q; correct ctlplaneInterface", name, card.Name)
	}
	// The layout, or checkDNS, has checked each text that is parsed here.
	address, everywhere := netip.MustParsePrefix(addresses[subnet.Name]), "::/0"
	if ip := (netconfig.IP{Enabled: true, Addresses: []netip.Prefix{address}}); address.Addr().Is4() {
		card.IPv4, everywhere = ip, "0.0.0.0/0"
	} else {
		card.IPv6 = ip
	}
	network := &netconfig.Host{Interfaces: []netconfig.Interface{card}}
	routes := subnet.Block.Routes
	if gateway := subnet.Block.Gateway; gateway != "" {
		routes = append([]ospv1.Route{{Destination: everywhere, Nexthop: gateway}}, routes...)
	}
	for _, route := range routes {
		via := netip.MustParseAddr(route.Nexthop)
		network.Routes = append(network.Routes, netconfig.Route{
			Destination: netip.MustParsePrefix(route.Destination).Masked(), Gateway: via, Interface: card.Name, Table: netconfig.MainTable,
			OnLink: !subnet.Prefix.Contains(via) && !via.IsLinkLocalUnicast(),
		})
	}
	network.DNS.Search = firstList(spec.DNSSearchDomains, layout.Config.Spec.DNSSearchDomains)
	for _, server := range firstList(spec.BootstrapDNS, layout.Config.Spec.DNSServers) {
		network.DNS.Servers = append(network.DNS.Servers, netip.MustParseAddr(server))
	}
	return network, nil
}

func (r *round) checkDNS() error {
	if err := overcloud.CheckDNS(r.set.Spec.BootstrapDNS, r.set.Spec.DNSSearchDomains); err != nil {
		return invalid("bootstrapDns or dnsSearchDomains: %v", err)
	}
	return nil
}

func firstList(own, fallback []string) []string {
	if len(own) > 0 {
		return own
	}
	return fallback
}

package tripleo

import (
	"fmt"
	"net/netip"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/overcloud"
)

const (
	resourcePrefix = "OS::TripleO::"
	vipPortName    = "control_virtual_ip"
)

// neutronPort describes a port as Neutron would have, had it made one.
type neutronPort struct {
	Name     string       `json:"name,omitempty"`
	FixedIPs []fixedIP    `json:"fixed_ips"`
	Subnets  []portSubnet `json:"subnets,omitempty"`
	Network  portNetwork  `json:"network,omitzero"`
}

type fixedIP struct {
	Address    netip.Addr `json:"ip_address"`
	UseNeutron *bool      `json:"use_neutron,omitempty"`
}

// portSubnet leaves out a list that is nil, and writes one that is empty.
type portSubnet struct {
	Name        string        `json:"name,omitempty"`
	CIDR        string        `json:"cidr,omitempty"`
	Gateway     *string       `json:"gateway_ip,omitempty"`
	Routes      []ospv1.Route `json:"host_routes,omitzero"`
	Nameservers []string      `json:"dns_nameservers,omitzero"`
	IPVersion   int           `json:"ip_version,omitempty"`
}

type portNetwork struct {
	Name      string   `json:"name,omitempty"`
	DNSDomain string   `json:"dns_domain,omitempty"`
	MTU       int      `json:"mtu,omitempty"`
	Tags      []string `json:"tags"`
}

type portAddress struct {
	Address netip.Addr   `json:"ip_address"`
	URI     string       `json:"ip_address_uri"`
	Subnet  netip.Prefix `json:"ip_subnet"`
}

type networkAttributes struct {
	Network portNetwork           `json:"network"`
	Subnets map[string]portSubnet `json:"subnets"`
}

func (a address) port() neutronPort { return neutronPort{FixedIPs: []fixedIP{{Address: a.Addr}}} }

func (a address) taggedPort(subnet portSubnet) neutronPort {
	port := a.port()
	port.Subnets, port.Network.Tags = []portSubnet{subnet}, []string{a.subnet.Prefix.String()}
	return port
}

func (a address) forms() portAddress {
	uri := a.String()
	if a.Is6() {
		uri = "[" + uri + "]"
	}
	return portAddress{a.Addr, uri, netip.PrefixFrom(a.Addr, a.subnet.Prefix.Bits())}
}

func routing(subnet *overcloud.Subnet) portSubnet {
	return portSubnet{CIDR: subnet.Prefix.String(), Gateway: &subnet.Block.Gateway, Routes: append([]ospv1.Route{}, subnet.Block.Routes...)}
}

func ipVersion(subnet *overcloud.Subnet) int {
	if subnet.Prefix.Addr().Is4() {
		return 4
	}
	return 6
}

func subnetKey(subnet *overcloud.Subnet) string { return subnet.Name + "-subnet" }

func (m *model) config() environment {
	env := environment{Registry: map[string]string{}, Parameters: map[string]any{
		"StackAction": "CREATE", "DeployIdentifier": "OSP_DIRECTOR_OPERATOR_DEPLOY_IDENTIFIER",
		"SoftwareConfigTransport": "POLL_SERVER_HEAT", "RootStackName": "overcloud", "NeutronPublicInterface": "nic3",
	}}
	hostnames := map[string]string{}
	for _, r := range m.nodeRoles {
		env.Parameters[r.name+"Count"] = len(r.hosts)
		env.Parameters[r.name+"HostnameFormat"] = r.lower() + "-%index%"
		for index, h := range r.hosts {
			hostnames[fmt.Sprintf("%s-%d", r.lower(), index)] = h.name
		}
	}
	env.Parameters["HostnameMap"] = hostnames
	if m.isTrain() {
		m.addTrainRegistry(env.Registry)
		m.addTrainParameters(env.Parameters)
	} else {
		env.Registry[resourcePrefix+"Server"] = "deployed-server/deployed-server.yaml"
		m.addWallabyNodes(env.Parameters)
		m.addWallabyNetworks(env.Parameters)
	}
	return env
}

func (m *model) addTrainRegistry(registry map[string]string) {
	set := func(target string, names ...string) {
		for _, name := range names {
			registry[resourcePrefix+name] = target
		}
	}
	set("OS::Heat::None", "Services::Docker", "OVNMacAddressNetwork", "OVNMacAddressPort")
	set("deployment/podman/podman-baremetal-ansible.yaml", "Services::Podman")
	set("deployed-server/deployed-neutron-port.yaml", "DeployedServer::ControlPlanePort", "Network::Ports::ControlPlaneVipPort")
	set("network/ports/net_vip_map_external.yaml", "Network::Ports::NetVipMap")
	for _, name := range []string{"Redis", "OVNDBs", "External", "InternalApi", "Storage", "StorageMgmt"} {
		set("network/ports/noop.yaml", "Network::Ports::"+name+"VipPort")
	}
	for _, r := range m.nodeRoles {
		if r.vm {
			set(r.lower()+"-nic-template.yaml", r.name+"::Net::SoftwareConfig")
		}
		for _, network := range m.networksOf(r) {
			set("network/ports/"+network.NameLower+"_from_pool.yaml", r.name+"::Ports::"+network.Name+"Port")
		}
	}
}

func (m *model) addTrainParameters(parameters map[string]any) {
	parameters["ManageNetworks"], parameters["MistralDockerGroup"], parameters["ContainerCli"] = false, false, "podman"
	ports := map[string]neutronPort{}
	for network, vip := range m.vips {
		if network == m.ControlPlane {
			parameters["ControlPlaneIP"], ports[vipPortName] = vip.Addr, vip.taggedPort(routing(vip.subnet))
		} else {
			parameters[network.Name+"NetworkVip"] = vip.Addr
		}
	}
	for _, r := range m.nodeRoles {
		pools, networks := map[string][]netip.Addr{}, m.networksOf(r)
		for _, h := range r.hosts {
			own := h.addresses[m.ControlPlane]
			ports[h.name+"-"+m.ControlPlane.NameLower] = own.taggedPort(routing(own.subnet))
			for _, network := range networks {
				pools[network.NameLower] = append(pools[network.NameLower], h.addresses[network].Addr)
			}
		}
		parameters[r.name+"IPs"] = pools
	}
	parameters["DeployedServerPortMap"] = ports
}

func (m *model) addWallabyNodes(parameters map[string]any) {
	ports, nodes, bridges := map[string]neutronPort{}, map[string]map[string]portAddress{}, map[string]map[string]string{}
	for _, r := range m.nodeRoles {
		if r.vm {
			parameters[r.name+"NetworkConfigTemplate"] = wallabyTemplateName(r)
		}
		parameters[r.name+"ControlPlaneSubnet"] = subnetKey(r.hosts[0].addresses[m.ControlPlane].subnet)
		for _, h := range r.hosts {
			ports[h.name+"-"+m.ControlPlane.NameLower] = h.addresses[m.ControlPlane].port()
			nodes[h.name], bridges[h.name] = map[string]portAddress{}, h.macs
			for network, own := range h.addresses {
				nodes[h.name][network.NameLower] = own.forms()
			}
		}
	}
	parameters["DeployedServerPortMap"], parameters["NodePortMap"], parameters["OVNStaticBridgeMacMappings"] = ports, nodes, bridges
}

func (m *model) addWallabyNetworks(parameters map[string]any) {
	vips := map[string]portAddress{}
	for network, vip := range m.vips {
		if network != m.ControlPlane {
			vips[network.NameLower] = vip.forms()
			continue
		}
		port := vip.taggedPort(portSubnet{IPVersion: ipVersion(vip.subnet)})
		port.Name = vipPortName
		parameters["ControlPlaneVipData"], parameters["ControlPlaneSubnet"] = port, subnetKey(vip.subnet)
	}
	parameters["VipPortMap"] = vips
	for service, vip := range m.serviceVIPs {
		parameters[service+"VirtualFixedIPs"] = []fixedIP{{Address: vip.Addr, UseNeutron: new(false)}}
	}
	ctl := m.ControlPlane
	attributes := networkAttributes{
		Network: portNetwork{Name: ctl.NameLower, DNSDomain: overcloud.NetName(ctl.NameLower) + "." + m.Domain + ".", MTU: ctl.MTU},
		Subnets: map[string]portSubnet{},
	}
	for _, subnet := range ctl.Subnets {
		entry := routing(subnet)
		entry.Name, entry.IPVersion, entry.Nameservers = subnetKey(subnet), ipVersion(subnet), append([]string{}, m.Config.Spec.DNSServers...)
		attributes.Subnets[entry.Name] = entry
		attributes.Network.Tags = append(attributes.Network.Tags, entry.CIDR)
	}
	parameters["CtlplaneNetworkAttributes"] = attributes
}

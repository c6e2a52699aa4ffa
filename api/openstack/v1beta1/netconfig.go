package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// OpenStackNetConfig describes an overcloud's networks. A namespace has one.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=openstacknetconfigs,shortName=osnetconfig;osnetsconfig;osnetcfg;osnetscfg
// +kubebuilder:printcolumn:name="Networks Desired",type=integer,JSONPath=`.status.provisioningStatus.netDesiredCount`
// +kubebuilder:printcolumn:name="Networks Ready",type=integer,JSONPath=`.status.provisioningStatus.netReadyCount`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.provisioningStatus.state`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.provisioningStatus.reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type OpenStackNetConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec   NetConfigSpec   `json:"spec"`
	Status NetConfigStatus `json:"status,omitzero"`
}

// OpenStackNetConfigList is a list of OpenStackNetConfig objects.
//
// +kubebuilder:object:root=true
type OpenStackNetConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []OpenStackNetConfig `json:"items"`
}

// NetConfigSpec lists networks and fixed addresses.
type NetConfigSpec struct {
	// AttachConfigurations describes bridges on cluster nodes. It is accepted and ignored.
	AttachConfigurations map[string]runtime.RawExtension `json:"attachConfigurations,omitempty"`
	// +kubebuilder:default=localdomain
	DomainName       string   `json:"domainName,omitempty"`
	DNSServers       []string `json:"dnsServers,omitempty"`
	DNSSearchDomains []string `json:"dnsSearchDomains,omitempty"`
	// +required
	// +kubebuilder:validation:MaxItems=64
	Networks []Network `json:"networks"`
	// OVNBridgeMacMappings lists the physical networks on which each node gets a MAC.
	OVNBridgeMacMappings BridgeMappings `json:"ovnBridgeMacMappings,omitzero"`
	// PreserveReservations keeps a removed host's addresses for the next host of that name.
	// +kubebuilder:default=true
	PreserveReservations *bool `json:"preserveReservations,omitempty"`
	// Reservations fixes addresses, by host name.
	Reservations map[string]StaticReservation `json:"reservations,omitempty"`
}

// Network is one network of the overcloud.
type Network struct {
	// Name is the network's name in templates, such as InternalApi.
	// +required
	Name string `json:"name"`
	// NameLower is its name in variables, such as internal_api.
	// +required
	NameLower string `json:"nameLower"`
	// IsControlPlane marks the provisioning network. With none marked, it is the one named ctlplane.
	IsControlPlane bool `json:"isControlPlane,omitempty"`
	// +kubebuilder:default=1500
	MTU int `json:"mtu,omitempty"`
	// VIP gives the control plane a virtual address on this network.
	// +kubebuilder:default=true
	VIP *bool `json:"vip,omitempty"`
	// +required
	// +kubebuilder:validation:MaxItems=128
	Subnets []Subnet `json:"subnets"`
}

// Subnet is one segment of a network. Hosts get IPv4 addresses if it has them, else IPv6.
type Subnet struct {
	// Name is what sets list under networks.
	// +required
	Name string `json:"name"`
	// AttachConfiguration is accepted and ignored.
	AttachConfiguration string `json:"attachConfiguration,omitempty"`
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=4094
	VLAN int          `json:"vlan,omitempty"`
	IPv4 AddressBlock `json:"ipv4,omitzero"`
	IPv6 AddressBlock `json:"ipv6,omitzero"`
}

// AddressBlock is a prefix, and the range of it from which hosts get addresses.
type AddressBlock struct {
	// +required
	CIDR string `json:"cidr"`
	// +required
	AllocationStart string `json:"allocationStart"`
	// +required
	AllocationEnd string  `json:"allocationEnd"`
	Gateway       string  `json:"gateway,omitempty"`
	Routes        []Route `json:"routes,omitempty"`
}

// Route is a static route.
type Route struct {
	// +required
	Destination string `json:"destination"`
	// +required
	Nexthop string `json:"nexthop"`
}

// BridgeMappings lists physical networks. The default is one, datacentre.
type BridgeMappings struct {
	// +kubebuilder:validation:MaxItems=16
	PhysNetworks []PhysNetwork `json:"physNetworks,omitempty"`
	// PreserveReservations is accepted and ignored here; set it in the spec itself.
	PreserveReservations *bool `json:"preserveReservations,omitempty"`
}

// PhysNetwork is a physical network of OVN.
type PhysNetwork struct {
	// +kubebuilder:default=datacentre
	Name string `json:"name,omitempty"`
	// MACPrefix is the first three bytes of its MACs.
	// +kubebuilder:default="fa:16:3a"
	MACPrefix string `json:"macPrefix,omitempty"`
}

// StaticReservation fixes one host's addresses.
type StaticReservation struct {
	// IPReservations is by subnet.
	IPReservations map[string]string `json:"ipReservations,omitempty"`
	// MACReservations is by physical network.
	MACReservations map[string]string `json:"macReservations,omitempty"`
}

// NetConfigStatus lists every host's addresses.
type NetConfigStatus struct {
	Hosts              map[string]HostAddresses `json:"hosts,omitempty"`
	ProvisioningStatus NetConfigProgress        `json:"provisioningStatus,omitzero"`
	Conditions         Conditions               `json:"conditions,omitempty"`
}

// HostAddresses holds what one host was given.
type HostAddresses struct {
	// IPAddresses is address/prefix by subnet.
	IPAddresses map[string]string `json:"ipaddresses"`
	// OVNBridgeMACAddresses is by physical network.
	OVNBridgeMACAddresses map[string]string `json:"ovnBridgeMacAdresses"`
}

// NetConfigProgress counts the objects that a NetConfig makes.
type NetConfigProgress struct {
	State               string `json:"state,omitempty"`
	Reason              string `json:"reason,omitempty"`
	AttachDesiredCount  int    `json:"attachDesiredCount,omitempty"`
	AttachReadyCount    int    `json:"attachReadyCount,omitempty"`
	NetDesiredCount     int    `json:"netDesiredCount,omitempty"`
	NetReadyCount       int    `json:"netReadyCount,omitempty"`
	PhysNetDesiredCount int    `json:"physNetDesiredCount,omitempty"`
	PhysNetReadyCount   int    `json:"physNetReadyCount,omitempty"`
}

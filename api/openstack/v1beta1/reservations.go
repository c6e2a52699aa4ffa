package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// OpenStackNet is one subnet, and the record of the addresses that were given on it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=openstacknets,shortName=osnet;osnets
// +kubebuilder:printcolumn:name="CIDR",type=string,JSONPath=`.spec.cidr`
// +kubebuilder:printcolumn:name="VLAN",type=integer,JSONPath=`.spec.vlan`
// +kubebuilder:printcolumn:name="MTU",type=integer,JSONPath=`.spec.mtu`
// +kubebuilder:printcolumn:name="Gateway",type=string,JSONPath=`.spec.gateway`
// +kubebuilder:printcolumn:name="Reserved IPs",type=integer,JSONPath=`.status.reservedIpCount`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.currentState`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type OpenStackNet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec   NetSpec   `json:"spec"`
	Status NetStatus `json:"status,omitzero"`
}

// OpenStackNetList is a list of OpenStackNet objects.
//
// +kubebuilder:object:root=true
type OpenStackNetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []OpenStackNet `json:"items"`
}

// NetSpec is written by the hub, from the OpenStackNetConfig.
type NetSpec struct {
	// Name is the network's name.
	// +required
	Name string `json:"name"`
	// NameLower is the subnet's name.
	// +required
	NameLower           string `json:"nameLower"`
	AddressBlock        `json:",inline"`
	AttachConfiguration string `json:"attachConfiguration,omitempty"`
	DomainName          string `json:"domainName,omitempty"`
	// +kubebuilder:default=1500
	MTU int `json:"mtu,omitempty"`
	// +kubebuilder:default=true
	VIP *bool `json:"vip,omitempty"`
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=4094
	VLAN int `json:"vlan,omitempty"`
	// RoleReservations is by role.
	RoleReservations map[string]RoleReservation `json:"roleReservations,omitempty"`
}

// RoleReservation holds one role's addresses on a subnet.
type RoleReservation struct {
	// AddToPredictableIPs puts the role in the rendered files.
	AddToPredictableIPs bool `json:"addToPredictableIPs"`
	// Reservations is sorted by host name.
	Reservations []IPReservation `json:"reservations"`
}

// IPReservation is one address.
type IPReservation struct {
	// +required
	Hostname string `json:"hostname"`
	// +required
	IP         string `json:"ip"`
	VIP        bool   `json:"vip"`
	ServiceVIP bool   `json:"serviceVIP"`
	// Deleted marks an address that is kept for a host that was removed.
	Deleted bool `json:"deleted"`
}

// NetStatus mirrors the reservations.
type NetStatus struct {
	CurrentState string `json:"currentState"`
	// Reservations is by host name.
	Reservations    map[string]HostReservation `json:"reservations,omitempty"`
	ReservedIPCount int                        `json:"reservedIpCount"`
	Conditions      Conditions                 `json:"conditions,omitempty"`
}

// HostReservation is one host's address on a subnet.
type HostReservation struct {
	IP      string `json:"ip"`
	Deleted bool   `json:"deleted"`
}

// OpenStackIPSet asks for host names and addresses for one role.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=openstackipsets,shortName=osipset;osipsets;osips
// +kubebuilder:printcolumn:name="Desired",type=integer,JSONPath=`.spec.hostCount`
// +kubebuilder:printcolumn:name="Reserved",type=integer,JSONPath=`.status.reserved`
// +kubebuilder:printcolumn:name="Networks",type=integer,JSONPath=`.status.networks`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.status=="True")].type`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.status=="True")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type OpenStackIPSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec   IPSetSpec   `json:"spec"`
	Status IPSetStatus `json:"status,omitzero"`
}

// OpenStackIPSetList is a list of OpenStackIPSet objects.
//
// +kubebuilder:object:root=true
type OpenStackIPSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []OpenStackIPSet `json:"items"`
}

// IPSetSpec says how many hosts a role has, and on which subnets.
type IPSetSpec struct {
	// +required
	// +kubebuilder:validation:MaxLength=50
	// +kubebuilder:validation:Pattern=`^[A-Za-z]([A-Za-z0-9-]*[A-Za-z0-9])?$`
	RoleName string `json:"roleName"`
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2000
	HostCount int `json:"hostCount"`
	// Networks lists subnets by name.
	// +kubebuilder:default={ctlplane}
	Networks []string `json:"networks,omitempty"`
	// VIP marks the control plane's virtual address.
	VIP bool `json:"vip,omitempty"`
	// ServiceVIP marks the virtual address of one service.
	ServiceVIP bool `json:"serviceVIP,omitempty"`
	// AddToPredictableIPs puts the role in the rendered files.
	// +kubebuilder:default=true
	AddToPredictableIPs *bool `json:"addToPredictableIPs,omitempty"`
	// DeletedHosts names the hosts that go when hostCount is lowered.
	DeletedHosts []string `json:"deletedHosts,omitempty"`
}

// IPSetStatus lists the role's hosts.
type IPSetStatus struct {
	Hosts      map[string]ReservedHost `json:"hosts,omitempty"`
	Networks   int                     `json:"networks,omitempty"`
	Reserved   int                     `json:"reserved,omitempty"`
	Conditions Conditions              `json:"conditions,omitempty"`
}

// ReservedHost is a host name with its addresses.
type ReservedHost struct {
	Hostname string `json:"hostname"`
	// HostRef names the machine, or is "unassigned".
	HostRef string `json:"hostRef"`
	// IPAddresses is address/prefix by subnet.
	IPAddresses map[string]string `json:"ipaddresses,omitempty"`
}

// OpenStackMACAddress is the record of the MACs that were given to nodes' OVN bridges.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=openstackmacaddresses,shortName=osmacaddress;osmacaddresses;osmacaddr;osmacaddrs
// +kubebuilder:printcolumn:name="Reserved MACs",type=integer,JSONPath=`.status.reservedMACCount`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.currentState`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type OpenStackMACAddress struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec   MACAddressSpec   `json:"spec"`
	Status MACAddressStatus `json:"status,omitzero"`
}

// OpenStackMACAddressList is a list of OpenStackMACAddress objects.
//
// +kubebuilder:object:root=true
type OpenStackMACAddressList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []OpenStackMACAddress `json:"items"`
}

// MACAddressSpec is written by the hub, from the OpenStackNetConfig.
type MACAddressSpec struct {
	// +required
	PhysNetworks []PhysNetwork `json:"physNetworks"`
	// RoleReservations is by role.
	RoleReservations map[string]RoleMACs `json:"roleReservations,omitempty"`
}

// RoleMACs holds one role's MACs.
type RoleMACs struct {
	// Reservations is by host name.
	Reservations map[string]HostMACs `json:"reservations"`
}

// HostMACs holds one host's MACs.
type HostMACs struct {
	// Reservations is by physical network.
	Reservations map[string]string `json:"reservations"`
	// Deleted marks MACs that are kept for a host that was removed.
	Deleted bool `json:"deleted"`
}

// MACAddressStatus mirrors the reservations.
type MACAddressStatus struct {
	CurrentState string `json:"currentState"`
	// MACReservations is by host name.
	MACReservations  map[string]HostMACs `json:"macReservations,omitempty"`
	ReservedMACCount int                 `json:"reservedMACCount"`
	Conditions       Conditions          `json:"conditions,omitempty"`
}

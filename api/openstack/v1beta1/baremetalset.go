package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// OpenStackBaremetalSet claims hosts for one role, and installs an image on them.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=openstackbaremetalsets,shortName=osbmset;osbmsets;osbms
// +kubebuilder:printcolumn:name="Desired",type=integer,JSONPath=`.spec.count`
// +kubebuilder:printcolumn:name="Ready",type=integer,JSONPath=`.status.provisioningStatus.readyCount`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.provisioningStatus.state`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.provisioningStatus.reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type OpenStackBaremetalSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec   BaremetalSetSpec   `json:"spec"`
	Status BaremetalSetStatus `json:"status,omitzero"`
}

// OpenStackBaremetalSetList is a list of OpenStackBaremetalSet objects.
//
// +kubebuilder:object:root=true
type OpenStackBaremetalSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []OpenStackBaremetalSet `json:"items"`
}

// BaremetalSetSpec says which hosts to take, and what to put on them.
type BaremetalSetSpec struct {
	// +required
	// +kubebuilder:validation:MaxLength=50
	// +kubebuilder:validation:Pattern=`^[A-Za-z]([A-Za-z0-9-]*[A-Za-z0-9])?$`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot be changed, since hosts are named after it; make another set"
	RoleName string `json:"roleName"`
	// Count is the number of hosts. Lowering it releases only hosts that are marked for deletion.
	// +kubebuilder:default=0
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2000
	Count int `json:"count"`
	// Networks lists subnets by name. One must belong to the control-plane network.
	// +required
	Networks []string `json:"networks"`
	// BaseImageURL is a whole-disk image with cloud-init. The annotation rackwake.dev/image-sha256 gives its digest.
	BaseImageURL string `json:"baseImageUrl,omitempty"`
	// CtlplaneInterface is the interface that gets the control-plane address.
	// +required
	CtlplaneInterface string `json:"ctlplaneInterface"`
	// DeploymentSSHSecret names a Secret whose authorized_keys may log in as cloud-admin.
	// +required
	DeploymentSSHSecret string `json:"deploymentSSHSecret"`
	// PasswordSecret names a Secret whose NodeRootPassword becomes root's password.
	PasswordSecret string `json:"passwordSecret,omitempty"`
	// BootstrapDNS is used in place of the OpenStackNetConfig's dnsServers.
	BootstrapDNS []string `json:"bootstrapDns,omitempty"`
	// DNSSearchDomains is used in place of the OpenStackNetConfig's.
	DNSSearchDomains []string `json:"dnsSearchDomains,omitempty"`
	// BmhLabelSelector holds labels that an Agent must have.
	BmhLabelSelector map[string]string `json:"bmhLabelSelector,omitempty"`
	// HardwareReqs is the hardware that a host must have.
	HardwareReqs HardwareReqs `json:"hardwareReqs,omitzero"`
	// ProvisionServerName is ignored: hosts fetch the image themselves.
	ProvisionServerName string `json:"provisionServerName,omitempty"`
}

// HardwareReqs is the hardware that a host must have. Each figure is a minimum, unless exactMatch is set.
type HardwareReqs struct {
	CPUReqs  CPUReqs  `json:"cpuReqs,omitzero"`
	MemReqs  MemReqs  `json:"memReqs,omitzero"`
	DiskReqs DiskReqs `json:"diskReqs,omitzero"`
}

// CPUReqs describes processors.
type CPUReqs struct {
	// +kubebuilder:validation:Enum=x86_64;ppc64le;aarch64
	Arch     string   `json:"arch,omitempty"`
	CountReq CountReq `json:"countReq,omitzero"`
	MhzReq   MhzReq   `json:"mhzReq,omitzero"`
}

// CountReq is a number of logical CPUs.
type CountReq struct {
	// +kubebuilder:validation:Minimum=1
	Count      int64 `json:"count,omitempty"`
	ExactMatch bool  `json:"exactMatch,omitempty"`
}

// MhzReq is a clock speed.
type MhzReq struct {
	// +kubebuilder:validation:Minimum=1
	Mhz        int64 `json:"mhz,omitempty"`
	ExactMatch bool  `json:"exactMatch,omitempty"`
}

// MemReqs describes memory.
type MemReqs struct {
	GbReq GbReq `json:"gbReq,omitzero"`
}

// DiskReqs describes the disk to install on.
type DiskReqs struct {
	GbReq  GbReq  `json:"gbReq,omitzero"`
	SSDReq SSDReq `json:"ssdReq,omitzero"`
}

// GbReq is a size in GiB.
type GbReq struct {
	// +kubebuilder:validation:Minimum=1
	Gb         int64 `json:"gb,omitempty"`
	ExactMatch bool  `json:"exactMatch,omitempty"`
}

// SSDReq asks for a solid-state disk; with exactMatch and no ssd, for a spinning one.
type SSDReq struct {
	SSD        bool `json:"ssd,omitempty"`
	ExactMatch bool `json:"exactMatch,omitempty"`
}

// BaremetalSetStatus lists the set's hosts.
type BaremetalSetStatus struct {
	ProvisioningStatus Progress              `json:"provisioningStatus,omitzero"`
	BaremetalHosts     map[string]HostStatus `json:"baremetalHosts,omitempty"`
	Conditions         Conditions            `json:"conditions,omitempty"`
}

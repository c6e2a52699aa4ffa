package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// OpenStackControlPlane sets an overcloud's release, virtual addresses and virtual machine roles.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=openstackcontrolplanes,shortName=osctlplane;osctlplanes
// +kubebuilder:printcolumn:name="Release",type=string,JSONPath=`.status.ospVersion`
// +kubebuilder:printcolumn:name="VMSets Desired",type=integer,JSONPath=`.status.provisioningStatus.desiredCount`
// +kubebuilder:printcolumn:name="VMSets Ready",type=integer,JSONPath=`.status.provisioningStatus.readyCount`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.provisioningStatus.state`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.provisioningStatus.reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type OpenStackControlPlane struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec   ControlPlaneSpec   `json:"spec"`
	Status ControlPlaneStatus `json:"status,omitzero"`
}

// OpenStackControlPlaneList is a list of OpenStackControlPlane objects.
//
// +kubebuilder:object:root=true
type OpenStackControlPlaneList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []OpenStackControlPlane `json:"items"`
}

// ControlPlaneSpec is the same in every version.
type ControlPlaneSpec struct {
	// OpenStackRelease is 16.2 if unset.
	// +kubebuilder:validation:Enum=train;wallaby;"16.2";"17.0";"17.1"
	OpenStackRelease string `json:"openStackRelease,omitempty"`
	// VirtualMachineRoles gives one OpenStackVMSet for each entry.
	VirtualMachineRoles map[string]VMRole `json:"virtualMachineRoles,omitempty"`
	// AdditionalServiceVIPs maps a service to the subnet of its virtual address, on 17.x.
	// The default is Redis and OVNDBs, on internal_api.
	AdditionalServiceVIPs map[string]string `json:"additionalServiceVIPs,omitempty"`
	// CAConfigMap names a ConfigMap of certificates that the generator trusts.
	CAConfigMap string `json:"caConfigMap,omitempty"`
	// PasswordSecret is copied to the OpenStackVMSets.
	PasswordSecret string `json:"passwordSecret,omitempty"`
	// DomainName is ignored; set it in the OpenStackNetConfig.
	DomainName string `json:"domainName,omitempty"`
	// EnableFencing is ignored; set it in the OpenStackConfigGenerator.
	EnableFencing bool `json:"enableFencing,omitempty"`
	// IdmSecret is ignored, like the other settings of the client pod.
	IdmSecret                   string   `json:"idmSecret,omitempty"`
	OpenStackClientImageURL     string   `json:"openStackClientImageURL,omitempty"`
	OpenStackClientNetworks     []string `json:"openStackClientNetworks,omitempty"`
	OpenStackClientStorageClass string   `json:"openStackClientStorageClass,omitempty"`
}

// VMRole is a role of virtual machines.
type VMRole struct {
	// +required
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2000
	RoleCount  int `json:"roleCount"`
	VMTemplate `json:",inline"`
}

// VMTemplate describes a role's machines. Only roleName, networks and isTripleoRole have an effect.
type VMTemplate struct {
	// +required
	// +kubebuilder:validation:MaxLength=50
	// +kubebuilder:validation:Pattern=`^[A-Za-z]([A-Za-z0-9-]*[A-Za-z0-9])?$`
	RoleName string `json:"roleName"`
	// Networks lists subnets by name. The default is each of the six stock networks that exists.
	Networks []string `json:"networks,omitempty"`
	// IsTripleoRole puts the role in the rendered files.
	// +kubebuilder:default=true
	IsTripleoRole *bool `json:"isTripleoRole,omitempty"`
	Cores         int32 `json:"cores,omitempty"`
	Memory        int32 `json:"memory,omitempty"`
	// +kubebuilder:default=enp2s0
	CtlplaneInterface string `json:"ctlplaneInterface,omitempty"`
	Storage           `json:",inline"`
	RootDisk          Disk   `json:"rootDisk,omitzero"`
	AdditionalDisks   []Disk `json:"additionalDisks,omitempty"`
	BlockMultiQueue   bool   `json:"blockMultiQueue,omitempty"`
	// +kubebuilder:validation:Enum=None;LiveMigrate
	EvictionStrategy string `json:"evictionStrategy,omitempty"`
	// +kubebuilder:validation:Enum=auto;shared
	IOThreadsPolicy string `json:"ioThreadsPolicy,omitempty"`
	// +kubebuilder:validation:Enum=Always;Halted;Manual;RerunOnFailure
	RunStrategy  string            `json:"runStrategy,omitempty"`
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
}

// Disk is a disk of a virtual machine.
type Disk struct {
	Name              string `json:"name,omitempty"`
	DedicatedIOThread bool   `json:"dedicatedIOThread,omitempty"`
	Storage           `json:",inline"`
}

// Storage is the volume behind a disk.
type Storage struct {
	BaseImageVolumeName string `json:"baseImageVolumeName,omitempty"`
	DiskSize            int32  `json:"diskSize,omitempty"`
	StorageClass        string `json:"storageClass,omitempty"`
	// +kubebuilder:validation:Enum=ReadWriteOnce;ReadWriteMany
	StorageAccessMode string `json:"storageAccessMode,omitempty"`
	// +kubebuilder:validation:Enum=Block;Filesystem
	StorageVolumeMode string `json:"storageVolumeMode,omitempty"`
}

// ControlPlaneStatus shows the release and the virtual addresses.
type ControlPlaneStatus struct {
	OSPVersion         string                `json:"ospVersion"`
	ProvisioningStatus ControlPlaneProgress  `json:"provisioningStatus,omitzero"`
	VIPStatus          map[string]HostStatus `json:"vipStatus,omitempty"`
	Conditions         Conditions            `json:"conditions,omitempty"`
}

// ControlPlaneProgress counts OpenStackVMSets.
type ControlPlaneProgress struct {
	Progress     `json:",inline"`
	DesiredCount int  `json:"desiredCount,omitempty"`
	ClientReady  bool `json:"clientReady,omitempty"`
}

// OpenStackVMSet reserves names and addresses for one role's virtual machines. It starts none.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=openstackvmsets,shortName=osvmset;osvmsets;osvms
// +kubebuilder:printcolumn:name="Desired",type=integer,JSONPath=`.spec.vmCount`
// +kubebuilder:printcolumn:name="Ready",type=integer,JSONPath=`.status.provisioningStatus.readyCount`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.provisioningStatus.state`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.provisioningStatus.reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type OpenStackVMSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec   VMSetSpec   `json:"spec"`
	Status VMSetStatus `json:"status,omitzero"`
}

// OpenStackVMSetList is a list of OpenStackVMSet objects.
//
// +kubebuilder:object:root=true
type OpenStackVMSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []OpenStackVMSet `json:"items"`
}

// VMSetSpec is the same in every version.
type VMSetSpec struct {
	// +required
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2000
	VMCount             int `json:"vmCount"`
	VMTemplate          `json:",inline"`
	DeploymentSSHSecret string   `json:"deploymentSSHSecret,omitempty"`
	PasswordSecret      string   `json:"passwordSecret,omitempty"`
	BootstrapDNS        []string `json:"bootstrapDns,omitempty"`
	DNSSearchDomains    []string `json:"dnsSearchDomains,omitempty"`
}

// VMSetStatus lists the reserved hosts.
type VMSetStatus struct {
	ProvisioningStatus Progress              `json:"provisioningStatus,omitzero"`
	VMHosts            map[string]HostStatus `json:"vmHosts,omitempty"`
	BaseImageDVReady   bool                  `json:"baseImageDVReady,omitempty"`
	VMPods             []string              `json:"vmpods,omitempty"`
	Conditions         Conditions            `json:"conditions,omitempty"`
}

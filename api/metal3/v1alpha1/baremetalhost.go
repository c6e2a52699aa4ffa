package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Metal3's own names on a BareMetalHost.
const (
	// StatusAnnotation is a status as JSON, which Metal3's operator gives to a host that has none.
	StatusAnnotation = "baremetalhost.metal3.io/status"
	// OperatorFinalizer shows that Metal3's operator manages the host.
	OperatorFinalizer = "baremetalhost.metal3.io"
	// RebootAnnotation asks for one power cycle. With /NAME added, it holds the host off until it is removed.
	RebootAnnotation          = "reboot.metal3.io"
	PausedAnnotation          = "baremetalhost.metal3.io/paused"
	DetachedAnnotation        = "baremetalhost.metal3.io/detached"
	InspectAnnotation         = "inspect.metal3.io"
	HardwareDetailsAnnotation = "inspect.metal3.io/hardwaredetails"
)

// The names by which a BareMetalHost steers its Agent.
const (
	AgentPrefix = "bmac.agent-install.openshift.io"

	HostFinalizer              = AgentPrefix + "/deprovision"
	HostnameAnnotation         = AgentPrefix + "/hostname"
	RoleAnnotation             = AgentPrefix + "/role"
	PoolAnnotation             = AgentPrefix + "/machine-config-pool"
	InstallerArgsAnnotation    = AgentPrefix + "/installer-args"
	IgnitionAnnotation         = AgentPrefix + "/ignition-config-overrides"
	FencingSecretAnnotation    = AgentPrefix + "/fencing-credentials-secret-name"
	ClusterAnnotation          = AgentPrefix + "/cluster-reference"
	RemoveOnDeleteAnnotation   = AgentPrefix + "/remove-agent-and-node-on-delete"
	DrainTimeoutAnnotation     = AgentPrefix + "/drain-timeout"
	DrainStartedAnnotation     = AgentPrefix + "/drain-started-at"
	DrainStatusAnnotation      = AgentPrefix + "/drain-status"
	StayAttachedAnnotation     = AgentPrefix + "/allow-provisioned-host-management"
	NodeLabelAnnotationPrefix  = AgentPrefix + ".node-label."
	AgentLabelAnnotationPrefix = AgentPrefix + ".agent-label."
)

// ConditionDiscovered is True once the host has an Agent. Until then its reason is the last step seen.
const (
	ConditionDiscovered = "Discovered"

	ReasonExpected     = "Expected"
	ReasonBMCReached   = "BMCReached"
	ReasonMediaMounted = "MediaMounted"
	ReasonImageFetched = "ImageFetched"
	ReasonRegistered   = "Registered"
)

// BareMetalHost is a machine with a BMC. Fields that Rackwake does not read are kept.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=bmh;bmhost
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.provisioning.state`
// +kubebuilder:printcolumn:name="Step",type=string,JSONPath=`.status.conditions[?(@.type=='Discovered')].reason`
// +kubebuilder:printcolumn:name="BMC",type=string,JSONPath=`.spec.bmc.address`,priority=1
// +kubebuilder:printcolumn:name="Online",type=boolean,JSONPath=`.spec.online`
// +kubebuilder:printcolumn:name="Error",type=string,JSONPath=`.status.errorType`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type BareMetalHost struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +kubebuilder:pruning:PreserveUnknownFields
	Spec BareMetalHostSpec `json:"spec,omitzero"`
	// +kubebuilder:pruning:PreserveUnknownFields
	Status BareMetalHostStatus `json:"status,omitzero"`
}

// BareMetalHostSpec says how to reach a machine, and whether it is to run.
type BareMetalHostSpec struct {
	// +required
	Online bool `json:"online"`
	BMC    BMC  `json:"bmc,omitzero"`
	// BootMACAddress finds the host's Agent. Without it, the identity that the BMC reports does.
	// +kubebuilder:validation:Pattern=`[0-9a-fA-F]{2}(:[0-9a-fA-F]{2}){5}`
	BootMACAddress string `json:"bootMACAddress,omitempty"`
	// +kubebuilder:validation:Enum=UEFI;UEFISecureBoot;legacy
	BootMode        string           `json:"bootMode,omitempty"`
	RootDeviceHints *RootDeviceHints `json:"rootDeviceHints,omitempty"`
	// PreprovisioningNetworkDataName is a Secret whose key nmstate holds the host's network.
	PreprovisioningNetworkDataName string `json:"preprovisioningNetworkDataName,omitempty"`
	Architecture                   string `json:"architecture,omitempty"`
	// ExternallyProvisioned limits Rackwake to the host's power.
	ExternallyProvisioned bool `json:"externallyProvisioned,omitempty"`
	// DisablePowerOff forbids turning the host off. It may still be reset.
	DisablePowerOff bool `json:"disablePowerOff,omitempty"`
	// AutomatedCleaningMode and Image are for Metal3's operator.
	// +kubebuilder:validation:Enum=metadata;disabled
	AutomatedCleaningMode string `json:"automatedCleaningMode,omitempty"`
	// +kubebuilder:pruning:PreserveUnknownFields
	Image *Image `json:"image,omitempty"`
}

// BMC is a machine's management controller.
type BMC struct {
	// Address is like redfish-virtualmedia://192.0.2.1/redfish/v1/Systems/1 or ipmi://192.0.2.1.
	// +required
	Address string `json:"address"`
	// CredentialsName is a Secret with the keys username and password.
	// +required
	CredentialsName                string `json:"credentialsName"`
	DisableCertificateVerification bool   `json:"disableCertificateVerification,omitempty"`
}

// Image is what Metal3's operator boots or writes.
type Image struct {
	// +required
	URL    string `json:"url"`
	Format string `json:"format,omitempty"`
}

// RootDeviceHints choose the install disk. All that are given must hold.
type RootDeviceHints struct {
	DeviceName string `json:"deviceName,omitempty"`
	HCTL       string `json:"hctl,omitempty"`
	// Model and Vendor may be parts of the disk's.
	Model        string `json:"model,omitempty"`
	Vendor       string `json:"vendor,omitempty"`
	SerialNumber string `json:"serialNumber,omitempty"`
	// +kubebuilder:validation:Minimum=0
	MinSizeGigabytes   int64  `json:"minSizeGigabytes,omitempty"`
	WWN                string `json:"wwn,omitempty"`
	WWNWithExtension   string `json:"wwnWithExtension,omitempty"`
	WWNVendorExtension string `json:"wwnVendorExtension,omitempty"`
	Rotational         *bool  `json:"rotational,omitempty"`
}

// BareMetalHostStatus is what the BMC and the Agent show.
type BareMetalHostStatus struct {
	// OperationalStatus is OK, error or detached.
	OperationalStatus string `json:"operationalStatus"`
	ErrorType         string `json:"errorType,omitempty"`
	ErrorMessage      string `json:"errorMessage"`
	ErrorCount        int    `json:"errorCount"`
	// ProvisioningFailCount is always 0.
	ProvisioningFailCount int  `json:"provisioningFailCount"`
	PoweredOn             bool `json:"poweredOn"`
	// +kubebuilder:pruning:PreserveUnknownFields
	Provisioning Provisioning `json:"provisioning"`
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Provisioning says how far the host is.
type Provisioning struct {
	// ID is the name of the host's Agent.
	ID    string `json:"ID"`
	State string `json:"state"`
}

// BareMetalHostList is a list of BareMetalHosts.
//
// +kubebuilder:object:root=true
type BareMetalHostList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []BareMetalHost `json:"items"`
}

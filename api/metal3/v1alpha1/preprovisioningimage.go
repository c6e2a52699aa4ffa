package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Names that belong to PreprovisioningImage.
const (
	ImageFinalizer = "preprovisioningimage.metal3.io"
	// EnrollingImageFinalizer is on an image that names an InfraEnv.
	EnrollingImageFinalizer = "preprovisioningimage.agent-install.openshift.io/ai-deprovision"
	// EnvironmentLabel, with the value baremetal, marks the Secrets that Metal3 caches.
	EnvironmentLabel = "environment.metal3.io"

	ConditionReady = "Ready"
	ConditionError = "Error"

	ReasonImageSuccess       = "ImageSuccess"
	ReasonConfigurationError = "ConfigurationError"
	ReasonMissingNetworkData = "MissingNetworkData"
	ReasonImageBuildInvalid  = "ImageBuildInvalid"

	ReasonUnsupportedImageFormat = "UnsupportedImageFormat"
	ReasonInfraEnvNotAvailable   = "InfraEnvNotAvailable"
	ReasonInfraEnvArchMismatch   = "InfraEnvArchMismatch"
	ReasonWaitingForImage        = "WaitingForInfraEnvImageToBeCreated"
	ReasonWaitingForCoolDown     = "WaitingForInfraEnvImageToCoolDown"
)

// ImageFormat is a way to boot.
//
// +kubebuilder:validation:Enum=iso;initrd
type ImageFormat string

// The formats.
const (
	FormatISO    ImageFormat = "iso"
	FormatInitrd ImageFormat = "initrd"
)

// PreprovisioningImage is the image that one host boots before it has an OS.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=ppimg
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=='Ready')].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=='Ready')].reason`
type PreprovisioningImage struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   PreprovisioningImageSpec   `json:"spec,omitzero"`
	Status PreprovisioningImageStatus `json:"status,omitzero"`
}

// PreprovisioningImageSpec says what the host can boot.
type PreprovisioningImageSpec struct {
	// NetworkDataName is a Secret whose key nmstate holds the host's network.
	NetworkDataName string `json:"networkDataName,omitempty"`
	// Architecture defaults to the hub's.
	Architecture string `json:"architecture,omitempty"`
	// AcceptFormats is in order of preference.
	AcceptFormats []ImageFormat `json:"acceptFormats,omitempty"`
}

// PreprovisioningImageStatus says where the image is, and what it was built from.
type PreprovisioningImageStatus struct {
	// ImageURL is a secret: the image may hold credentials.
	ImageURL string `json:"imageUrl,omitempty"`
	// KernelURL is set for the format initrd.
	KernelURL string `json:"kernelUrl,omitempty"`
	// ExtraKernelParams is set for the format initrd.
	ExtraKernelParams string       `json:"extraKernelParams,omitempty"`
	Format            ImageFormat  `json:"format,omitempty"`
	NetworkData       SecretStatus `json:"networkData,omitzero"`
	Architecture      string       `json:"architecture,omitempty"`
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// SecretStatus names one version of a Secret.
type SecretStatus struct {
	Name    string `json:"name,omitempty"`
	Version string `json:"version,omitempty"`
}

// PreprovisioningImageList is a list of PreprovisioningImages.
//
// +kubebuilder:object:root=true
type PreprovisioningImageList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []PreprovisioningImage `json:"items"`
}

package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// InstallProfile says what goes on a host's disk, and what the host joins.
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name="First Boot",type=string,JSONPath=`.spec.firstBoot`
// +kubebuilder:printcolumn:name="Join",type=string,JSONPath=`.spec.join`
// +kubebuilder:printcolumn:name="Image",type=string,JSONPath=`.spec.image.url`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type InstallProfile struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec InstallProfileSpec `json:"spec"`
}

// FirstBoot names the way in which an installed system is configured.
//
// +kubebuilder:validation:Enum=CloudInit;Ignition
type FirstBoot string

// The ways of configuring an installed system.
const (
	FirstBootCloudInit FirstBoot = "CloudInit"
	FirstBootIgnition  FirstBoot = "Ignition"
)

// Join names the way in which an installed host enters its cluster.
//
// +kubebuilder:validation:Enum=Kubeadm;OpenShift;None
type Join string

// The ways of joining.
const (
	JoinKubeadm   Join = "Kubeadm"
	JoinOpenShift Join = "OpenShift"
	JoinNone      Join = "None"
)

// InstallProfileSpec describes an install.
//
// +kubebuilder:validation:XValidation:rule="self.join != 'OpenShift' || self.firstBoot == 'Ignition'",message="join: OpenShift needs firstBoot: Ignition"
type InstallProfileSpec struct {
	// Image is a whole-disk image: raw (plain, gzip, xz or zstd) or qcow2.
	// +required
	Image Download `json:"image"`
	// FirstBoot is how the installed system gets its name, keys and user data.
	// +required
	FirstBoot FirstBoot `json:"firstBoot"`
	// Join is how the host enters its cluster. With None there is no cluster,
	// and naming this profile on an Agent binds it.
	// +required
	Join Join `json:"join"`
	// UserDataSecretRef names a Secret in this namespace with the user's own
	// first-boot configuration, under the key userData, user-data or value.
	UserDataSecretRef *LocalReference `json:"userDataSecretRef,omitempty"`
	// Requirements is the least hardware that a host must have.
	Requirements Requirements `json:"requirements,omitzero"`
}

// Download is a file on a web server.
type Download struct {
	// +required
	// +kubebuilder:validation:MaxLength=4096
	// +kubebuilder:validation:XValidation:rule="isURL(self) && url(self).getScheme() in ['http', 'https'] && size(url(self).getHostname()) > 0",message="must be an http:// or https:// URL"
	URL string `json:"url"`
	// SHA256 is the digest of the file as downloaded.
	// +required
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="self.matches('^[0-9a-fA-F]{64}$')",message="must be 64 hex digits, as sha256sum prints them"
	SHA256 string `json:"sha256"`
}

// LocalReference names an object in the same namespace.
type LocalReference struct {
	// +required
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
}

// Requirements is the least hardware that a host must have.
type Requirements struct {
	// CPUs is the number of logical CPUs. The default is 1.
	// +kubebuilder:validation:Minimum=1
	CPUs int64 `json:"cpus,omitempty"`
	// Memory is a quantity such as 8Gi. The default is 512Mi.
	Memory *resource.Quantity `json:"memory,omitempty"`
	// Disk is the size of the install disk, such as 100G. The default is 2G.
	Disk *resource.Quantity `json:"disk,omitempty"`
}

// InstallProfileList is a list of InstallProfiles.
//
// +kubebuilder:object:root=true
type InstallProfileList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []InstallProfile `json:"items"`
}

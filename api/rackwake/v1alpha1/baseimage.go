package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// BaseImage is a discovery system other than the built-in one.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:printcolumn:name="Architecture",type=string,JSONPath=`.spec.architecture`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.spec.version`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type BaseImage struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec   BaseImageSpec   `json:"spec"`
	Status BaseImageStatus `json:"status,omitzero"`
}

// BaseImageSpec says where the system comes from.
//
// +kubebuilder:validation:XValidation:rule="has(self.iso) ? !has(self.kernel) && !has(self.initrd) : has(self.kernel) && has(self.initrd)",message="set either iso, or both kernel and initrd"
type BaseImageSpec struct {
	// +required
	// +kubebuilder:validation:Enum=x86_64;amd64;aarch64;arm64;ppc64le;s390x
	Architecture string `json:"architecture"`
	// Version is what an InfraEnv's osImageVersion is matched against.
	Version string `json:"version,omitempty"`
	// ISO is a CoreOS live ISO.
	ISO    *Download `json:"iso,omitempty"`
	Kernel *Download `json:"kernel,omitempty"`
	Initrd *Download `json:"initrd,omitempty"`
	// IgnitionOverride is Ignition JSON for every image made from this base.
	IgnitionOverride string `json:"ignitionOverride,omitempty"`
}

// BaseImageStatus says whether the files have arrived.
type BaseImageStatus struct {
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// BaseImageList is a list of BaseImages.
//
// +kubebuilder:object:root=true
type BaseImageList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []BaseImage `json:"items"`
}

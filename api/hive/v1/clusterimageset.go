package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ClusterImageSet names an OpenShift release.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=imgset
// +kubebuilder:printcolumn:name="Release",type=string,JSONPath=`.spec.releaseImage`
type ClusterImageSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ClusterImageSetSpec   `json:"spec,omitempty"`
	Status ClusterImageSetStatus `json:"status,omitzero"`
}

// ClusterImageSetSpec holds the release's image.
//
// +kubebuilder:pruning:PreserveUnknownFields
type ClusterImageSetSpec struct {
	// +required
	ReleaseImage string `json:"releaseImage"`
}

// ClusterImageSetStatus is kept for other writers.
//
// +kubebuilder:pruning:PreserveUnknownFields
type ClusterImageSetStatus struct{}

// ClusterImageSetList is a list of ClusterImageSets.
//
// +kubebuilder:object:root=true
type ClusterImageSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ClusterImageSet `json:"items"`
}

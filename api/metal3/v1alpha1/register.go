// Package v1alpha1 holds the kinds that Rackwake shares with Metal3.
//
// +kubebuilder:object:generate=true
// +kubebuilder:validation:Optional
// +groupName=metal3.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion names this package's API.
var GroupVersion = schema.GroupVersion{Group: "metal3.io", Version: "v1alpha1"}

// AddToScheme registers this package's kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion, &PreprovisioningImage{}, &PreprovisioningImageList{}, &BareMetalHost{}, &BareMetalHostList{})
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}

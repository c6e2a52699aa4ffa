// Package v1 holds the HyperConverged kind. Every served version has this one
// schema, the union of three shapes, so no conversion webhook is needed.
//
// +kubebuilder:object:generate=true
// +kubebuilder:validation:Optional
// +groupName=hco.kubevirt.io
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion names this package's API.
var GroupVersion = schema.GroupVersion{Group: "hco.kubevirt.io", Version: "v1"}

// AddToScheme registers this package's kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion, &HyperConverged{}, &HyperConvergedList{})
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}

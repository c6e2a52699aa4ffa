// Package v1alpha1 holds Rackwake's own kinds and annotations.
//
// +kubebuilder:object:generate=true
// +kubebuilder:validation:Optional
// +groupName=rackwake.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion names this package's API.
var GroupVersion = schema.GroupVersion{Group: "rackwake.dev", Version: "v1alpha1"}

// AddToScheme registers this package's kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion,
		&BaseImage{}, &BaseImageList{},
		&InstallProfile{}, &InstallProfileList{},
	)
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}

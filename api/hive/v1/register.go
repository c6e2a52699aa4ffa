// Package v1 holds the kinds that name a cluster and its release.
//
// +kubebuilder:object:generate=true
// +kubebuilder:validation:Optional
// +groupName=hive.openshift.io
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion names this package's API.
var GroupVersion = schema.GroupVersion{Group: "hive.openshift.io", Version: "v1"}

// AddToScheme registers this package's kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion,
		&ClusterDeployment{}, &ClusterDeploymentList{},
		&ClusterImageSet{}, &ClusterImageSetList{},
	)
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}

// Package v1beta1 holds the kind that says how hosts are added to a cluster.
//
// +kubebuilder:object:generate=true
// +kubebuilder:validation:Optional
// +groupName=extensions.hive.openshift.io
package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion names this package's API.
var GroupVersion = schema.GroupVersion{Group: "extensions.hive.openshift.io", Version: "v1beta1"}

// AddToScheme registers this package's kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion,
		&AgentClusterInstall{}, &AgentClusterInstallList{},
	)
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}

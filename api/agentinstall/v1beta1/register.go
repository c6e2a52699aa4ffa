// Package v1beta1 holds the kinds that describe discovery images and hosts.
//
// +kubebuilder:object:generate=true
// +kubebuilder:validation:Optional
// +groupName=agent-install.openshift.io
package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion names this package's API.
var GroupVersion = schema.GroupVersion{Group: "agent-install.openshift.io", Version: "v1beta1"}

// AddToScheme registers this package's kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion,
		&InfraEnv{}, &InfraEnvList{},
		&Agent{}, &AgentList{},
		&NMStateConfig{}, &NMStateConfigList{},
		&AgentClassification{}, &AgentClassificationList{},
	)
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}

// Package v1beta1 holds the kinds that describe an OpenStack overcloud and its
// generated configuration. Where a kind has two versions, they share one schema.
//
// +kubebuilder:object:generate=true
// +kubebuilder:validation:Optional
// +groupName=osp-director.openstack.org
package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Group is this package's API group.
const Group = "osp-director.openstack.org"

// GroupVersion names this package's API.
var GroupVersion = schema.GroupVersion{Group: Group, Version: "v1beta1"}

// AddToScheme registers this package's kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion,
		&OpenStackBackupRequest{}, &OpenStackBackupRequestList{},
		&OpenStackBaremetalSet{}, &OpenStackBaremetalSetList{},
		&OpenStackConfigGenerator{}, &OpenStackConfigGeneratorList{},
		&OpenStackConfigVersion{}, &OpenStackConfigVersionList{},
		&OpenStackControlPlane{}, &OpenStackControlPlaneList{},
		&OpenStackEphemeralHeat{}, &OpenStackEphemeralHeatList{},
		&OpenStackIPSet{}, &OpenStackIPSetList{},
		&OpenStackMACAddress{}, &OpenStackMACAddressList{},
		&OpenStackNet{}, &OpenStackNetList{},
		&OpenStackNetConfig{}, &OpenStackNetConfigList{},
		&OpenStackVMSet{}, &OpenStackVMSetList{},
	)
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}

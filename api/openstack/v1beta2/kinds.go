// Package v1beta2 puts this version in two CRDs. Programs read objects of either version as v1beta1.
//
// +kubebuilder:validation:Optional
// +groupName=osp-director.openstack.org
package v1beta2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
)

// OpenStackControlPlane sets an overcloud's release, virtual addresses and virtual machine roles.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:storageversion
// +kubebuilder:resource:path=openstackcontrolplanes,shortName=osctlplane;osctlplanes
// +kubebuilder:printcolumn:name="Release",type=string,JSONPath=`.status.ospVersion`
// +kubebuilder:printcolumn:name="VMSets Desired",type=integer,JSONPath=`.status.provisioningStatus.desiredCount`
// +kubebuilder:printcolumn:name="VMSets Ready",type=integer,JSONPath=`.status.provisioningStatus.readyCount`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.provisioningStatus.state`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.provisioningStatus.reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type OpenStackControlPlane struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec   ospv1.ControlPlaneSpec   `json:"spec"`
	Status ospv1.ControlPlaneStatus `json:"status,omitzero"`
}

// OpenStackVMSet reserves names and addresses for one role's virtual machines. It starts none.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:storageversion
// +kubebuilder:resource:path=openstackvmsets,shortName=osvmset;osvmsets;osvms
// +kubebuilder:printcolumn:name="Desired",type=integer,JSONPath=`.spec.vmCount`
// +kubebuilder:printcolumn:name="Ready",type=integer,JSONPath=`.status.provisioningStatus.readyCount`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.provisioningStatus.state`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.provisioningStatus.reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type OpenStackVMSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec   ospv1.VMSetSpec   `json:"spec"`
	Status ospv1.VMSetStatus `json:"status,omitzero"`
}

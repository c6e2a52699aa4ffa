// Package v1alpha1 puts this version in the CRD. Programs read objects of any version as v1.
//
// +kubebuilder:validation:Optional
// +groupName=hco.kubevirt.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
)

// HyperConverged configures a virtualization stack, and shows its health.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=hyperconvergeds,shortName=hco;hcos
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.annotations.rackwake\.dev/cluster`
// +kubebuilder:printcolumn:name="Available",type=string,JSONPath=`.status.conditions[?(@.type=="Available")].status`
// +kubebuilder:printcolumn:name="Health",type=string,JSONPath=`.status.systemHealthStatus`
// +kubebuilder:printcolumn:name="Reconcile",type=string,JSONPath=`.status.conditions[?(@.type=="ReconcileComplete")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type HyperConverged struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   hcov1.Spec   `json:"spec,omitzero"`
	Status hcov1.Status `json:"status,omitzero"`
}

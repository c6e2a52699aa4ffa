package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// HyperConverged configures a virtualization stack, and shows its health.
//
// +kubebuilder:storageversion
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

	Spec   Spec   `json:"spec,omitzero"`
	Status Status `json:"status,omitzero"`
}

// HyperConvergedList is a list of HyperConverged objects.
//
// +kubebuilder:object:root=true
type HyperConvergedList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []HyperConverged `json:"items"`
}

// Status folds the operands' health into one.
type Status struct {
	// +listType=map
	// +listMapKey=type
	Conditions         []metav1.Condition `json:"conditions,omitempty"`
	ObservedGeneration int64              `json:"observedGeneration,omitempty"`
	// The operands that exist and are managed now.
	RelatedObjects []corev1.ObjectReference `json:"relatedObjects,omitempty"`
	// One of healthy, warning and error.
	SystemHealthStatus string `json:"systemHealthStatus,omitempty"`
	// The release that last finished an install or upgrade.
	Versions []Version `json:"versions,omitempty"`
	// Whether two or more nodes are labelled as workers.
	InfrastructureHighlyAvailable *bool    `json:"infrastructureHighlyAvailable,omitempty"`
	NodeInfo                      NodeInfo `json:"nodeInfo,omitzero"`
	// When the stock boot images are imported.
	DataImportSchedule string `json:"dataImportSchedule,omitempty"`
	// The import templates in effect.
	DataImportCronTemplates []ImportTemplateStatus `json:"dataImportCronTemplates,omitempty"`
}

// Version is the release of one component.
type Version struct {
	Name    string `json:"name,omitempty"`
	Version string `json:"version,omitempty"`
}

// NodeInfo lists the nodes' processor architectures.
type NodeInfo struct {
	ControlPlaneArchitectures   []string `json:"controlPlaneArchitectures,omitempty"`
	WorkloadsArchitectures      []string `json:"workloadsArchitectures,omitempty"`
	DefaultWorkloadArchitecture string   `json:"defaultWorkloadArchitecture,omitempty"`
}

// ImportTemplateStatus is an import template and its origin.
type ImportTemplateStatus struct {
	ImportTemplate `json:",inline"`
	Status         ImportOrigin `json:"status,omitzero"`
}

// ImportOrigin says whether a template is a stock one, and whether the spec replaces it.
type ImportOrigin struct {
	CommonTemplate bool `json:"commonTemplate,omitempty"`
	Modified       bool `json:"modified,omitempty"`
}

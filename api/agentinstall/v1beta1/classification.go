package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Names that belong to AgentClassification.
const (
	ClassificationFinalizer   = "agentclassification.agent-install.openshift.io"
	ClassificationLabelPrefix = ClassificationFinalizer + "/"
	// QueryErrorPrefix starts the label's value on a host for which the query fails.
	QueryErrorPrefix = "QUERYERROR-"

	ConditionQueryErrors = "QueryErrors"
	ReasonHasQueryErrors = "HasQueryErrors"
	ReasonNoQueryErrors  = "NoQueryErrors"
)

// AgentClassification labels the Agents of its namespace whose inventory matches a query.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Key",type=string,JSONPath=`.spec.labelKey`
// +kubebuilder:printcolumn:name="Value",type=string,JSONPath=`.spec.labelValue`
// +kubebuilder:printcolumn:name="Matched",type=integer,JSONPath=`.status.matchedCount`
// +kubebuilder:printcolumn:name="Errors",type=integer,JSONPath=`.status.errorCount`
type AgentClassification struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   AgentClassificationSpec   `json:"spec,omitzero"`
	Status AgentClassificationStatus `json:"status,omitzero"`
}

// AgentClassificationSpec is a label and the query that earns it.
type AgentClassificationSpec struct {
	// LabelKey follows agentclassification.agent-install.openshift.io/ in the label's name.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="labelKey cannot be changed; make another AgentClassification"
	LabelKey string `json:"labelKey"`
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="labelValue cannot be changed; make another AgentClassification"
	// +kubebuilder:validation:XValidation:rule="!self.startsWith('QUERYERROR')",message="labelValue must not begin with QUERYERROR, which marks failed queries"
	LabelValue string `json:"labelValue"`
	// Query is jq. It runs on an Agent's status.inventory, and must give one result.
	// +required
	// +kubebuilder:validation:MaxLength=16384
	Query string `json:"query"`
}

// AgentClassificationStatus counts the Agents that carry the label.
type AgentClassificationStatus struct {
	MatchedCount int `json:"matchedCount,omitempty"`
	ErrorCount   int `json:"errorCount,omitempty"`
	// +listType=map
	// +listMapKey=type
	Conditions []Condition `json:"conditions,omitempty"`
}

// AgentClassificationList is a list of AgentClassifications.
//
// +kubebuilder:object:root=true
type AgentClassificationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []AgentClassification `json:"items"`
}

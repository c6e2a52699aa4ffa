package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Condition is one aspect of an object's state.
type Condition struct {
	// +required
	Type string `json:"type"`
	// Status is True, False or Unknown.
	// +required
	Status metav1.ConditionStatus `json:"status"`
	// Reason is a stable word for programs.
	Reason string `json:"reason,omitempty"`
	// Message is for people.
	Message string `json:"message,omitempty"`
	// LastTransitionTime moves only when Status flips.
	LastTransitionTime metav1.Time `json:"lastTransitionTime,omitzero"`
	// LastHeartbeatTime is accepted and never written.
	LastHeartbeatTime metav1.Time `json:"lastHeartbeatTime,omitzero"`
}

// FindCondition returns the condition of a type, or nil.
func FindCondition(conditions []Condition, conditionType string) *Condition {
	for i := range conditions {
		if conditions[i].Type == conditionType {
			return &conditions[i]
		}
	}
	return nil
}

// SetCondition adds or updates a condition, and leaves the others alone.
func SetCondition(conditions *[]Condition, next Condition, now metav1.Time) {
	next.LastTransitionTime = now
	current := FindCondition(*conditions, next.Type)
	if current == nil {
		*conditions = append(*conditions, next)
		return
	}
	if current.Status == next.Status {
		next.LastTransitionTime = current.LastTransitionTime
	}
	*current = next
}

// ClusterReference names a ClusterDeployment.
type ClusterReference struct {
	Name string `json:"name,omitempty"`
	// Namespace defaults to that of the referring object.
	Namespace string `json:"namespace,omitempty"`
}

// LocalReference names an object in the same namespace.
type LocalReference struct {
	Name string `json:"name,omitempty"`
}

// NamespacedReference names an object in any namespace.
type NamespacedReference struct {
	// +required
	Name string `json:"name"`
	// +required
	Namespace string `json:"namespace"`
}

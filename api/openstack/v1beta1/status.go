package v1beta1

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Condition is one state that an object is or was in.
type Condition struct {
	// +required
	Type string `json:"type"`
	// +required
	Status             metav1.ConditionStatus `json:"status"`
	Reason             string                 `json:"reason,omitempty"`
	Message            string                 `json:"message,omitempty"`
	LastTransitionTime metav1.Time            `json:"lastTransitionTime,omitzero"`
	LastHeartbeatTime  metav1.Time            `json:"lastHearbeatTime,omitzero"`
}

// Conditions is a log of states. Exactly one is True, and earlier ones keep their text.
type Conditions []Condition

// Current returns the condition that is True, or an empty one.
func (c Conditions) Current() Condition {
	for _, condition := range c {
		if condition.Status == metav1.ConditionTrue {
			return condition
		}
	}
	return Condition{}
}

// Set makes one state the current one. Repeating it changes nothing, not even a time.
func (c *Conditions) Set(state, reason, message string, now time.Time) {
	stamp := metav1.NewTime(now).Rfc3339Copy()
	if !slices.ContainsFunc(*c, func(old Condition) bool { return old.Type == state }) {
		*c = append(*c, Condition{Type: state})
	}
	for i, old := range *c {
		next := old
		next.Status = metav1.ConditionFalse
		if old.Type == state {
			next.Status, next.Reason, next.Message = metav1.ConditionTrue, reason, message
		}
		if next != old {
			next.LastHeartbeatTime = stamp
		}
		if next.Status != old.Status {
			next.LastTransitionTime = stamp
		}
		(*c)[i] = next
	}
}

// Progress is the state of a set.
type Progress struct {
	State string `json:"state,omitempty"`
	// Reason is the current condition's message.
	Reason     string `json:"reason,omitempty"`
	ReadyCount int    `json:"readyCount,omitempty"`
}

// HostStatus describes one host of a set, or one virtual address.
type HostStatus struct {
	ReservedHost          `json:",inline"`
	ProvisioningState     string `json:"provisioningState"`
	AnnotatedForDeletion  bool   `json:"annotatedForDeletion"`
	UserDataSecretName    string `json:"userDataSecretName"`
	NetworkDataSecretName string `json:"networkDataSecretName"`
}

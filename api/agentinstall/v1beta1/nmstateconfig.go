package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// NMStateConfig is one host's network. An InfraEnv selects it by label.
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name="MAC",type=string,JSONPath=`.spec.interfaces[0].macAddress`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type NMStateConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec NMStateConfigSpec `json:"spec,omitzero"`
}

// NMStateConfigSpec says which host is meant, and what its network is.
type NMStateConfigSpec struct {
	// Interfaces gives the names in Config to the host's NICs.
	// +kubebuilder:validation:MinItems=1
	Interfaces []NamedInterface `json:"interfaces,omitempty"`
	// Config is an nmstate document.
	// +kubebuilder:pruning:PreserveUnknownFields
	Config runtime.RawExtension `json:"config,omitzero"`
}

// NamedInterface names the NIC that has a MAC address.
type NamedInterface struct {
	// +required
	Name string `json:"name"`
	// +required
	// +kubebuilder:validation:Pattern=`^([0-9A-Fa-f]{2}[:]){5}([0-9A-Fa-f]{2})$`
	MACAddress string `json:"macAddress"`
}

// NMStateConfigList is a list of NMStateConfigs.
//
// +kubebuilder:object:root=true
type NMStateConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []NMStateConfig `json:"items"`
}

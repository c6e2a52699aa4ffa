package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
)

// AgentClusterInstall says how Agents join a ClusterDeployment. Fields that are
// not listed are stored and not read, so change these objects by patch only.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=aci
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.clusterDeploymentRef.name`
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.debugInfo.state`
type AgentClusterInstall struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec   AgentClusterInstallSpec   `json:"spec"`
	Status AgentClusterInstallStatus `json:"status,omitzero"`
}

// AgentClusterInstallSpec describes the cluster's hosts and networks.
//
// +kubebuilder:pruning:PreserveUnknownFields
type AgentClusterInstallSpec struct {
	// +required
	ClusterDeploymentRef hivev1.LocalReference `json:"clusterDeploymentRef"`
	// ImageSetRef names a ClusterImageSet. A running cluster needs none.
	ImageSetRef *hivev1.LocalReference `json:"imageSetRef,omitempty"`
	// ProvisionRequirements is ignored for a running cluster.
	// +required
	ProvisionRequirements ProvisionRequirements `json:"provisionRequirements"`
	// +required
	Networking       Networking        `json:"networking"`
	IgnitionEndpoint *IgnitionEndpoint `json:"ignitionEndpoint,omitempty"`
	PlatformType     string            `json:"platformType,omitempty"`
	// HoldInstallation does not apply to a running cluster.
	HoldInstallation bool `json:"holdInstallation,omitempty"`
	// SSHPublicKey holds keys for the installed hosts, one a line.
	SSHPublicKey string `json:"sshPublicKey,omitempty"`
}

// ProvisionRequirements counts the hosts of a new cluster.
//
// +kubebuilder:pruning:PreserveUnknownFields
type ProvisionRequirements struct {
	// +required
	ControlPlaneAgents int `json:"controlPlaneAgents"`
	// +kubebuilder:validation:Minimum=0
	WorkerAgents int `json:"workerAgents,omitempty"`
}

// Networking describes the cluster's networks.
//
// +kubebuilder:pruning:PreserveUnknownFields
type Networking struct {
	UserManagedNetworking *bool            `json:"userManagedNetworking,omitempty"`
	MachineNetwork        []MachineNetwork `json:"machineNetwork,omitempty"`
}

// MachineNetwork is a network that the hosts are on.
type MachineNetwork struct {
	// +required
	CIDR string `json:"cidr"`
}

// IgnitionEndpoint is where an OpenShift node fetches its configuration.
type IgnitionEndpoint struct {
	URL string `json:"url,omitempty"`
	// CACertificateReference names a Secret with the key tls.crt.
	CACertificateReference *SecretReference `json:"caCertificateReference,omitempty"`
}

// SecretReference names a Secret.
type SecretReference struct {
	// +required
	Name string `json:"name"`
	// +required
	Namespace string `json:"namespace"`
}

// AgentClusterInstallStatus says whether hosts can join.
//
// +kubebuilder:pruning:PreserveUnknownFields
type AgentClusterInstallStatus struct {
	DebugInfo  DebugInfo          `json:"debugInfo,omitzero"`
	Conditions []hivev1.Condition `json:"conditions,omitempty"`
}

// DebugInfo gives the cluster's state in one word and one sentence.
type DebugInfo struct {
	// State is adding-hosts for a cluster that hosts can join.
	State     string `json:"state,omitempty"`
	StateInfo string `json:"stateInfo,omitempty"`
	EventsURL string `json:"eventsURL,omitempty"`
	LogsURL   string `json:"logsURL,omitempty"`
}

// AgentClusterInstallList is a list of AgentClusterInstalls.
//
// +kubebuilder:object:root=true
type AgentClusterInstallList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AgentClusterInstall `json:"items"`
}

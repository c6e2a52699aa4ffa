package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ClusterDeployment names a cluster that hosts can join. Fields that are not
// listed are stored and not read, so change these objects by patch only.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=cd
// +kubebuilder:printcolumn:name="Cluster Name",type=string,JSONPath=`.spec.clusterName`
// +kubebuilder:printcolumn:name="Installed",type=boolean,JSONPath=`.spec.installed`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ClusterDeployment struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ClusterDeploymentSpec   `json:"spec,omitempty"`
	Status ClusterDeploymentStatus `json:"status,omitzero"`
}

// ClusterDeploymentSpec describes the cluster.
//
// +kubebuilder:pruning:PreserveUnknownFields
type ClusterDeploymentSpec struct {
	// +required
	ClusterName string `json:"clusterName"`
	// +required
	BaseDomain string `json:"baseDomain"`
	// Installed is true for a cluster that already runs. Hosts join only those.
	Installed        bool            `json:"installed,omitempty"`
	PreserveOnDelete bool            `json:"preserveOnDelete,omitempty"`
	PullSecretRef    *LocalReference `json:"pullSecretRef,omitempty"`
	// +required
	Platform Platform `json:"platform"`
	// ClusterInstallRef names the AgentClusterInstall in the same namespace.
	ClusterInstallRef *ClusterInstallReference `json:"clusterInstallRef,omitempty"`
	ClusterMetadata   *ClusterMetadata         `json:"clusterMetadata,omitempty"`
}

// LocalReference names an object in the same namespace.
type LocalReference struct {
	Name string `json:"name,omitempty"`
}

// Platform says what the cluster runs on.
//
// +kubebuilder:pruning:PreserveUnknownFields
type Platform struct {
	// +nullable
	AgentBareMetal *AgentBareMetal `json:"agentBareMetal,omitempty"`
}

// AgentBareMetal marks a cluster whose hosts are Agents.
//
// +kubebuilder:pruning:PreserveUnknownFields
type AgentBareMetal struct{}

// ClusterInstallReference names the object that installs a cluster's hosts.
type ClusterInstallReference struct {
	// +required
	Group string `json:"group"`
	// +required
	Version string `json:"version"`
	// +required
	Kind string `json:"kind"`
	// +required
	Name string `json:"name"`
}

// ClusterMetadata says how to reach a running cluster.
//
// +kubebuilder:pruning:PreserveUnknownFields
type ClusterMetadata struct {
	// +required
	ClusterID string `json:"clusterID"`
	// +required
	InfraID string `json:"infraID"`
	// AdminKubeconfigSecretRef names a Secret with the key kubeconfig.
	// +required
	AdminKubeconfigSecretRef LocalReference `json:"adminKubeconfigSecretRef"`
}

// ClusterDeploymentStatus is the cluster's state.
//
// +kubebuilder:pruning:PreserveUnknownFields
type ClusterDeploymentStatus struct {
	Conditions []Condition `json:"conditions,omitempty"`
}

// Condition is one aspect of a cluster's state.
type Condition struct {
	// +required
	Type string `json:"type"`
	// +required
	Status  metav1.ConditionStatus `json:"status"`
	Reason  string                 `json:"reason,omitempty"`
	Message string                 `json:"message,omitempty"`
	// LastProbeTime is when the condition last changed in any way.
	LastProbeTime metav1.Time `json:"lastProbeTime,omitzero"`
	// LastTransitionTime moves only when Status flips.
	LastTransitionTime metav1.Time `json:"lastTransitionTime,omitzero"`
}

// SetCondition adds or updates a condition, and leaves the others alone.
func SetCondition(conditions *[]Condition, next Condition, now metav1.Time) {
	next.LastProbeTime, next.LastTransitionTime = now, now
	for i := range *conditions {
		current := &(*conditions)[i]
		if current.Type != next.Type {
			continue
		}
		if current.Status == next.Status {
			if current.Reason == next.Reason && current.Message == next.Message {
				return
			}
			next.LastTransitionTime = current.LastTransitionTime
		}
		*current = next
		return
	}
	*conditions = append(*conditions, next)
}

// KubeconfigSecretName returns the name of the Secret that opens the cluster.
func (c *ClusterDeployment) KubeconfigSecretName() string {
	if m := c.Spec.ClusterMetadata; m != nil && m.AdminKubeconfigSecretRef.Name != "" {
		return m.AdminKubeconfigSecretRef.Name
	}
	return c.Name + "-admin-kubeconfig"
}

// AgentClusterInstallName returns the name of the cluster's
// AgentClusterInstall, or "" if something else installs its hosts.
func (c *ClusterDeployment) AgentClusterInstallName() string {
	ref := c.Spec.ClusterInstallRef
	if ref == nil || ref.Group != "extensions.hive.openshift.io" || ref.Kind != "AgentClusterInstall" {
		return ""
	}
	return ref.Name
}

// ClusterDeploymentList is a list of ClusterDeployments.
//
// +kubebuilder:object:root=true
type ClusterDeploymentList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ClusterDeployment `json:"items"`
}

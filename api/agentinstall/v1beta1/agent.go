package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Agent is a host that has booted a discovery image. The hub creates it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.clusterDeploymentName.name`
// +kubebuilder:printcolumn:name="Approved",type=boolean,JSONPath=`.spec.approved`
// +kubebuilder:printcolumn:name="Role",type=string,JSONPath=`.status.role`
// +kubebuilder:printcolumn:name="Stage",type=string,JSONPath=`.status.progress.currentStage`
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.debugInfo.state`
// +kubebuilder:printcolumn:name="Hostname",type=string,JSONPath=`.status.inventory.hostname`,priority=1
// +kubebuilder:printcolumn:name="Requested Hostname",type=string,JSONPath=`.spec.hostname`,priority=1
type Agent struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   AgentSpec   `json:"spec,omitempty"`
	Status AgentStatus `json:"status,omitzero"`
}

// AgentSpec says what is to become of a host.
type AgentSpec struct {
	// Approved lets the install start, which erases the install disk.
	// +required
	Approved bool `json:"approved"`
	// ClusterDeploymentName binds the host to a cluster.
	ClusterDeploymentName *ClusterReference `json:"clusterDeploymentName,omitempty"`
	// Role is worker, master, arbiter or auto-assign. Empty means auto-assign, which gives worker.
	// +required
	Role string `json:"role"`
	// Hostname replaces the name that the host reports. It becomes the Node's name.
	Hostname string `json:"hostname,omitempty"`
	// MachineConfigPool is the pool of an OpenShift node.
	MachineConfigPool string `json:"machineConfigPool,omitempty"`
	// InstallationDiskID chooses the disk by its id, byPath or /dev name.
	InstallationDiskID string `json:"installation_disk_id,omitempty"`
	// InstallationDiskPath does the same. Set at most one of the two.
	InstallationDiskPath string `json:"installation_disk_path,omitempty"`
	// NodeLabels are put on the Node once it is Ready.
	NodeLabels map[string]string `json:"nodeLabels,omitempty"`
	// IgnitionEndpointTokenReference names a Secret with the key ignition-token.
	IgnitionEndpointTokenReference *NamespacedReference `json:"ignitionEndpointTokenReference,omitempty"`
	// IgnitionEndpointHTTPHeaders are sent to the cluster's Ignition endpoint.
	IgnitionEndpointHTTPHeaders map[string]string `json:"ignitionEndpointHTTPHeaders,omitempty"`
	// FencingCredentialsSecretRef is for new two-node clusters.
	FencingCredentialsSecretRef string `json:"fencingCredentialsSecretRef,omitempty"`
	// InstallerArgs is a JSON array of arguments for coreos-installer.
	InstallerArgs string `json:"installerArgs,omitempty"`
	// IgnitionConfigOverrides is Ignition JSON for the installed system.
	IgnitionConfigOverrides string `json:"ignitionConfigOverrides,omitempty"`
}

// AgentStatus is derived from the host's record, and can be rebuilt at any time.
type AgentStatus struct {
	// Role is the role in effect.
	Role      string `json:"role,omitempty"`
	Bootstrap bool   `json:"bootstrap,omitempty"`
	// Kind is Host, or AddToExistingClusterHost when bound to a cluster.
	Kind string `json:"kind,omitempty"`
	// InstallationDiskID is the id of the disk that an install erases.
	InstallationDiskID string         `json:"installation_disk_id,omitempty"`
	Inventory          HostInventory  `json:"inventory,omitzero"`
	DebugInfo          AgentDebugInfo `json:"debugInfo,omitzero"`
	Progress           HostProgress   `json:"progress,omitzero"`
	// ValidationsInfo holds the results of the checks, by category.
	ValidationsInfo map[string][]ValidationResult `json:"validationsInfo,omitempty"`
	NTPSources      []NTPSource                   `json:"ntpSources,omitempty"`
	CSRStatus       CSRStatus                     `json:"csrStatus,omitzero"`
	DeprovisionInfo *DeprovisionInfo              `json:"deprovision_info,omitempty"`
	Conditions      []Condition                   `json:"conditions,omitempty"`
}

// AgentDebugInfo gives the host's state in one word and one sentence.
type AgentDebugInfo struct {
	State     HostState `json:"state,omitempty"`
	StateInfo string    `json:"stateInfo,omitempty"`
	EventsURL string    `json:"eventsURL,omitempty"`
	LogsURL   string    `json:"logsURL,omitempty"`
}

// HostProgress follows an install.
type HostProgress struct {
	CurrentStage           string       `json:"currentStage,omitempty"`
	ProgressStages         []string     `json:"progressStages,omitempty"`
	ProgressInfo           string       `json:"progressInfo,omitempty"`
	InstallationPercentage int64        `json:"installationPercentage,omitempty"`
	StageStartTime         *metav1.Time `json:"stageStartTime,omitempty"`
	StageUpdateTime        *metav1.Time `json:"stageUpdateTime,omitempty"`
}

// ValidationResult is the outcome of one check.
type ValidationResult struct {
	// +required
	ID string `json:"id"`
	// Status is success, failure, pending, error or disabled.
	// +required
	Status string `json:"status"`
	// +required
	Message string `json:"message"`
}

// NTPSource is a time server as the host sees it.
type NTPSource struct {
	SourceName  string `json:"sourceName,omitempty"`
	SourceState string `json:"sourceState,omitempty"`
}

// CSRStatus lists the node's approved certificate requests.
type CSRStatus struct {
	ApprovedCSRs        []ApprovedCSR `json:"approvedCSRs,omitempty"`
	LastApprovalAttempt *metav1.Time  `json:"lastApprovalAttempt,omitempty"`
}

// ApprovedCSR is a request that we, or the cluster itself, approved.
type ApprovedCSR struct {
	// +required
	Name string `json:"name"`
	// Type is client or serving.
	// +required
	Type string `json:"type"`
	// +required
	ApprovedAt metav1.Time `json:"approvedAt"`
}

// DeprovisionInfo names a Node that is still to be removed after an unbind.
type DeprovisionInfo struct {
	ClusterName      string `json:"cluster_name,omitempty"`
	ClusterNamespace string `json:"cluster_namespace,omitempty"`
	NodeName         string `json:"node_name,omitempty"`
	Message          string `json:"message,omitempty"`
}

// AgentList is a list of Agents.
//
// +kubebuilder:object:root=true
type AgentList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Agent `json:"items"`
}

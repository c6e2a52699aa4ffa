package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// OpenStackConfigGenerator turns networks, roles and Heat environment files into playbooks in git.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=openstackconfiggenerators,shortName=osconfiggenerator;osconfiggenerators
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.currentState`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.currentReason`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type OpenStackConfigGenerator struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec   ConfigGeneratorSpec   `json:"spec"`
	Status ConfigGeneratorStatus `json:"status,omitzero"`
}

// OpenStackConfigGeneratorList is a list of OpenStackConfigGenerator objects.
//
// +kubebuilder:object:root=true
type OpenStackConfigGeneratorList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []OpenStackConfigGenerator `json:"items"`
}

// ConfigGeneratorSpec names the inputs of a run.
type ConfigGeneratorSpec struct {
	// HeatEnvConfigMap names a ConfigMap in which each key is a Heat environment file.
	// +required
	HeatEnvConfigMap string `json:"heatEnvConfigMap"`
	// GitSecret names a Secret with the repository's URL and credentials.
	// +required
	GitSecret string `json:"gitSecret"`
	// EnableFencing fences the virtual machines of Pacemaker roles that have three or more.
	// +required
	EnableFencing bool `json:"enableFencing"`
	// TarballConfigMap names a ConfigMap of tar archives to lay over the template tree.
	TarballConfigMap string `json:"tarballConfigMap,omitempty"`
	// HeatEnvs lists files under the tree's environments folder, in order.
	HeatEnvs []string `json:"heatEnvs,omitempty"`
	// Roles, if not empty, limits the roles that are rendered and awaited.
	Roles []string `json:"roles,omitempty"`
	// TripleoRoleOverride moves hosts of a role to another one, on release 17.1.
	TripleoRoleOverride map[string]RoleOverride `json:"tripleoRoleOverride,omitempty"`
	// ImageURL is the image of the Job.
	ImageURL string `json:"imageURL,omitempty"`
	// Interactive makes the Job sleep, so that a person can run its steps.
	Interactive bool `json:"interactive,omitempty"`
	// EphemeralHeatSettings is copied to the OpenStackEphemeralHeat.
	EphemeralHeatSettings EphemeralHeatSpec `json:"ephemeralHeatSettings,omitzero"`
	// Debug holds settings for trying out templates.
	Debug GeneratorDebug `json:"debug,omitzero"`
}

// RoleOverride moves hosts to another role.
type RoleOverride struct {
	// RoleName is the role that they move to.
	// +required
	RoleName string `json:"roleName"`
	// HostIndexMap is true for the index of each host that moves.
	// +required
	HostIndexMap map[string]bool `json:"hostIndexMap"`
}

// GeneratorDebug holds settings for trying out templates.
type GeneratorDebug struct {
	// SkipWaiting generates without waiting for any machine.
	SkipWaiting bool `json:"skipWaiting,omitempty"`
	// OpenStackRelease is used in place of the control plane's.
	OpenStackRelease string `json:"openStackRelease,omitempty"`
	// TripleoDeployConfigOverride names a ConfigMap that is used in place of the rendered files.
	TripleoDeployConfigOverride string `json:"tripleoDeployConfigOverride,omitempty"`
}

// ConfigGeneratorStatus shows how the last run went.
type ConfigGeneratorStatus struct {
	// ConfigHash is the hash of the last finished run.
	ConfigHash string `json:"configHash"`
	// CurrentState is the type of the condition that is True.
	CurrentState string `json:"currentState"`
	// CurrentReason is that condition's message.
	CurrentReason string     `json:"currentReason"`
	Conditions    Conditions `json:"conditions,omitempty"`
}

// OpenStackConfigVersion mirrors one generated branch.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=openstackconfigversions,shortName=osconfigversion;osconfigversions
// +kubebuilder:printcolumn:name="Generator",type=string,JSONPath=`.spec.configGeneratorName`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type OpenStackConfigVersion struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec   ConfigVersionSpec   `json:"spec"`
	Status ConfigVersionStatus `json:"status,omitzero"`
}

// OpenStackConfigVersionList is a list of OpenStackConfigVersion objects.
//
// +kubebuilder:object:root=true
type OpenStackConfigVersionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []OpenStackConfigVersion `json:"items"`
}

// ConfigVersionSpec describes a branch. Unknown fields are kept, as published samples have some.
//
// +kubebuilder:pruning:PreserveUnknownFields
type ConfigVersionSpec struct {
	// Hash is the branch's name.
	Hash string `json:"hash"`
	// ConfigGeneratorName is the generator that made the branch.
	ConfigGeneratorName string `json:"configGeneratorName"`
	// CtlplaneExports is an environment file for stacks that share this control plane.
	CtlplaneExports string `json:"ctlplaneExports"`
	// Diff leads from the tag "latest" to this branch.
	Diff string `json:"diff"`
}

// ConfigVersionStatus is empty.
type ConfigVersionStatus struct{}

// OpenStackEphemeralHeat is the record of the Heat that serves one run.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=openstackephemeralheats,shortName=osephemeralheat;osephemeralheats
// +kubebuilder:printcolumn:name="Active",type=boolean,JSONPath=`.status.active`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type OpenStackEphemeralHeat struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec   EphemeralHeatSpec   `json:"spec"`
	Status EphemeralHeatStatus `json:"status,omitzero"`
}

// OpenStackEphemeralHeatList is a list of OpenStackEphemeralHeat objects.
//
// +kubebuilder:object:root=true
type OpenStackEphemeralHeatList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []OpenStackEphemeralHeat `json:"items"`
}

// EphemeralHeatSpec sets up Heat. It runs as one process, so images and replicas are ignored.
type EphemeralHeatSpec struct {
	// ConfigHash is the hash of the run's inputs.
	ConfigHash         string `json:"configHash,omitempty"`
	HeatAPIImageURL    string `json:"heatAPIImageURL,omitempty"`
	HeatEngineImageURL string `json:"heatEngineImageURL,omitempty"`
	MariadbImageURL    string `json:"mariadbImageURL,omitempty"`
	RabbitImageURL     string `json:"rabbitImageURL,omitempty"`
	// +kubebuilder:default=3
	HeatEngineReplicas int32        `json:"heatEngineReplicas,omitempty"`
	HeatOverride       HeatOverride `json:"heatOverride,omitzero"`
}

// HeatOverride changes Heat's configuration.
type HeatOverride struct {
	// CustomServiceConfig is more text for heat.conf.
	CustomServiceConfig string `json:"customServiceConfig,omitempty"`
}

// EphemeralHeatStatus says whether Heat is in use.
type EphemeralHeatStatus struct {
	Active     bool       `json:"active"`
	Conditions Conditions `json:"conditions,omitempty"`
}

// Annotations that say what an OpenStackConfigVersion was made from.
const (
	// RepositoryAnnotation is a digest of the repository's URL.
	RepositoryAnnotation = "rackwake.dev/git-repository"
	// CommitAnnotation is the branch's commit.
	CommitAnnotation = "rackwake.dev/git-commit"
	// DiffBaseAnnotation is what the tag "latest" named, or empty.
	DiffBaseAnnotation = "rackwake.dev/git-diff-base"
)

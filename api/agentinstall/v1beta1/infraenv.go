package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// InfraEnv describes a discovery image. Hosts that boot it become Agents in
// the same namespace.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="ISO Created At",type=string,JSONPath=`.status.createdTime`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="ImageCreated")].status`
// +kubebuilder:printcolumn:name="ISO URL",type=string,JSONPath=`.status.isoDownloadURL`,priority=1
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name may have at most 63 characters, because it becomes a label on Agents"
type InfraEnv struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:default={}
	Spec   InfraEnvSpec   `json:"spec,omitempty"`
	Status InfraEnvStatus `json:"status,omitzero"`
}

// InfraEnvSpec holds everything that goes into the image.
//
// +kubebuilder:validation:XValidation:rule="has(self.clusterRef) == has(oldSelf.clusterRef) && (!has(self.clusterRef) || self.clusterRef == oldSelf.clusterRef)",message="clusterRef cannot change; create another InfraEnv"
// +kubebuilder:validation:XValidation:rule="!has(self.ntpSources) || size(self.ntpSources) == 0 || !has(self.additionalNTPSources) || size(self.additionalNTPSources) == 0",message="set ntpSources or additionalNTPSources, not both"
type InfraEnvSpec struct {
	// PullSecretRef names a Secret with the key .dockerconfigjson.
	// The built-in image needs none and carries none.
	PullSecretRef *LocalReference `json:"pullSecretRef,omitempty"`
	// ClusterRef binds every new Agent to this ClusterDeployment, for good.
	ClusterRef *ClusterReference `json:"clusterRef,omitempty"`
	// CPUArchitecture is x86_64, aarch64 (or arm64), ppc64le or s390x.
	// +kubebuilder:default=x86_64
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cpuArchitecture cannot change; create another InfraEnv"
	CPUArchitecture string `json:"cpuArchitecture,omitempty"`
	// OSImageVersion picks a BaseImage by version.
	OSImageVersion string `json:"osImageVersion,omitempty"`
	// ImageType is full-iso or minimal-iso. The built-in image has one form.
	ImageType string `json:"imageType,omitempty"`
	// SSHAuthorizedKey holds public keys, one a line.
	SSHAuthorizedKey string `json:"sshAuthorizedKey,omitempty"`
	// Proxy is used by hosts for the hub and for OS images.
	Proxy *Proxy `json:"proxy,omitempty"`
	// AdditionalNTPSources are time servers beside the system's own.
	AdditionalNTPSources []string `json:"additionalNTPSources,omitempty"`
	// NTPSources are the only time servers.
	NTPSources []string `json:"ntpSources,omitempty"`
	// AdditionalTrustBundle holds PEM certificates that hosts trust.
	AdditionalTrustBundle string `json:"additionalTrustBundle,omitempty"`
	// IgnitionConfigOverride is Ignition JSON, merged over ours.
	IgnitionConfigOverride string `json:"ignitionConfigOverride,omitempty"`
	// KernelArguments are added to the discovery kernel's command line.
	KernelArguments []KernelArgument `json:"kernelArguments,omitempty"`
	// NMStateConfigLabelSelector picks static network settings. An empty one picks none.
	NMStateConfigLabelSelector metav1.LabelSelector `json:"nmStateConfigLabelSelector,omitzero"`
	// NetworkDiscoveryDelaySeconds is a pause before MACs are matched to NICs.
	// +kubebuilder:validation:Minimum=0
	NetworkDiscoveryDelaySeconds *int64 `json:"networkDiscoveryDelaySeconds,omitempty"`
	// AgentLabels are copied to each Agent when it is created.
	AgentLabels map[string]string `json:"agentLabels,omitempty"`
	// AgentApproval can approve hosts without a person.
	AgentApproval *AgentApproval `json:"agentApproval,omitempty"`
	// IPXEScriptType chooses whether installed hosts are sent to their disk.
	// +kubebuilder:default=DiscoveryImageAlways
	// +kubebuilder:validation:Enum="";DiscoveryImageAlways;BootOrderControl
	IPXEScriptType string `json:"ipxeScriptType,omitempty"`
	// MirrorRegistryRef names a ConfigMap with registries.conf.
	MirrorRegistryRef *NamespacedReference `json:"mirrorRegistryRef,omitempty"`
}

// Proxy holds the values of the usual three environment variables.
type Proxy struct {
	HTTPProxy  string `json:"httpProxy,omitempty"`
	HTTPSProxy string `json:"httpsProxy,omitempty"`
	// NoProxy is "*", or a comma-separated list of domains, addresses and CIDRs.
	NoProxy string `json:"noProxy,omitempty"`
}

// KernelArgument is one change to the kernel's command line.
type KernelArgument struct {
	// Operation must be append; the others are reported as errors.
	// +kubebuilder:validation:Enum=append;replace;delete
	Operation string `json:"operation,omitempty"`
	// +kubebuilder:validation:Pattern=`^(?:(?:[^ \t\n\r"]+)|(?:"[^"]*"))+$`
	Value string `json:"value,omitempty"`
}

// AgentApproval is the approval policy of an InfraEnv.
type AgentApproval struct {
	// AutoApprove approves every Agent of this InfraEnv. Whoever can boot the
	// image can then have a host installed.
	// +kubebuilder:default=false
	AutoApprove bool `json:"autoApprove,omitempty"`
}

// InfraEnvStatus says where the image is.
type InfraEnvStatus struct {
	// ISODownloadURL changes exactly when the image's bytes do. It is a secret.
	ISODownloadURL string `json:"isoDownloadURL,omitempty"`
	// CreatedTime is when ISODownloadURL last changed.
	CreatedTime *metav1.Time `json:"createdTime,omitempty"`
	// AgentLabelSelector selects this InfraEnv's Agents.
	AgentLabelSelector metav1.LabelSelector `json:"agentLabelSelector,omitzero"`
	BootArtifacts      BootArtifacts        `json:"bootArtifacts,omitzero"`
	DebugInfo          InfraEnvDebugInfo    `json:"debugInfo,omitzero"`
	Conditions         []Condition          `json:"conditions,omitempty"`
}

// BootArtifacts are the URLs for booting over the network.
type BootArtifacts struct {
	Kernel               string `json:"kernel,omitempty"`
	Initrd               string `json:"initrd,omitempty"`
	Rootfs               string `json:"rootfs,omitempty"`
	IPXEScript           string `json:"ipxeScript,omitempty"`
	DiscoveryIgnitionURL string `json:"discoveryIgnitionURL,omitempty"`
}

// InfraEnvDebugInfo holds URLs that help to find faults.
type InfraEnvDebugInfo struct {
	EventsURL                string `json:"eventsURL,omitempty"`
	StaticNetworkDownloadURL string `json:"staticNetworkDownloadURL,omitempty"`
}

// InfraEnvList is a list of InfraEnvs.
//
// +kubebuilder:object:root=true
type InfraEnvList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []InfraEnv `json:"items"`
}

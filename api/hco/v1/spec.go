package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Spec takes the grouped fields of v1, the flat ones of v1beta1 and the two of
// v1alpha1. A grouped field wins over its flat twin. Defaults are not shown.
type Spec struct {
	Deployment      Deployment      `json:"deployment,omitzero"`
	Virtualization  Virtualization  `json:"virtualization,omitzero"`
	Storage         Storage         `json:"storage,omitzero"`
	Networking      Networking      `json:"networking,omitzero"`
	Security        Security        `json:"security,omitzero"`
	WorkloadSources WorkloadSources `json:"workloadSources,omitzero"`
	// Has no effect.
	Observability *runtime.RawExtension `json:"observability,omitempty"`
	// A list of {name, state}, or a map of booleans.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	FeatureGates *runtime.RawExtension `json:"featureGates,omitempty"`

	Flat `json:",inline"`

	// Makes Block the default volume mode in the ConfigMap of storage defaults.
	BareMetalPlatform *bool `json:"BareMetalPlatform,omitempty"`
	// The local class in the ConfigMap of storage defaults. Default: local-sc.
	LocalStorageClassName string `json:"LocalStorageClassName,omitempty"`
}

// Flat holds the fields of v1beta1.
type Flat struct {
	DeploymentSettings     `json:",inline"`
	VirtualizationSettings `json:",inline"`
	StorageSettings        `json:",inline"`
	Networking             `json:",inline"`
	Security               `json:",inline"`
	SourceSettings         `json:",inline"`

	Infra                         Component        `json:"infra,omitzero"`
	Workloads                     Component        `json:"workloads,omitzero"`
	ObsoleteCPUs                  ObsoleteCPUs     `json:"obsoleteCPUs,omitzero"`
	DefaultCPUModel               string           `json:"defaultCPUModel,omitempty"`
	DefaultRuntimeClass           string           `json:"defaultRuntimeClass,omitempty"`
	VirtualMachineOptions         MachineSwitches  `json:"virtualMachineOptions,omitzero"`
	ResourceRequirements          OperandResources `json:"resourceRequirements,omitzero"`
	CommonInstancetypesDeployment *Switch          `json:"CommonInstancetypesDeployment,omitempty"`

	// Has no effect.
	EnableApplicationAwareQuota bool `json:"enableApplicationAwareQuota,omitempty"`
	// Has no effect.
	LocalStorageClass string `json:"localStorageClassName,omitempty"`
	// Has no effect.
	VDDKInitImage string `json:"vddkInitImage,omitempty"`
	// Has no effect.
	TektonPipelinesNamespace string `json:"tektonPipelinesNamespace,omitempty"`
	// Has no effect.
	TektonTasksNamespace string `json:"tektonTasksNamespace,omitempty"`
	// Has no effect.
	Version string `json:"version,omitempty"`
}

// Deployment says where and how the stack's own parts run.
type Deployment struct {
	DeploymentSettings `json:",inline"`
	NodePlacements     NodePlacements `json:"nodePlacements,omitzero"`
	// Has no effect.
	DeployNetworkResourcesInjector bool `json:"deployNetworkResourcesInjector,omitempty"`
}

// DeploymentSettings are spelt alike in both shapes.
type DeploymentSettings struct {
	// Default: BlockUninstallIfWorkloadsExist.
	// +kubebuilder:validation:Enum=BlockUninstallIfWorkloadsExist;RemoveWorkloads
	UninstallStrategy    string        `json:"uninstallStrategy,omitempty"`
	LogVerbosityConfig   *LogVerbosity `json:"logVerbosityConfig,omitempty"`
	DeployVMConsoleProxy *bool         `json:"deployVmConsoleProxy,omitempty"`
	// Has no effect.
	ApplicationAwareConfig *runtime.RawExtension `json:"applicationAwareConfig,omitempty"`
}

// Virtualization configures KubeVirt.
type Virtualization struct {
	VirtualizationSettings `json:",inline"`
	CPUSettings            `json:",inline"`
	// Added to the built-in list.
	ObsoleteCPUModels     []string       `json:"obsoleteCPUModels,omitempty"`
	VirtualMachineOptions MachineOptions `json:"virtualMachineOptions,omitzero"`
}

// VirtualizationSettings are spelt alike in both shapes.
type VirtualizationSettings struct {
	LiveMigrationConfig    *LiveMigration  `json:"liveMigrationConfig,omitempty"`
	WorkloadUpdateStrategy *WorkloadUpdate `json:"workloadUpdateStrategy,omitempty"`
	// One of None, LiveMigrate, LiveMigrateIfPossible and External. Default: LiveMigrate with two or more workers, else None.
	EvictionStrategy             string           `json:"evictionStrategy,omitempty"`
	PermittedHostDevices         *HostDevices     `json:"permittedHostDevices,omitempty"`
	MediatedDevicesConfiguration *MediatedDevices `json:"mediatedDevicesConfiguration,omitempty"`
	HigherWorkloadDensity        *Density         `json:"higherWorkloadDensity,omitempty"`
	KSMConfiguration             *KSM             `json:"ksmConfiguration,omitempty"`
	LiveUpdateConfiguration      *LiveUpdate      `json:"liveUpdateConfiguration,omitempty"`
	// With "annotation", client rate limits come from the annotation hco.kubevirt.io/tuningPolicy.
	TuningPolicy string `json:"tuningPolicy,omitempty"`
	// Has no effect.
	ChangedBlockTrackingLabelSelectors *runtime.RawExtension `json:"changedBlockTrackingLabelSelectors,omitempty"`
	// Has no effect.
	Hypervisors []runtime.RawExtension `json:"hypervisors,omitempty"`
	// Has no effect.
	RoleAggregationStrategy string `json:"roleAggregationStrategy,omitempty"`
}

// CPUSettings say how much processor time a virtual machine asks for.
type CPUSettings struct {
	// Virtual CPUs per requested one. Default: 10.
	VMICPUAllocationRatio              *int64                `json:"vmiCPUAllocationRatio,omitempty"`
	AutoCPULimitNamespaceLabelSelector *metav1.LabelSelector `json:"autoCPULimitNamespaceLabelSelector,omitempty"`
}

// OperandResources is the flat home of three grouped fields.
type OperandResources struct {
	CPUSettings      `json:",inline"`
	StorageWorkloads *Resources `json:"storageWorkloads,omitempty"`
}

// Storage configures CDI.
type Storage struct {
	StorageSettings                    `json:",inline"`
	WorkloadResourceRequirements       *Resources `json:"workloadResourceRequirements,omitempty"`
	PersistentReservationConfiguration Switch     `json:"persistentReservationConfiguration,omitzero"`
}

// StorageSettings are spelt alike in both shapes.
type StorageSettings struct {
	VMStateStorageClass      string              `json:"vmStateStorageClass,omitempty"`
	ScratchSpaceStorageClass string              `json:"scratchSpaceStorageClass,omitempty"`
	FilesystemOverhead       *FilesystemOverhead `json:"filesystemOverhead,omitempty"`
	StorageImport            *StorageImport      `json:"storageImport,omitempty"`
}

// Networking configures the network add-ons.
type Networking struct {
	NetworkBinding               map[string]NetworkBinding `json:"networkBinding,omitempty"`
	KubeMacPoolConfiguration     *MACRange                 `json:"kubeMacPoolConfiguration,omitempty"`
	KubeSecondaryDNSNameServerIP string                    `json:"kubeSecondaryDNSNameServerIP,omitempty"`
}

// Security configures every operand's certificates and TLS.
type Security struct {
	CertConfig *CertConfig `json:"certConfig,omitempty"`
	// Default: the OpenShift cluster's profile, else Intermediate.
	TLSSecurityProfile *TLSProfile `json:"tlsSecurityProfile,omitempty"`
}

// WorkloadSources configures templates, instance types and boot images.
type WorkloadSources struct {
	SourceSettings                `json:",inline"`
	CommonInstancetypesDeployment *Switch `json:"commonInstancetypesDeployment,omitempty"`
	// Has no effect.
	EnableMultiArchBootImageImport bool `json:"enableMultiArchBootImageImport,omitempty"`
}

// SourceSettings are spelt alike in both shapes.
type SourceSettings struct {
	// Default: openshift.
	CommonTemplatesNamespace string           `json:"commonTemplatesNamespace,omitempty"`
	DataImportCronTemplates  []ImportTemplate `json:"dataImportCronTemplates,omitempty"`
	// Default: true.
	EnableCommonBootImageImport *bool               `json:"enableCommonBootImageImport,omitempty"`
	CommonBootImageNamespace    string              `json:"commonBootImageNamespace,omitempty"`
	InstancetypeConfig          *InstancetypeConfig `json:"instancetypeConfig,omitempty"`
}

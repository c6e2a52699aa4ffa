package v1

import (
	"bytes"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Durations and quantities are kept as text. With the usual types, one bad
// value in one object would make every list of this kind undecodable.

// Quantity is an amount such as 64Mi.
//
// +kubebuilder:validation:XIntOrString
// +kubebuilder:validation:Type=""
type Quantity string

// UnmarshalJSON takes a number as well as a string.
func (q *Quantity) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) || string(data) == "null" {
		return json.Unmarshal(data, (*string)(q))
	}
	*q = Quantity(data)
	return nil
}

// Switch turns one feature on or off.
type Switch struct {
	Enabled *bool `json:"enabled,omitempty"`
}

// NodePlacements choose nodes for the stack's own parts, and for virtual machines.
type NodePlacements struct {
	Infra    *Placement `json:"infra,omitempty"`
	Workload *Placement `json:"workload,omitempty"`
}

// Component is the flat form of a placement.
type Component struct {
	NodePlacement *Placement `json:"nodePlacement,omitempty"`
}

// Placement chooses nodes as a Pod's spec does.
type Placement struct {
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// A Pod's affinity. The controller checks it.
	Affinity    *runtime.RawExtension `json:"affinity,omitempty"`
	Tolerations []corev1.Toleration   `json:"tolerations,omitempty"`
}

// LogVerbosity sets log levels.
type LogVerbosity struct {
	CDI      *int64             `json:"cdi,omitempty"`
	KubeVirt *KubeVirtVerbosity `json:"kubevirt,omitempty"`
}

// KubeVirtVerbosity sets log levels by component and by node.
type KubeVirtVerbosity struct {
	NodeVerbosity                 map[string]int64 `json:"nodeVerbosity,omitempty"`
	VirtAPI                       *int64           `json:"virtAPI,omitempty"`
	VirtController                *int64           `json:"virtController,omitempty"`
	VirtHandler                   *int64           `json:"virtHandler,omitempty"`
	VirtLauncher                  *int64           `json:"virtLauncher,omitempty"`
	VirtOperator                  *int64           `json:"virtOperator,omitempty"`
	VirtSynchronizationController *int64           `json:"virtSynchronizationController,omitempty"`
}

// LiveMigration limits migrations.
type LiveMigration struct {
	// Default: 5.
	ParallelMigrationsPerCluster *int64 `json:"parallelMigrationsPerCluster,omitempty"`
	// Default: 1.
	ParallelOutboundMigrationsPerNode *int64 `json:"parallelOutboundMigrationsPerNode,omitempty"`
	// Seconds. Default: 20.
	CompletionTimeoutPerGiB *int64 `json:"completionTimeoutPerGiB,omitempty"`
	// Seconds. Default: 150.
	ProgressTimeout         *int64   `json:"progressTimeout,omitempty"`
	AllowAutoConverge       *bool    `json:"allowAutoConverge,omitempty"`
	AllowPostCopy           *bool    `json:"allowPostCopy,omitempty"`
	AllowWorkloadDisruption *bool    `json:"allowWorkloadDisruption,omitempty"`
	BandwidthPerMigration   Quantity `json:"bandwidthPerMigration,omitempty"`
	Network                 string   `json:"network,omitempty"`
}

// WorkloadUpdate says how running machines move to a new KubeVirt.
type WorkloadUpdate struct {
	// LiveMigrate, Evict or both. An empty list means never. Default: LiveMigrate.
	WorkloadUpdateMethods []string `json:"workloadUpdateMethods,omitzero"`
	// Default: 10.
	BatchEvictionSize *int64 `json:"batchEvictionSize,omitempty"`
	// Default: 1m0s.
	BatchEvictionInterval string `json:"batchEvictionInterval,omitempty"`
}

// HostDevices lists what may be passed to virtual machines.
type HostDevices struct {
	PCIHostDevices  []PCIDevice      `json:"pciHostDevices,omitempty"`
	MediatedDevices []MediatedDevice `json:"mediatedDevices,omitempty"`
	USBHostDevices  []USBDevice      `json:"usbHostDevices,omitempty"`
}

// Device is what every host device has.
type Device struct {
	// +required
	ResourceName             string `json:"resourceName"`
	ExternalResourceProvider bool   `json:"externalResourceProvider,omitempty"`
	Disabled                 bool   `json:"disabled,omitempty"`
}

// PCIDevice is chosen by VENDOR:PRODUCT.
type PCIDevice struct {
	Device `json:",inline"`
	// +required
	PCIDeviceSelector string `json:"pciDeviceSelector"`
}

// MediatedDevice is chosen by the name of its type.
type MediatedDevice struct {
	Device `json:",inline"`
	// +required
	MDevNameSelector string `json:"mdevNameSelector"`
}

// USBDevice is chosen by its selectors.
type USBDevice struct {
	Device    `json:",inline"`
	Selectors []USBSelector `json:"selectors,omitempty"`
}

// USBSelector names one USB product.
type USBSelector struct {
	// +required
	Vendor string `json:"vendor"`
	// +required
	Product string `json:"product"`
}

// MediatedDevices lists the types of mediated device to create.
type MediatedDevices struct {
	Switch                  `json:",inline"`
	MediatedTypes           `json:",inline"`
	NodeMediatedDeviceTypes []NodeMediatedTypes `json:"nodeMediatedDeviceTypes,omitempty"`
}

// MediatedTypes is a list in its two spellings.
type MediatedTypes struct {
	MediatedDeviceTypes []string `json:"mediatedDeviceTypes,omitempty"`
	// The old spelling of mediatedDeviceTypes.
	MediatedDevicesTypes []string `json:"mediatedDevicesTypes,omitempty"`
}

// NodeMediatedTypes replaces the list on some nodes.
type NodeMediatedTypes struct {
	MediatedTypes `json:",inline"`
	// +required
	NodeSelector map[string]string `json:"nodeSelector"`
}

// ObsoleteCPUs lists processor models that no machine may ask for.
type ObsoleteCPUs struct {
	CPUModels []string `json:"cpuModels,omitempty"`
	// Has no effect.
	MinCPUModel string `json:"minCPUModel,omitempty"`
}

// MachineOptions are defaults for every virtual machine.
type MachineOptions struct {
	MachineSwitches     `json:",inline"`
	DefaultCPUModel     string `json:"defaultCPUModel,omitempty"`
	DefaultRuntimeClass string `json:"defaultRuntimeClass,omitempty"`
}

// MachineSwitches turn features off in every virtual machine.
type MachineSwitches struct {
	DisableFreePageReporting *bool `json:"disableFreePageReporting,omitempty"`
	DisableSerialConsoleLog  *bool `json:"disableSerialConsoleLog,omitempty"`
}

// Density overcommits memory.
type Density struct {
	// Default: 100.
	MemoryOvercommitPercentage *int64 `json:"memoryOvercommitPercentage,omitempty"`
}

// KSM chooses the nodes that merge identical pages. An empty selector chooses all.
type KSM struct {
	NodeLabelSelector *metav1.LabelSelector `json:"nodeLabelSelector,omitempty"`
}

// LiveUpdate limits what can be added to a running machine.
type LiveUpdate struct {
	MaxCPUSockets   *int64   `json:"maxCpuSockets,omitempty"`
	MaxGuest        Quantity `json:"maxGuest,omitempty"`
	MaxHotplugRatio *int64   `json:"maxHotplugRatio,omitempty"`
}

// Resources are a container's requests and limits.
type Resources struct {
	Limits   map[string]Quantity    `json:"limits,omitempty"`
	Requests map[string]Quantity    `json:"requests,omitempty"`
	Claims   []corev1.ResourceClaim `json:"claims,omitempty"`
}

// FilesystemOverhead is the share of a volume, from "0" to "1", that is kept free.
type FilesystemOverhead struct {
	Global       string            `json:"global,omitempty"`
	StorageClass map[string]string `json:"storageClass,omitempty"`
}

// StorageImport configures the import of disk images.
type StorageImport struct {
	InsecureRegistries []string `json:"insecureRegistries,omitempty"`
}

// NetworkBinding is a plug-in that connects a machine's interface.
type NetworkBinding struct {
	ComputeResourceOverhead     *Resources        `json:"computeResourceOverhead,omitempty"`
	DomainAttachmentType        string            `json:"domainAttachmentType,omitempty"`
	DownwardAPI                 string            `json:"downwardAPI,omitempty"`
	Migration                   *BindingMigration `json:"migration,omitempty"`
	NetworkAttachmentDefinition string            `json:"networkAttachmentDefinition,omitempty"`
	SidecarImage                string            `json:"sidecarImage,omitempty"`
}

// BindingMigration says that a binding survives migration, and how.
type BindingMigration struct {
	Method string `json:"method,omitempty"`
}

// MACRange is where machines' addresses come from. Give both ends or neither.
type MACRange struct {
	RangeStart string `json:"rangeStart,omitempty"`
	RangeEnd   string `json:"rangeEnd,omitempty"`
}

// CertConfig sets the lives of the stack's self-signed certificates.
type CertConfig struct {
	// Default: 48h, renewed 24h before the end.
	CA CertLife `json:"ca,omitzero"`
	// Default: 24h, renewed 12h before the end.
	Server CertLife `json:"server,omitzero"`
}

// CertLife holds durations such as 12h30m.
type CertLife struct {
	Duration    string `json:"duration,omitempty"`
	RenewBefore string `json:"renewBefore,omitempty"`
}

// TLSProfile chooses versions and ciphers.
type TLSProfile struct {
	// One of Old, Intermediate, Modern and Custom.
	Type         string     `json:"type,omitempty"`
	Old          *Marker    `json:"old,omitempty"`
	Intermediate *Marker    `json:"intermediate,omitempty"`
	Modern       *Marker    `json:"modern,omitempty"`
	Custom       *CustomTLS `json:"custom,omitempty"`
}

// Marker means something by being present.
type Marker struct{}

// CustomTLS is a profile of the user's own.
type CustomTLS struct {
	// In OpenSSL's spelling.
	Ciphers []string `json:"ciphers,omitzero"`
	// From VersionTLS10 to VersionTLS13.
	MinTLSVersion string `json:"minTLSVersion,omitempty"`
}

// InstancetypeConfig says how machines refer to instance types.
type InstancetypeConfig struct {
	// One of reference, expand and expandAll.
	ReferencePolicy string `json:"referencePolicy,omitempty"`
}

// ImportTemplate imports a boot image on a schedule.
type ImportTemplate struct {
	Metadata ImportMetadata `json:"metadata,omitzero"`
	// The spec of a CDI DataImportCron.
	Spec *runtime.RawExtension `json:"spec,omitempty"`
}

// ImportMetadata names an import template.
type ImportMetadata struct {
	Name        string            `json:"name,omitempty"`
	Namespace   string            `json:"namespace,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	Finalizers  []string          `json:"finalizers,omitempty"`
}

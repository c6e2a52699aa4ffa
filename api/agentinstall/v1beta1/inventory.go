package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// HostInventory is the hardware that a host reported.
type HostInventory struct {
	ReportTime   *metav1.Time     `json:"reportTime,omitempty"`
	Hostname     string           `json:"hostname,omitempty"`
	BMCAddress   string           `json:"bmcAddress,omitempty"`
	BMCV6Address string           `json:"bmcV6Address,omitempty"`
	Memory       HostMemory       `json:"memory,omitzero"`
	CPU          HostCPU          `json:"cpu,omitzero"`
	Boot         HostBoot         `json:"boot,omitzero"`
	SystemVendor HostSystemVendor `json:"systemVendor,omitzero"`
	Interfaces   []HostInterface  `json:"interfaces,omitempty"`
	Disks        []HostDisk       `json:"disks,omitempty"`
	GPUs         []HostGPU        `json:"gpus,omitempty"`
}

// HostMemory is the installed RAM and the part that the kernel can use.
type HostMemory struct {
	PhysicalBytes int64 `json:"physicalBytes,omitempty"`
	UsableBytes   int64 `json:"usableBytes,omitempty"`
}

// HostCPU describes the processors.
type HostCPU struct {
	// Count is the number of logical CPUs.
	Count          int64    `json:"count,omitempty"`
	ClockMegahertz int64    `json:"clockMegahertz,omitempty"`
	Flags          []string `json:"flags,omitempty"`
	ModelName      string   `json:"modelName,omitempty"`
	Architecture   string   `json:"architecture,omitempty"`
}

// HostBoot says how the host started.
type HostBoot struct {
	// CurrentBootMode is bios or uefi.
	CurrentBootMode string `json:"currentBootMode,omitempty"`
	PXEInterface    string `json:"pxeInterface,omitempty"`
	DeviceType      string `json:"deviceType,omitempty"`
}

// HostSystemVendor holds the DMI data.
type HostSystemVendor struct {
	SerialNumber string `json:"serialNumber,omitempty"`
	ProductName  string `json:"productName,omitempty"`
	Manufacturer string `json:"manufacturer,omitempty"`
	Virtual      bool   `json:"virtual,omitempty"`
}

// HostInterface is a physical NIC, a bond or a VLAN.
type HostInterface struct {
	Name string `json:"name,omitempty"`
	// MACAddress is the permanent address.
	MACAddress string `json:"macAddress,omitempty"`
	// IPv4Addresses are in CIDR form.
	// +required
	IPv4Addresses []string `json:"ipV4Addresses"`
	// IPv6Addresses are in CIDR form.
	// +required
	IPv6Addresses []string `json:"ipV6Addresses"`
	// +required
	Flags       []string `json:"flags"`
	HasCarrier  bool     `json:"hasCarrier,omitempty"`
	MTU         int64    `json:"mtu,omitempty"`
	SpeedMbps   int64    `json:"speedMbps,omitempty"`
	Vendor      string   `json:"vendor,omitempty"`
	Product     string   `json:"product,omitempty"`
	BIOSDevName string   `json:"biosDevName,omitempty"`
	ClientID    string   `json:"clientID,omitempty"`
}

// HostDisk is a block device. Its partitions are in the Agent's annotation
// rackwake.dev/inventory.
type HostDisk struct {
	// ID is byID, else byPath, else path.
	// +required
	ID        string `json:"id"`
	Name      string `json:"name,omitempty"`
	Path      string `json:"path,omitempty"`
	ByID      string `json:"byID,omitempty"`
	ByPath    string `json:"byPath,omitempty"`
	DriveType string `json:"driveType,omitempty"`
	HCTL      string `json:"hctl,omitempty"`
	Model     string `json:"model,omitempty"`
	Vendor    string `json:"vendor,omitempty"`
	Serial    string `json:"serial,omitempty"`
	WWN       string `json:"wwn,omitempty"`
	SizeBytes int64  `json:"sizeBytes,omitempty"`
	// Bootable means that the first sector has a boot signature.
	Bootable                bool                        `json:"bootable,omitempty"`
	Smart                   string                      `json:"smart,omitempty"`
	IOPerf                  HostIOPerf                  `json:"ioPerf,omitzero"`
	InstallationEligibility HostInstallationEligibility `json:"installationEligibility,omitzero"`
}

// HostIOPerf is the measured speed of a disk.
type HostIOPerf struct {
	SyncDurationMilliseconds int64 `json:"syncDurationMilliseconds,omitempty"`
}

// HostInstallationEligibility says whether a disk can take an install.
type HostInstallationEligibility struct {
	Eligible bool `json:"eligible,omitempty"`
	// +required
	NotEligibleReasons []string `json:"notEligibleReasons"`
}

// HostGPU is a display or 3D controller.
type HostGPU struct {
	Address  string `json:"address,omitempty"`
	DeviceID string `json:"deviceID,omitempty"`
	Name     string `json:"name,omitempty"`
	Vendor   string `json:"vendor,omitempty"`
	VendorID string `json:"vendorID,omitempty"`
}

package wire

import "slices"

// Inventory describes a host. It is a superset of an Agent's status.inventory,
// under the same JSON names.
type Inventory struct {
	Hostname     string       `json:"hostname,omitempty"`
	BMCAddress   string       `json:"bmcAddress,omitempty"`
	BMCV6Address string       `json:"bmcV6Address,omitempty"`
	Memory       Memory       `json:"memory,omitzero"`
	CPU          CPU          `json:"cpu,omitzero"`
	Boot         Boot         `json:"boot,omitzero"`
	SystemVendor SystemVendor `json:"systemVendor,omitzero"`
	Interfaces   []Interface  `json:"interfaces,omitempty"`
	Disks        []Disk       `json:"disks,omitempty"`
	GPUs         []GPU        `json:"gpus,omitempty"`
	Routes       []Route      `json:"routes,omitempty"`
	// Truncated says, in words, what was left out to fit a limit.
	Truncated []string `json:"truncated,omitempty"`
	// TimeSources are the NTP servers that the host has tried.
	TimeSources []TimeSource `json:"timeSources,omitempty"`
}

// Clone returns a copy that shares nothing.
func (inv Inventory) Clone() Inventory {
	inv.CPU.Flags, inv.TimeSources = slices.Clone(inv.CPU.Flags), slices.Clone(inv.TimeSources)
	inv.GPUs, inv.Routes, inv.Truncated = slices.Clone(inv.GPUs), slices.Clone(inv.Routes), slices.Clone(inv.Truncated)
	inv.Interfaces, inv.Disks = slices.Clone(inv.Interfaces), slices.Clone(inv.Disks)
	for i := range inv.Interfaces {
		nic := &inv.Interfaces[i]
		nic.IPv4Addresses, nic.IPv6Addresses, nic.Flags = slices.Clone(nic.IPv4Addresses), slices.Clone(nic.IPv6Addresses), slices.Clone(nic.Flags)
	}
	for i := range inv.Disks {
		d := &inv.Disks[i]
		d.Partitions = slices.Clone(d.Partitions)
		if d.Receipt != nil {
			d.Receipt = new(*d.Receipt)
		}
	}
	return inv
}

// Memory is the installed RAM and the part that the kernel can use.
type Memory struct {
	PhysicalBytes int64 `json:"physicalBytes,omitempty"`
	UsableBytes   int64 `json:"usableBytes,omitempty"`
}

// CPU describes the processors. Count is of logical CPUs.
type CPU struct {
	Count          int64    `json:"count,omitempty"`
	ClockMegahertz int64    `json:"clockMegahertz,omitempty"`
	Flags          []string `json:"flags,omitempty"`
	ModelName      string   `json:"modelName,omitempty"`
	// Architecture is spelt as by uname: x86_64, aarch64.
	Architecture string `json:"architecture,omitempty"`
}

// Boot says how the host started.
type Boot struct {
	// CurrentBootMode is "bios" or "uefi".
	CurrentBootMode string `json:"currentBootMode,omitempty"`
	PXEInterface    string `json:"pxeInterface,omitempty"`
	// DeviceType is "persistent" or "ephemeral".
	DeviceType string `json:"deviceType,omitempty"`
	SecureBoot bool   `json:"secureBoot,omitempty"`
	// MediumLost is set by a system that needs its boot medium and can no longer read it.
	MediumLost bool `json:"mediumLost,omitempty"`
}

// SystemVendor holds the DMI data.
type SystemVendor struct {
	SerialNumber string `json:"serialNumber,omitempty"`
	ProductName  string `json:"productName,omitempty"`
	Manufacturer string `json:"manufacturer,omitempty"`
	Virtual      bool   `json:"virtual,omitempty"`
	UUID         string `json:"uuid,omitempty"`
	BoardSerial  string `json:"boardSerial,omitempty"`
}

// Interface is a physical NIC, a bond or a VLAN.
type Interface struct {
	Name string `json:"name,omitempty"`
	// MACAddress is the permanent address, also for a member of a bond.
	MACAddress string `json:"macAddress,omitempty"`
	// Addresses are in CIDR form.
	IPv4Addresses []string `json:"ipV4Addresses,omitempty"`
	IPv6Addresses []string `json:"ipV6Addresses,omitempty"`
	Flags         []string `json:"flags,omitempty"`
	HasCarrier    bool     `json:"hasCarrier,omitempty"`
	MTU           int64    `json:"mtu,omitempty"`
	SpeedMbps     int64    `json:"speedMbps,omitempty"`
	Vendor        string   `json:"vendor,omitempty"`
	Product       string   `json:"product,omitempty"`
	BIOSDevName   string   `json:"biosDevName,omitempty"`
	ClientID      string   `json:"clientID,omitempty"`
	// Kind is empty for a NIC that is part of the machine. Others ("bond",
	// "vlan", "usb") play no part in its identity: a BMC's USB NIC often has
	// the same address in every server of a model.
	Kind string `json:"kind,omitempty"`
}

// Drive types.
const (
	DriveHDD       = "HDD"
	DriveSSD       = "SSD"
	DriveODD       = "ODD"
	DriveFDD       = "FDD"
	DriveMultipath = "Multipath"
	DriveISCSI     = "iSCSI"
	DriveFC        = "FC"
	DriveLVM       = "LVM"
	DriveRAID      = "RAID"
	DriveUnknown   = "Unknown"
)

// Disk is a block device. The agent reports facts; the hub judges eligibility.
type Disk struct {
	// ID is ByID, else ByPath, else Path.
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
	Bootable   bool  `json:"bootable,omitempty"`
	SectorSize int64 `json:"sectorSize,omitempty"`
	Removable  bool  `json:"removable,omitempty"`
	ReadOnly   bool  `json:"readOnly,omitempty"`
	// BootMedium marks the device that holds a discovery image.
	BootMedium      bool        `json:"bootMedium,omitempty"`
	Mounted         bool        `json:"mounted,omitempty"`
	MultipathMember bool        `json:"multipathMember,omitempty"`
	Partitions      []Partition `json:"partitions,omitempty"`
	// TableDigest covers the sectors of the partition table.
	TableDigest string   `json:"tableDigest,omitempty"`
	Receipt     *Receipt `json:"receipt,omitempty"`
}

// Partition is an entry of a disk's partition table.
type Partition struct {
	Number    int    `json:"number"`
	SizeBytes int64  `json:"sizeBytes"`
	Type      string `json:"type,omitempty"`
	Label     string `json:"label,omitempty"`
	// Content is what its first bytes show: ext4, xfs, LVM2_member and so on.
	Content string `json:"content,omitempty"`
}

// Receipt is the mark that an install left on a disk.
type Receipt struct {
	Attempt string `json:"attempt"`
	// Complete is false for a write that began and did not finish.
	Complete bool `json:"complete"`
}

// GPU is a display or 3D controller.
type GPU struct {
	Address  string `json:"address,omitempty"`
	DeviceID string `json:"deviceID,omitempty"`
	Name     string `json:"name,omitempty"`
	Vendor   string `json:"vendor,omitempty"`
	VendorID string `json:"vendorID,omitempty"`
}

// Route is an entry of the main routing table. Destination is in CIDR form.
type Route struct {
	Destination string `json:"destination"`
	Gateway     string `json:"gateway,omitempty"`
	Interface   string `json:"interface,omitempty"`
	// Metric ranks routes to one destination, the lowest first.
	Metric uint32 `json:"metric,omitempty"`
}

// TimeSource is an NTP server.
type TimeSource struct {
	Name string `json:"name"`
	// State is TimeSynced, TimeUnreachable, or another of chrony's states.
	State string `json:"state"`
}

// The states of a TimeSource that every system knows.
const (
	TimeSynced      = "synced"
	TimeUnreachable = "unreachable"
)

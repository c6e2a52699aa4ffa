// Package qemu runs virtual machines for tests and the demo.
//
// It always emulates the processor (TCG): inside another virtual machine, KVM
// can start without an error and leave the guest hanging.
package qemu

import (
	"errors"
	"os"
)

// Firmware is what a machine starts from.
type Firmware string

// The kinds of firmware. SecureBoot is UEFI with Microsoft's keys enrolled.
// ARM64 is UEFI on that processor; the others are on x86-64.
const (
	BIOS       Firmware = "bios"
	UEFI       Firmware = "uefi"
	SecureBoot Firmware = "secure-boot"
	ARM64      Firmware = "arm64"
)

// Bus is how a disk is attached.
type Bus string

// The buses. Virtio and NVMe disks have no WWN, and SATA has only 512-byte sectors.
const (
	Virtio   Bus = "virtio"
	SCSI     Bus = "scsi"
	NVMe     Bus = "nvme"
	SATA     Bus = "sata"
	SAS      Bus = "sas"
	MegaRAID Bus = "megaraid"
	VMware   Bus = "vmware"
)

// Config describes a machine. Only Dir is required.
//
// Firmware tries devices in the order of their BootIndex, from 1. When no device
// has one, the order is the disks and then the ISO, so a machine boots the ISO
// until a disk holds a system.
type Config struct {
	// Dir takes the console's log and the UEFI variables. A machine that is
	// started again with the same Dir keeps its variables and starts a new log.
	Dir       string
	Firmware  Firmware // default BIOS
	MemoryMiB int      // default 1024
	CPUs      int      // default 1

	// UUID, Serial, Manufacturer and Product are the system's DMI values.
	UUID, Serial, Manufacturer, Product string

	ISO   ISO
	Disks []Disk
	NICs  []NIC

	// ExtraArgs go to QEMU as they are.
	ExtraArgs []string
}

// ISO is a read-only boot medium. An empty Path means none.
type ISO struct {
	Path      string
	USB       bool // a stick instead of a CD
	BootIndex int
}

// Disk is a raw file that the guest sees as a disk.
type Disk struct {
	Path       string
	Bus        Bus    // default Virtio
	Serial     string // at most 20 characters
	WWN        string // as in 0x5000c500a1b2c3d4
	SectorSize int    // default 512
	BootIndex  int
	// Shared lets the file be given again, as another path to the same disk.
	Shared bool
}

// NIC is a network card.
type NIC struct {
	MAC   string
	Model string // default virtio-net-pci
	// Netdev is the value of QEMU's -netdev without an id, as in
	// "tap,ifname=tap0,script=no,downscript=no". The default is a user-mode network
	// of the card's own, where DHCP gives 10.0.2.15 and the host is netns.HostAddress.
	Netdev string
	// BootFile is what user-mode DHCP tells iPXE to load.
	BootFile  string
	BootIndex int
}

// CreateDisk makes a blank, sparse disk file. It refuses to replace one.
func CreateDisk(path string, size int64) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(file.Truncate(size), file.Close())
}

package qemu

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// arguments is QEMU's command line.
type arguments []string

// add appends a flag whose value is the given parts, leaving out the empty ones.
func (a *arguments) add(flag string, parts ...string) {
	*a = append(*a, flag, strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ","))
}

// option returns name=value, or nothing for a zero value. QEMU reads a doubled comma as text.
func option[T string | int](name string, value T) string {
	var zero T
	if value == zero {
		return ""
	}
	return name + "=" + strings.ReplaceAll(fmt.Sprint(value), ",", ",,")
}

func (c Config) arguments() (arguments, error) {
	c = c.withBootOrder()
	board := c.Firmware.board()
	a := arguments{"-accel", "tcg", "-machine", board.machine, "-cpu", board.cpu, "-nodefaults", "-no-user-config", "-display", "none"}
	a.add("-smp", option("cpus", cmp.Or(c.CPUs, 1)))
	a.add("-m", option("size", cmp.Or(c.MemoryMiB, 1024)))
	a.add("-device", "virtio-rng-pci")
	a.add("-chardev", "file,id=console", option("path", c.consolePath()))
	a.add("-serial", "chardev:console")
	a.add("-qmp", "stdio")
	a.add("-smbios", "type=1", option("uuid", c.UUID), option("serial", c.Serial),
		option("manufacturer", c.Manufacturer), option("product", c.Product))
	a.addFirmware(c)
	a.addISO(c.ISO, c.Firmware)
	for i, disk := range c.Disks {
		if err := a.addDisk(i, disk); err != nil {
			return nil, fmt.Errorf("disk %s: %w", disk.Path, err)
		}
	}
	for i, nic := range c.NICs {
		a.addNIC(i, nic)
	}
	return append(a, c.ExtraArgs...), nil
}

func (c Config) withBootOrder() Config {
	if c.ISO.BootIndex != 0 ||
		slices.ContainsFunc(c.Disks, func(d Disk) bool { return d.BootIndex != 0 }) ||
		slices.ContainsFunc(c.NICs, func(n NIC) bool { return n.BootIndex != 0 }) {
		return c
	}
	c.Disks = slices.Clone(c.Disks)
	for i := range c.Disks {
		c.Disks[i].BootIndex = i + 1
	}
	c.ISO.BootIndex = len(c.Disks) + 1
	return c
}

func (a *arguments) addISO(iso ISO, firmware Firmware) {
	if iso.Path == "" {
		return
	}
	a.add("-drive", "if=none,id=iso,format=raw,readonly=on", option("file", iso.Path))
	device := "ide-cd,id=cd,bus=ide.0"
	if iso.USB {
		a.add("-device", "qemu-xhci")
		device = "usb-storage,removable=on"
	} else if firmware == ARM64 {
		a.add("-device", "virtio-scsi-pci,id=cd-controller")
		device = "scsi-cd,id=cd,bus=cd-controller.0"
	}
	a.add("-device", device, "drive=iso", option("bootindex", iso.BootIndex))
}

var scsiControllers = map[Bus]string{SCSI: "virtio-scsi-pci", SAS: "mptsas1068", MegaRAID: "megasas-gen2", VMware: "pvscsi"}

func (a *arguments) addDisk(index int, disk Disk) error {
	id := fmt.Sprint("disk", index)
	var locking string
	if disk.Shared {
		locking = "file.locking=off"
	}
	// The host's page cache outlives a power cut of the guest, so flushing it would only cost time.
	a.add("-drive", "if=none,format=raw,cache=unsafe,discard=unmap", option("id", id), option("file", disk.Path), locking)
	var device string
	bus := cmp.Or(disk.Bus, Virtio)
	switch bus {
	case Virtio:
		device = "virtio-blk-pci"
	case SCSI, SAS, MegaRAID, VMware:
		a.add("-device", scsiControllers[bus], option("id", id+"-controller"))
		device = "scsi-hd,bus=" + id + "-controller.0"
	case NVMe:
		device, disk.Serial = "nvme", cmp.Or(disk.Serial, id)
	case SATA:
		device = fmt.Sprint("ide-hd,bus=ide.", index+1)
	default:
		return fmt.Errorf("unknown bus %q", bus)
	}
	if disk.WWN != "" && (bus == Virtio || bus == NVMe) {
		return fmt.Errorf("a disk on the bus %s has no WWN", bus)
	}
	a.add("-device", device, option("drive", id), option("serial", disk.Serial), option("wwn", disk.WWN),
		option("logical_block_size", disk.SectorSize), option("physical_block_size", disk.SectorSize),
		option("bootindex", disk.BootIndex))
	return nil
}

func (a *arguments) addNIC(index int, nic NIC) {
	id := fmt.Sprint("net", index)
	a.add("-netdev", cmp.Or(nic.Netdev, "user,ipv6=off"), option("id", id), option("bootfile", nic.BootFile))
	boot := option("bootindex", nic.BootIndex)
	if boot == "" {
		boot = "romfile=" // Starting iPXE costs seconds, even when it is not used.
	}
	a.add("-device", cmp.Or(nic.Model, "virtio-net-pci"), option("netdev", id), option("mac", nic.MAC), boot)
}

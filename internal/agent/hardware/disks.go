package hardware

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/rackwake/rackwake/internal/wire"
)

// notDisks are block devices that live in memory, and the hidden paths and
// boot areas of other disks.
var notDisks = regexp.MustCompile(`^((loop|z?ram|nbd)\d+|nvme\d+c\d+n\d+|mmcblk\d+(boot\d|rpmb))$`)

// Disks lists the block devices without opening any.
func (r Root) Disks() []wire.Disk {
	mounted := map[string]bool{}
	for line := range strings.Lines(r.dir("proc/self").text("mountinfo")) {
		if words := strings.Fields(line); len(words) > 2 {
			mounted[words[2]] = true
		}
	}
	var disks []wire.Disk
	for _, block := range r.dir("sys/block").list("*") {
		if notDisks.MatchString(block.name()) {
			continue
		}
		d := describeDisk(block)
		d.Mounted = slices.ContainsFunc(r.stack(block), func(n node) bool { return mounted[n.text("dev")] })
		for _, holder := range block.at("holders").list("*") {
			d.MultipathMember = d.MultipathMember || strings.HasPrefix(holder.text("dm/uuid"), "mpath-")
		}
		disks = append(disks, d)
	}
	return disks
}

func describeDisk(block node) wire.Disk {
	device := block.at("device")
	d := wire.Disk{
		Name: block.name(), Path: "/dev/" + block.name(), DriveType: driveType(block), ByPath: byPath(block),
		// The kernel counts in 512 bytes, whatever the sector size.
		SizeBytes: block.number("size") * 512, SectorSize: block.number("queue/logical_block_size"),
		Removable: block.number("removable") == 1, ReadOnly: block.number("ro") == 1,
		Vendor: device.text("vendor"), Model: modelOf(device),
		Serial: cmp.Or(block.text("serial"), device.text("serial"), unitSerial(device.bytes("vpd_pg80"))),
	}
	if device.link("subsystem") == "scsi" {
		d.HCTL = block.link("device")
	}
	for _, parent := range block.lineage() {
		if d.Serial == "" && parent.exists("idVendor") {
			d.Serial = parent.text("serial")
			break
		}
	}
	scsiID, nvmeID := device.text("wwid"), block.text("wwid")
	if id, ok := strings.CutPrefix(scsiID, "naa."); ok {
		d.WWN = "0x" + strings.ToLower(id)
		d.ByID = "/dev/disk/by-id/wwn-" + d.WWN
	} else if strings.HasPrefix(nvmeID, "eui.") || strings.HasPrefix(nvmeID, "uuid.") {
		d.WWN, d.ByID = nvmeID, "/dev/disk/by-id/nvme-"+nvmeID
	} else if id := block.text("dm/uuid"); id != "" {
		d.Serial, d.ByID = id, "/dev/disk/by-id/dm-uuid-"+id
	} else if id := block.text("md/uuid"); id != "" {
		d.Serial = id
	}
	d.ID = cmp.Or(d.ByID, d.ByPath, d.Path)
	return d
}

// modelOf completes the 16 characters that SCSI has for a SATA disk's model, from the disk's own answer in page 0x89.
func modelOf(device node) string {
	const start, end = 60 + 2*27, 60 + 2*47
	short, page := device.text("model"), device.bytes("vpd_pg89")
	if len(page) < end {
		return short
	}
	for word := range slices.Chunk(page[start:end], 2) {
		slices.Reverse(word)
	}
	if whole := clean(page[start:end]); strings.HasPrefix(whole, short) {
		return whole
	}
	return short
}

// unitSerial reads SCSI's page 0x80.
func unitSerial(page []byte) string {
	if len(page) < 4 {
		return ""
	}
	return clean(page[4:min(len(page), 4+int(page[3]))])
}

func driveType(block node) string {
	name, mapped := block.name(), block.text("dm/uuid")
	under := func(prefix string) bool {
		return slices.ContainsFunc(block.lineage(), func(n node) bool { return strings.HasPrefix(n.name(), prefix) })
	}
	switch {
	case strings.HasPrefix(name, "sr"):
		return wire.DriveODD
	case strings.HasPrefix(name, "fd"):
		return wire.DriveFDD
	case strings.HasPrefix(name, "md"):
		return wire.DriveRAID
	case strings.HasPrefix(mapped, "mpath-"):
		return wire.DriveMultipath
	case strings.HasPrefix(mapped, "LVM-"):
		return wire.DriveLVM
	case strings.HasPrefix(name, "dm-"):
		return wire.DriveUnknown
	case under("session"):
		return wire.DriveISCSI
	case under("rport-"):
		return wire.DriveFC
	case block.number("queue/rotational") == 1:
		return wire.DriveHDD
	}
	return wire.DriveSSD
}

// stack returns a device, its partitions and all that is built on them. Each
// comes before what it rests on.
func (r Root) stack(block node) []node {
	var all []node
	for _, holder := range block.at("holders").list("*") {
		all = append(all, r.stack(r.dir("sys/class/block", holder.name()))...)
	}
	for _, partition := range block.list(block.name() + "*") {
		all = append(all, r.stack(partition)...)
	}
	return append(all, block)
}

// Holder is an md array or a device-mapper device that keeps a disk busy.
type Holder struct {
	// Name is the kernel's. Mapping is device-mapper's, and empty for an array.
	Name, Mapping string
}

// arrayContainer matches the format of a firmware RAID's container. The kernel shows
// its volumes beside it and not on it, but it stops only after them.
var arrayContainer = regexp.MustCompile(`^external:\w+$`)

// Holders returns what is built on a disk, in the order in which it can be stopped.
func (r Root) Holders(disk string) []Holder {
	var holders, containers []Holder
	for _, n := range r.stack(r.dir("sys/block", disk)) {
		holder := Holder{Name: n.name(), Mapping: n.text("dm/name")}
		switch {
		case n.name() == disk || slices.Contains(holders, holder) || slices.Contains(containers, holder):
		case arrayContainer.MatchString(n.text("md/metadata_version")):
			containers = append(containers, holder)
		case holder.Mapping != "" || n.exists("md"):
			holders = append(holders, holder)
		}
	}
	return append(holders, containers...)
}

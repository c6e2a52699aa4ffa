package baremetalset

import (
	"slices"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/wire"
)

// hardwareFlaw says which need of a set a host does not meet, or "".
func hardwareFlaw(spec *ospv1.BaremetalSetSpec, h *hoststore.Host) string {
	needs, cpu := spec.HardwareReqs, h.Inventory.CPU
	switch {
	case needs.CPUReqs.Arch != "" && needs.CPUReqs.Arch != cpu.Architecture:
		return "of another architecture"
	case !meets(cpu.Count, needs.CPUReqs.CountReq.Count, needs.CPUReqs.CountReq.ExactMatch):
		return "with the wrong number of CPUs"
	case !meets(cpu.ClockMegahertz, needs.CPUReqs.MhzReq.Mhz, needs.CPUReqs.MhzReq.ExactMatch):
		return "with the wrong clock speed"
	case !meets(gibibytes(h.Inventory.Memory.PhysicalBytes), needs.MemReqs.GbReq.Gb, needs.MemReqs.GbReq.ExactMatch):
		return "with the wrong amount of memory"
	case diskInDoubt(h.Agent):
		return "with a disk that cannot be read and none named"
	case diskFor(needs.DiskReqs, h) == nil:
		return "with no disk that fits"
	case macOf(spec.CtlplaneInterface, h) == "":
		return "with no interface named as in ctlplaneInterface"
	}
	return ""
}

// diskInDoubt is true beside a disk that cannot be read: that may hold the host's system, and the next its data.
func diskInDoubt(agent *v1beta1.Agent) bool {
	return host.WishesOf(agent).Disk == "" && slices.ContainsFunc(agent.Status.Inventory.Disks, func(disk v1beta1.HostDisk) bool {
		return host.OnlyUnreadable(disk.InstallationEligibility.NotEligibleReasons)
	})
}

// meets takes a need of zero as none.
func meets(have, need int64, exact bool) bool {
	return need == 0 || have == need || have > need && !exact
}

func gibibytes(bytes int64) int64 { return bytes >> 30 }

// diskFor returns the disk that the Agent names, else the hub's choice, else the smallest: the first that fits.
func diskFor(needs ospv1.DiskReqs, h *hoststore.Host) (best *wire.Disk) {
	status, named := &h.Agent.Status, host.WishesOf(h.Agent).Disk
	if diskInDoubt(h.Agent) {
		return nil
	}
	for i := range h.Inventory.Disks {
		disk := &h.Inventory.Disks[i]
		solid := disk.DriveType == wire.DriveSSD
		switch {
		case named != "" && !host.NamesDisk(named, disk):
		case !slices.ContainsFunc(status.Inventory.Disks, func(shown v1beta1.HostDisk) bool {
			return shown.ID == disk.ID && shown.InstallationEligibility.Eligible
		}):
		case !meets(gibibytes(disk.SizeBytes), needs.GbReq.Gb, needs.GbReq.ExactMatch):
		case solid != needs.SSDReq.SSD && (needs.SSDReq.SSD || needs.SSDReq.ExactMatch):
		case disk.ID == status.InstallationDiskID:
			return disk
		case best == nil || disk.SizeBytes < best.SizeBytes:
			best = disk
		}
	}
	return best
}

// macOf returns "" if the host has no card of that name.
func macOf(name string, h *hoststore.Host) string {
	for _, card := range h.Inventory.Interfaces {
		if card.Name == name && card.Kind == "" {
			return card.MACAddress
		}
	}
	return ""
}

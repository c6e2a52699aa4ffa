package host

import (
	"slices"

	"github.com/google/uuid"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/wire"
)

// MACs returns the sorted addresses that identify a machine: those of its own
// NICs, or of any NIC when it has none of its own.
func MACs(inventory *wire.Inventory) []string {
	var own, all []string
	for _, nic := range inventory.Interfaces {
		if nic.MACAddress == "" {
			continue
		}
		all = append(all, nic.MACAddress)
		if nic.Kind == "" {
			own = append(own, nic.MACAddress)
		}
	}
	if len(own) == 0 {
		own = all
	}
	slices.Sort(own)
	return slices.Compact(own)
}

// SameMachine reports whether two inventories have a MAC in common.
func SameMachine(a, b *wire.Inventory) bool {
	known := MACs(a)
	return slices.ContainsFunc(MACs(b), func(mac string) bool { return slices.Contains(known, mac) })
}

// SecondName names the Agent of a machine whose ID other hardware already
// holds. The inventory must have a MAC.
func SecondName(hostID uuid.UUID, inventory *wire.Inventory) string {
	return uuid.NewSHA1(hostID, []byte(MACs(inventory)[0])).String()
}

// NeededDisk returns a test for the disks that a cut inventory must keep.
func NeededDisk(agent *v1beta1.Agent, record Record) func(*wire.Disk) bool {
	names := []string{WishesOf(agent).Disk, chosenBefore(agent, record)}
	return func(disk *wire.Disk) bool {
		return record.Attempt != nil && record.Attempt.Disk.Identifies(disk) ||
			slices.ContainsFunc(names, func(name string) bool {
				return name != "" && (name == disk.ID || name == disk.Path || wire.IsPath(name, disk.ByPath))
			})
	}
}

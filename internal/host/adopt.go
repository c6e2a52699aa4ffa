package host

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/wire"
)

// The assisted installer keeps copies of status here, for restores.
const (
	foreignInventoryAnnotation = "agent.agent-install.openshift.io/inventory"
	foreignStageAnnotation     = "agent.agent-install.openshift.io/current-stage"
)

// Adopt returns a record for an Agent that has none although its disk has been
// written, as when the assisted installer installed it. It returns false for any other.
func Adopt(agent *v1beta1.Agent, inventory *wire.Inventory, now time.Time) (Record, bool) {
	state := cmp.Or(agent.Status.DebugInfo.State, v1beta1.HostState(agent.Annotations[v1beta1.StateAnnotation]))
	stage := wire.Stage(cmp.Or(agent.Status.Progress.CurrentStage, agent.Annotations[foreignStageAnnotation]))
	phase := PhaseDone
	switch {
	case state == v1beta1.StateInstalled || state == v1beta1.StateAddedToExistingCluster:
		stage = wire.StageDone
	case strings.HasPrefix(string(state), string(v1beta1.StateInstalling)) && slices.Index(stages, stage) >= slices.Index(stages, wire.StageRebooting):
		phase = PhaseWritten
	default:
		return Record{}, false
	}
	id := sha256.Sum256([]byte(agent.Namespace + "/" + agent.Name))
	record := Record{Version: RecordVersion, HostID: agent.Name, InfraEnv: agent.Labels[v1beta1.InfraEnvLabel], Binding: Binding{Cluster: WantedCluster(agent)}}
	plan := Plan{Wishes: WishesOf(agent), NodeName: NodeName(agent, record, inventory), FirstBoot: v1alpha1.FirstBootIgnition, Join: v1alpha1.JoinOpenShift}
	record.Attempt = &Attempt{
		ID: hex.EncodeToString(id[:16]), Phase: phase, Plan: plan, Addresses: addressesOf(inventory),
		Disk: wire.DiskPin{ID: agent.Status.InstallationDiskID}, OfferedAt: stored(now),
	}
	record.Attempt.enter(stage, "", now)
	return record, true
}

// foreignInventory is the part of the assisted installer's own form that identifies and describes a host.
type foreignInventory struct {
	Hostname string
	CPU      struct {
		Count        int64
		Architecture string
	}
	Memory struct {
		PhysicalBytes int64 `json:"physical_bytes"`
		UsableBytes   int64 `json:"usable_bytes"`
	}
	Interfaces []struct {
		Name          string
		MACAddress    string   `json:"mac_address"`
		IPv4Addresses []string `json:"ipv4_addresses"`
		IPv6Addresses []string `json:"ipv6_addresses"`
		HasCarrier    bool     `json:"has_carrier"`
	}
}

// InventoryOnShow returns what an Agent without a stored inventory says of its hardware.
func InventoryOnShow(agent *v1beta1.Agent) wire.Inventory {
	shown := &agent.Status.Inventory
	inventory := wire.Inventory{Hostname: shown.Hostname, CPU: wire.CPU(shown.CPU), Memory: wire.Memory(shown.Memory)}
	inventory.CPU.Flags = slices.Clone(shown.CPU.Flags)
	inventory.SystemVendor = wire.SystemVendor{
		SerialNumber: shown.SystemVendor.SerialNumber, ProductName: shown.SystemVendor.ProductName,
		Manufacturer: shown.SystemVendor.Manufacturer, Virtual: shown.SystemVendor.Virtual,
	}
	for _, nic := range shown.Interfaces {
		inventory.Interfaces = append(inventory.Interfaces, wire.Interface{
			Name: nic.Name, MACAddress: nic.MACAddress, HasCarrier: nic.HasCarrier, MTU: nic.MTU, SpeedMbps: nic.SpeedMbps,
			IPv4Addresses: slices.Clone(nic.IPv4Addresses), IPv6Addresses: slices.Clone(nic.IPv6Addresses),
		})
	}
	for _, disk := range shown.Disks {
		inventory.Disks = append(inventory.Disks, wire.Disk{
			ID: disk.ID, Name: disk.Name, Path: disk.Path, ByID: disk.ByID, ByPath: disk.ByPath, DriveType: disk.DriveType,
			Model: disk.Model, Vendor: disk.Vendor, Serial: disk.Serial, WWN: disk.WWN, SizeBytes: disk.SizeBytes, Bootable: disk.Bootable,
		})
	}
	var copied foreignInventory
	if len(shown.Interfaces) == 0 && json.Unmarshal([]byte(agent.Annotations[foreignInventoryAnnotation]), &copied) == nil {
		inventory.Hostname, inventory.Memory = copied.Hostname, wire.Memory(copied.Memory)
		inventory.CPU.Count, inventory.CPU.Architecture = copied.CPU.Count, copied.CPU.Architecture
		for _, nic := range copied.Interfaces {
			inventory.Interfaces = append(inventory.Interfaces, wire.Interface{
				Name: nic.Name, MACAddress: nic.MACAddress, HasCarrier: nic.HasCarrier, IPv4Addresses: nic.IPv4Addresses, IPv6Addresses: nic.IPv6Addresses,
			})
		}
	}
	// Even without a MAC, which is the only error here, the rest is worth keeping.
	inventory, _ = Normalize(inventory, func(*wire.Disk) bool { return false })
	return inventory
}

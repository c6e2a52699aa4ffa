package host

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/wire"
)

func (d *decision) status() v1beta1.AgentStatus {
	state, info := d.state()
	if d.DuplicateOf != "" {
		info = sentence(info) + " " + duplicateMessage(d.DuplicateOf)
	}
	status := v1beta1.AgentStatus{
		Role:            d.wishes.effectiveRole(),
		Kind:            "Host",
		Inventory:       d.statusInventory(),
		DebugInfo:       v1beta1.AgentDebugInfo{State: state, StateInfo: info},
		ValidationsInfo: d.verdict.results,
		Conditions:      slices.Clone(d.Agent.Status.Conditions),
	}
	if d.Record.Binding.Cluster != "" {
		status.Kind = "AddToExistingClusterHost"
	}
	if d.disk != nil {
		status.InstallationDiskID = d.disk.ID
	}
	if attempt := d.Record.Attempt; attempt != nil && attempt.Phase != PhaseVoid {
		status.Progress, status.CSRStatus = progressOf(attempt), csrStatusOf(attempt)
	}
	if d.Record.Committed() {
		status.Role, status.InstallationDiskID = d.Record.Attempt.Plan.Wishes.effectiveRole(), d.Record.Attempt.Disk.ID
		// The checks that let the install begin are not reopened by later events.
		if previous := d.Agent.Status; len(previous.ValidationsInfo) > 0 && previous.Progress.CurrentStage != "" {
			status.ValidationsInfo = previous.ValidationsInfo
		}
	}
	for _, source := range d.Inventory.TimeSources {
		status.NTPSources = append(status.NTPSources, v1beta1.NTPSource{SourceName: source.Name, SourceState: source.State})
	}
	for _, owed := range d.Record.Owed {
		if owed.Node != "" {
			namespace, name, _ := strings.Cut(owed.Cluster, "/")
			status.DeprovisionInfo = &v1beta1.DeprovisionInfo{ClusterName: name, ClusterNamespace: namespace, NodeName: owed.Node, Message: d.CleanupError}
		}
	}
	for _, condition := range d.conditions(state, info) {
		v1beta1.SetCondition(&status.Conditions, condition, metav1.NewTime(stored(d.Now)))
	}
	if condition, has := d.erasureCondition(); has {
		v1beta1.SetCondition(&status.Conditions, condition, metav1.NewTime(stored(d.Now)))
	} else {
		status.Conditions = slices.DeleteFunc(status.Conditions, func(c v1beta1.Condition) bool { return c.Type == condition.Type })
	}
	return status
}

func progressOf(attempt *Attempt) v1beta1.HostProgress {
	progress := v1beta1.HostProgress{
		CurrentStage:           string(attempt.Stage),
		ProgressInfo:           attempt.Info,
		InstallationPercentage: int64(100 * (slices.Index(stages, attempt.Stage) + 1) / len(stages)),
		StageStartTime:         &metav1.Time{Time: attempt.StageStart},
		StageUpdateTime:        &metav1.Time{Time: attempt.StageUpdate},
	}
	for _, stage := range stages {
		progress.ProgressStages = append(progress.ProgressStages, string(stage))
	}
	return progress
}

func csrStatusOf(attempt *Attempt) v1beta1.CSRStatus {
	var status v1beta1.CSRStatus
	for _, csr := range attempt.CSRs {
		at := metav1.NewTime(csr.ApprovedAt)
		status.ApprovedCSRs = append(status.ApprovedCSRs, v1beta1.ApprovedCSR{Name: csr.Name, Type: csr.Kind, ApprovedAt: at})
		status.LastApprovalAttempt = &at
	}
	return status
}

func (d *decision) statusInventory() v1beta1.HostInventory {
	in := &d.Inventory
	out := v1beta1.HostInventory{
		Hostname:     in.Hostname,
		BMCAddress:   in.BMCAddress,
		BMCV6Address: in.BMCV6Address,
		Memory:       v1beta1.HostMemory(in.Memory),
		CPU:          v1beta1.HostCPU(in.CPU),
		Boot:         v1beta1.HostBoot{CurrentBootMode: in.Boot.CurrentBootMode, PXEInterface: in.Boot.PXEInterface, DeviceType: in.Boot.DeviceType},
		SystemVendor: v1beta1.HostSystemVendor{
			SerialNumber: in.SystemVendor.SerialNumber, ProductName: in.SystemVendor.ProductName,
			Manufacturer: in.SystemVendor.Manufacturer, Virtual: in.SystemVendor.Virtual,
		},
	}
	for i := range in.Interfaces {
		out.Interfaces = append(out.Interfaces, statusInterface(&in.Interfaces[i]))
	}
	for i := range d.disks.all {
		disk := &d.disks.all[i]
		reasons := d.disks.reasons(disk)
		out.Disks = append(out.Disks, v1beta1.HostDisk{
			ID: disk.ID, Name: disk.Name, Path: disk.Path, ByID: disk.ByID, ByPath: disk.ByPath, DriveType: disk.DriveType,
			HCTL: disk.HCTL, Model: disk.Model, Vendor: disk.Vendor, Serial: printable(disk.Serial), WWN: printable(disk.WWN),
			SizeBytes: disk.SizeBytes, Bootable: disk.Bootable,
			InstallationEligibility: v1beta1.HostInstallationEligibility{Eligible: len(reasons) == 0, NotEligibleReasons: reasons},
		})
	}
	for _, gpu := range in.GPUs {
		out.GPUs = append(out.GPUs, v1beta1.HostGPU(gpu))
	}
	return out
}

func statusInterface(nic *wire.Interface) v1beta1.HostInterface {
	// The schema requires the three lists, and null does not count.
	return v1beta1.HostInterface{
		Name: nic.Name, MACAddress: nic.MACAddress, HasCarrier: nic.HasCarrier, MTU: nic.MTU, SpeedMbps: nic.SpeedMbps,
		Vendor: nic.Vendor, Product: nic.Product, BIOSDevName: nic.BIOSDevName, ClientID: nic.ClientID,
		IPv4Addresses: append([]string{}, nic.IPv4Addresses...),
		IPv6Addresses: append([]string{}, nic.IPv6Addresses...),
		Flags:         append([]string{}, nic.Flags...),
	}
}

func printable(text string) string {
	cleanText(&text)
	return text
}

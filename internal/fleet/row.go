package fleet

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/rack"
	"github.com/rackwake/rackwake/internal/usertext"
)

// Row sums a host up. Its JSON form is the output of "rackwake hosts -o json".
type Row struct {
	Namespace string `json:"namespace"`
	// ID is the Agent's name, or for an expected host the BareMetalHost's.
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	State       string   `json:"state"`
	Approved    bool     `json:"approved"`
	Serial      string   `json:"serial,omitempty"`
	Model       string   `json:"model,omitempty"`
	CPUs        int64    `json:"cpus,omitempty"`
	MemoryBytes int64    `json:"memoryBytes,omitempty"`
	Disk        string   `json:"disk,omitempty"`
	DiskBytes   int64    `json:"diskBytes,omitempty"`
	Address     string   `json:"address,omitempty"`
	MACs        []string `json:"macs,omitempty"`
	Cluster     string   `json:"cluster,omitempty"`
	InfraEnv    string   `json:"infraEnv,omitempty"`
	// Stage is the install's, or for an expected host the last step seen.
	Stage   string `json:"stage,omitempty"`
	Percent int64  `json:"percent,omitempty"`
	// Stuck is set when the host needs someone to correct something.
	Stuck     bool `json:"stuck,omitempty"`
	Simulated bool `json:"simulated,omitempty"`
}

// Row returns the summary.
func (h *Host) Row() Row {
	object, in := h.Object(), &h.Inventory
	row := Row{
		Namespace: object.GetNamespace(), ID: object.GetName(), Name: h.Name(), State: StateExpected, InfraEnv: object.GetLabels()[v1beta1.InfraEnvLabel],
		Serial: usertext.Printable(in.SystemVendor.SerialNumber, 64), Model: strings.TrimSpace(in.SystemVendor.Manufacturer + " " + in.SystemVendor.ProductName),
		CPUs: in.CPU.Count, MemoryBytes: cmp.Or(in.Memory.PhysicalBytes, in.Memory.UsableBytes), MACs: host.MACs(in),
		Simulated: object.GetLabels()[v1alpha1.SimulatedLabel] != "",
	}
	why := h.Why()
	row.Stuck = why.Blocked && !why.routine
	if h.Agent == nil {
		record, _ := rack.RecordOf(h.Machine) // An unreadable one has no identity.
		row.Serial, row.MACs = cmp.Or(record.Identity.Serials...), record.Identity.MACs
		if step := meta.FindStatusCondition(h.Machine.Status.Conditions, metal3.ConditionDiscovered); step != nil {
			row.Stage = step.Reason
		}
		return row
	}
	status := &h.Agent.Status
	row.State, row.Approved = cmp.Or(string(status.DebugInfo.State), "unknown"), h.Agent.Spec.Approved
	row.Stage, row.Percent = status.Progress.CurrentStage, status.Progress.InstallationPercentage
	row.Cluster = strings.TrimPrefix(h.Record.Binding.Cluster, row.Namespace+"/")
	if disk := h.Disk(); disk != nil {
		row.Disk, row.DiskBytes = disk.Name, disk.SizeBytes
	}
	for _, nic := range in.Interfaces {
		for _, address := range slices.Concat(nic.IPv4Addresses, nic.IPv6Addresses) {
			if address, _, _ = strings.Cut(address, "/"); !strings.HasPrefix(address, "fe80:") && !strings.HasPrefix(address, "169.254.") {
				row.Address = cmp.Or(row.Address, address)
			}
		}
	}
	return row
}

package host

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/wire"
)

// ApplyLabels sets the labels that follow from the record and the inventory,
// and leaves all others alone.
func ApplyLabels(labels map[string]string, record Record, inventory *wire.Inventory) {
	labels[v1beta1.InfraEnvLabel] = record.InfraEnv
	labels[v1beta1.ClusterNamespaceLabel], _, _ = strings.Cut(record.Binding.Cluster, "/")
	flags := inventory.CPU.Flags
	hasSSD := slices.ContainsFunc(inventory.Disks, func(d wire.Disk) bool { return d.DriveType == wire.DriveSSD })
	for name, text := range map[string]string{
		"cpu-architecture":             inventory.CPU.Architecture,
		"cpu-virtenabled":              strconv.FormatBool(slices.Contains(flags, "vmx") || slices.Contains(flags, "svm")),
		"host-manufacturer":            inventory.SystemVendor.Manufacturer,
		"host-productname":             inventory.SystemVendor.ProductName,
		"host-isvirtual":               strconv.FormatBool(inventory.SystemVendor.Virtual),
		"storage-hasnonrotationaldisk": strconv.FormatBool(hasSSD),
	} {
		if value := labelValue(text); value != "" {
			labels[v1beta1.InventoryPrefix+name] = value
		} else {
			delete(labels, v1beta1.InventoryPrefix+name)
		}
	}
}

// labelValue keeps what a label may hold of a vendor's text.
func labelValue(text string) string {
	const inner = "-_."
	text = strings.Trim(strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune(inner, r) {
			return r
		}
		return -1
	}, text), inner)
	return strings.TrimRight(text[:min(len(text), 63)], inner)
}

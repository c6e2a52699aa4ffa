package host

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/rackwake/rackwake/internal/arch"
	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/internal/wire"
)

// Limits of a stored inventory. All of an object's annotations share 256 KiB.
const (
	MaxStoredInventoryBytes = 96 << 10

	maxText       = 255
	maxDisks      = 128
	maxInterfaces = 64
	maxPartitions = 32
	maxAddresses  = 32
	maxRoutes     = 32
	maxGPUs       = 32
	maxCPUFlags   = 512
)

// Normalize returns the inventory as it is stored: clean text, one spelling of
// each address, a fixed order and a bounded size. Disks for which keep is true
// survive any cut. It takes over the lists of its argument.
func Normalize(in wire.Inventory, keep func(*wire.Disk) bool) (wire.Inventory, error) {
	vendor := &in.SystemVendor
	cleanText(&in.Hostname, &in.BMCAddress, &in.BMCV6Address, &in.CPU.ModelName, &in.CPU.Architecture,
		&in.Boot.CurrentBootMode, &in.Boot.PXEInterface, &in.Boot.DeviceType,
		&vendor.SerialNumber, &vendor.ProductName, &vendor.Manufacturer, &vendor.UUID, &vendor.BoardSerial)
	if in.CPU.Architecture != "" {
		in.CPU.Architecture = arch.Canonical(in.CPU.Architecture)
	}
	in.CPU.Flags = cleanWords(in.CPU.Flags, maxCPUFlags)
	in.Truncated = cleanWords(in.Truncated, 8)
	in.TimeSources = slices.Clone(in.TimeSources[:min(len(in.TimeSources), 16)])
	for i := range in.TimeSources {
		cleanText(&in.TimeSources[i].Name, &in.TimeSources[i].State)
	}
	slices.SortFunc(in.TimeSources, func(a, b wire.TimeSource) int { return cmp.Compare(a.Name, b.Name) })
	for i := range in.Interfaces {
		normalizeInterface(&in.Interfaces[i])
	}
	for i := range in.GPUs {
		gpu := &in.GPUs[i]
		cleanText(&gpu.Address, &gpu.DeviceID, &gpu.Name, &gpu.Vendor, &gpu.VendorID)
	}
	for i := range in.Disks {
		normalizeDisk(&in.Disks[i])
	}
	markTwins(in.Disks)
	in.Disks = slices.DeleteFunc(in.Disks, func(d wire.Disk) bool { return d.ID == "" })
	in.Routes = normalizeRoutes(in.Routes)

	slices.SortFunc(in.GPUs, func(a, b wire.GPU) int { return cmp.Compare(a.Address, b.Address) })
	slices.SortFunc(in.Interfaces, func(a, b wire.Interface) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.MACAddress, b.MACAddress))
	})
	in.GPUs = cut(&in, in.GPUs, maxGPUs, "GPUs")
	in.Routes = cut(&in, in.Routes, maxRoutes, "routes")
	in.Interfaces = cut(&in, in.Interfaces, maxInterfaces, "interfaces")
	if len(MACs(&in)) == 0 {
		return in, errors.New("the inventory has no interface with a MAC address, so the host cannot be told from another")
	}
	return fitDisks(in, keep)
}

// fitDisks keeps as many disks as fit, the likeliest install targets first.
func fitDisks(in wire.Inventory, keep func(*wire.Disk) bool) (wire.Inventory, error) {
	needed := func(d *wire.Disk) bool { return keep(d) || d.Receipt != nil }
	slices.SortFunc(in.Disks, func(a, b wire.Disk) int {
		return cmp.Or(trueFirst(keep(&a), keep(&b)), trueFirst(needed(&a), needed(&b)),
			trueFirst(len(ineligibility(&a, DefaultRequirements.DiskBytes)) == 0, len(ineligibility(&b, DefaultRequirements.DiskBytes)) == 0),
			trueFirst(isLocal(&a), isLocal(&b)), preferDisk(&a, &b))
	})
	for limit := maxDisks; limit > 0; limit /= 2 {
		out := in
		out.Truncated = slices.Clone(in.Truncated)
		out.Disks = slices.Clone(cut(&out, in.Disks, limit, "disks"))
		slices.SortFunc(out.Disks, func(a, b wire.Disk) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
		data, err := json.Marshal(out)
		if err != nil || len(data) <= MaxStoredInventoryBytes {
			return out, err
		}
	}
	return in, fmt.Errorf("the inventory is over %d KiB even with one disk", MaxStoredInventoryBytes>>10)
}

func isLocal(d *wire.Disk) bool {
	return d.DriveType == wire.DriveHDD || d.DriveType == wire.DriveSSD || d.DriveType == wire.DriveRAID
}

func cut[T any](in *wire.Inventory, list []T, limit int, what string) []T {
	if len(list) <= limit {
		return list
	}
	in.Truncated = append(in.Truncated, fmt.Sprintf("only %d of %d %s are listed", limit, len(list), what))
	return list[:limit]
}

func normalizeInterface(nic *wire.Interface) {
	cleanText(&nic.Name, &nic.Vendor, &nic.Product, &nic.BIOSDevName, &nic.ClientID, &nic.Kind)
	mac, err := net.ParseMAC(strings.TrimSpace(nic.MACAddress))
	nic.MACAddress = ""
	if err == nil && slices.ContainsFunc(mac, func(b byte) bool { return b != 0 }) {
		nic.MACAddress = mac.String()
	}
	nic.Flags = cleanWords(nic.Flags, 16)
	nic.IPv4Addresses = normalizePrefixes(nic.IPv4Addresses, true)
	nic.IPv6Addresses = normalizePrefixes(nic.IPv6Addresses, false)
}

func normalizePrefixes(list []string, v4 bool) []string {
	var out []string
	for _, text := range list {
		if prefix, err := netip.ParsePrefix(text); err == nil && prefix.Addr().Is4() == v4 {
			out = append(out, prefix.String())
		}
	}
	return cleanWords(out, maxAddresses)
}

func normalizeDisk(d *wire.Disk) {
	cleanText(&d.ID, &d.Name, &d.Path, &d.ByID, &d.ByPath, &d.DriveType, &d.HCTL, &d.Model, &d.Vendor, &d.TableDigest)
	// The agent finds the disk again by these two, so they must stay as it spelt them.
	d.Serial, d.WWN = d.Serial[:min(len(d.Serial), maxText)], d.WWN[:min(len(d.WWN), maxText)]
	d.ID = cmp.Or(d.ID, d.ByID, d.ByPath, d.Path)
	d.Partitions = d.Partitions[:min(len(d.Partitions), maxPartitions)]
	for i := range d.Partitions {
		p := &d.Partitions[i]
		p.Type, p.Label, p.Content = usertext.Printable(p.Type, 64), usertext.Printable(p.Label, 72), usertext.Printable(p.Content, 32)
	}
	if d.Receipt != nil {
		d.Receipt.Attempt = usertext.Printable(d.Receipt.Attempt, 64)
	}
}

// markTwins gives disks that share an ID one that tells them apart, so that
// naming one never means the other.
func markTwins(disks []wire.Disk) {
	count := make(map[string]int, len(disks))
	for i := range disks {
		count[disks[i].ID]++
	}
	for i := range disks {
		if d := &disks[i]; count[d.ID] > 1 {
			d.ID = cmp.Or(d.ByPath, d.Path, d.ID)
		}
	}
}

func normalizeRoutes(routes []wire.Route) []wire.Route {
	var out []wire.Route
	for _, route := range routes {
		destination, err := netip.ParsePrefix(route.Destination)
		if err != nil {
			continue
		}
		clean := wire.Route{Destination: destination.String(), Interface: usertext.Printable(route.Interface, maxText), Metric: route.Metric}
		if gateway, err := netip.ParseAddr(route.Gateway); err == nil {
			clean.Gateway = gateway.WithZone("").String()
		}
		out = append(out, clean)
	}
	slices.SortFunc(out, func(a, b wire.Route) int {
		return cmp.Or(trueFirst(isDefaultRoute(a), isDefaultRoute(b)),
			cmp.Compare(a.Destination, b.Destination), cmp.Compare(a.Gateway, b.Gateway), cmp.Compare(a.Interface, b.Interface), cmp.Compare(a.Metric, b.Metric))
	})
	return slices.Compact(out)
}

func isDefaultRoute(route wire.Route) bool {
	return strings.HasSuffix(route.Destination, "/0") && route.Gateway != ""
}

func cleanText(fields ...*string) {
	for _, field := range fields {
		*field = usertext.Printable(*field, maxText)
	}
}

func cleanWords(words []string, limit int) []string {
	for i := range words {
		words[i] = usertext.Printable(words[i], 80)
	}
	slices.Sort(words)
	words = slices.Compact(words)
	return words[:min(len(words), limit)]
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// prefixes returns the host's addresses, without the link-local ones.
func prefixes(nic *wire.Interface) []netip.Prefix {
	var out []netip.Prefix
	for _, text := range slices.Concat(nic.IPv4Addresses, nic.IPv6Addresses) {
		if prefix, err := netip.ParsePrefix(text); err == nil && !prefix.Addr().IsLinkLocalUnicast() {
			out = append(out, prefix)
		}
	}
	return out
}

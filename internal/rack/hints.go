package rack

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/wire"
)

// NoDiskMatches is given to an Agent as its disk, so that its spec is in error and nothing is written.
const NoDiskMatches = "/dev/not-found-by-hints"

// HasHints reports whether a machine says which disk to install.
func HasHints(machine *metal3.BareMetalHost) bool {
	hints := machine.Spec.RootDeviceHints
	return hints != nil && *hints != (metal3.RootDeviceHints{})
}

func hexOf(wwn string) string {
	wwn = strings.ToLower(strings.TrimSpace(wwn))
	for _, prefix := range []string{"0x", "naa.", "eui."} {
		wwn = strings.TrimPrefix(wwn, prefix)
	}
	return wwn
}

func matches(hints *metal3.RootDeviceHints, disk *v1beta1.HostDisk) bool {
	exact := func(hint string, values ...string) bool { return hint == "" || slices.Contains(values, hint) }
	// A long WWN is sixteen digits followed by the vendor's extension.
	whole := hexOf(disk.WWN)
	short := whole[:min(len(whole), 16)]
	if strings.HasPrefix(disk.WWN, "eui.") {
		short = whole
	}
	named := exact(hints.DeviceName, disk.Path, disk.ByID) || wire.IsPath(hints.DeviceName, disk.ByPath)
	return named && exact(hints.HCTL, disk.HCTL) && exact(hints.SerialNumber, disk.Serial) &&
		strings.Contains(disk.Model, hints.Model) && strings.Contains(disk.Vendor, hints.Vendor) && disk.SizeBytes/1e9 >= hints.MinSizeGigabytes &&
		exact(hexOf(hints.WWN), short, whole) && exact(hexOf(hints.WWNWithExtension), whole) && exact(hexOf(hints.WWNVendorExtension), whole[len(short):]) &&
		(hints.Rotational == nil || *hints.Rotational == (disk.DriveType == wire.DriveHDD))
}

// isPathOf goes by the name that multipath-tools gives a device: that of its paths, after a 3 for SCSI's usual kind.
func isPathOf(device, path *v1beta1.HostDisk) bool {
	return path.WWN != "" && (strings.EqualFold(device.Serial, "mpath-3"+hexOf(path.WWN)) || device.Serial == "mpath-"+path.WWN)
}

// DiskByHints returns the ID of an eligible disk for which all hints hold. A multipath device wins.
// It has no WWN, model or address of its own, so if no disk fits, one of its paths may speak for it.
// A disk that cannot be read keeps its turn, and so holds the install: the next may have data.
func DiskByHints(hints *metal3.RootDeviceHints, disks []v1beta1.HostDisk) string {
	var first, byPath string
	for i := range disks {
		disk, wanted := &disks[i], *hints
		unreadable := host.OnlyUnreadable(disk.InstallationEligibility.NotEligibleReasons)
		if unreadable {
			wanted.Rotational = nil // Such a disk shows no type.
		}
		switch {
		case !disk.InstallationEligibility.Eligible && !unreadable:
		case matches(&wanted, disk) && (disk.DriveType == wire.DriveMultipath || strings.HasPrefix(disk.Serial, "mpath-")):
			return disk.ID
		case matches(&wanted, disk):
			first = cmp.Or(first, disk.ID)
		case slices.ContainsFunc(disks, func(path v1beta1.HostDisk) bool { return isPathOf(disk, &path) && matches(&wanted, &path) }):
			byPath = cmp.Or(byPath, disk.ID)
		}
	}
	return cmp.Or(first, byPath, NoDiskMatches)
}

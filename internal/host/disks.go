package host

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/internal/wire"
)

var installableDrives = []string{wire.DriveHDD, wire.DriveSSD, wire.DriveMultipath, wire.DriveRAID, wire.DriveISCSI, wire.DriveFC}

// ineligibility lists why a disk, taken alone, cannot hold an install.
func ineligibility(d *wire.Disk, minBytes int64) []string {
	reasons := []string{}
	add := func(broken bool, reason string) {
		if broken {
			reasons = append(reasons, reason)
		}
	}
	if d.SizeBytes < minBytes {
		reasons = append(reasons, fmt.Sprintf("it is too small: it has %s and %s are needed", gigabytes(d.SizeBytes), gigabytes(minBytes)))
	}
	if !slices.Contains(installableDrives, d.DriveType) {
		reasons = append(reasons, fmt.Sprintf("its drive type is %s", cmp.Or(d.DriveType, wire.DriveUnknown)))
	}
	add(d.BootMedium, "it holds a discovery image")
	add(d.Mounted, "it has a mounted partition")
	add(d.ReadOnly, "it is read-only")
	add(d.MultipathMember, "it is one path of a multipath device")
	add(d.WWN == "" && d.Serial == "" && d.ByPath == "", "it has no WWN, serial number or bus path to find it by")
	return reasons
}

// disks judges a host's disks against a size.
type disks struct {
	all      []wire.Disk
	minBytes int64
}

func (s disks) reasons(d *wire.Disk) []string {
	reasons := ineligibility(d, s.minBytes)
	if other := s.twinOf(d); other != nil {
		return append(reasons, fmt.Sprintf("it has the same serial number, WWN and size as %s, so the two could be confused", other.Name))
	}
	return reasons
}

func (s disks) twinOf(d *wire.Disk) *wire.Disk {
	pin := d.Pin()
	return s.find(func(other *wire.Disk) bool { return other != d && !other.MultipathMember && pin.Identifies(other) })
}

func (s disks) eligible(d *wire.Disk) bool { return len(s.reasons(d)) == 0 }

func (s disks) find(match func(*wire.Disk) bool) *wire.Disk {
	for i := range s.all {
		if match(&s.all[i]) {
			return &s.all[i]
		}
	}
	return nil
}

// NamesDisk reports whether a user's text means this disk.
func NamesDisk(text string, d *wire.Disk) bool {
	return text != "" && (text == d.ID || text == d.ByID || text == d.ByPath || text == d.Path || text == "/dev/"+d.Name)
}

// choose picks the install disk, or none. Once an attempt has pinned a disk,
// only the user can move the install to another.
func (s disks) choose(wish string, attempt *Attempt, previousID string) (*wire.Disk, *Fault) {
	if attempt != nil && (wish == "" || wish == attempt.Plan.Wishes.Disk) {
		pinned := s.find(attempt.Disk.Identifies)
		if pinned == nil {
			return nil, Invalid("the disk that was chosen for this install (%s) is gone; put it back, or name another by its id in spec.installation_disk_id", attempt.Disk.ID)
		}
		return s.require(pinned)
	}
	if wish != "" {
		named := s.find(func(d *wire.Disk) bool { return NamesDisk(wish, d) })
		if named == nil {
			return nil, Invalid("the host has no disk %q; set spec.installation_disk_id to one of: %s", usertext.Printable(wish, maxText), s.eligibleIDs())
		}
		return s.require(named)
	}
	var best *wire.Disk
	for i := range s.all {
		switch d := &s.all[i]; {
		case !s.eligible(d):
		case d.ID == previousID:
			return d, nil
		case best == nil || preferDisk(d, best) < 0:
			best = d
		}
	}
	return best, nil
}

// chosenBefore outlasts the loss of the status. Most hosts need no note in their record for that, which saves each a write.
func chosenBefore(agent *v1beta1.Agent, record Record) string {
	return cmp.Or(agent.Status.InstallationDiskID, record.KeptDisk)
}

func disksUnder(profile v1alpha1.InstallProfileSpec, agent *v1beta1.Agent, inventory *wire.Inventory) disks {
	return disks{all: inventory.Disks, minBytes: RequirementsOf(profile, WishesOf(agent).effectiveRole()).DiskBytes}
}

// DiskUnder returns the disk that the Agent would get once it is bound under a profile, or nil if none is eligible.
func DiskUnder(profile v1alpha1.InstallProfileSpec, agent *v1beta1.Agent, record Record, inventory *wire.Inventory) (*wire.Disk, *Fault) {
	return disksUnder(profile, agent, inventory).choose(WishesOf(agent).Disk, record.Attempt, chosenBefore(agent, record))
}

// EligibleUnder reports whether a disk could take the install once the Agent is bound under a profile.
func EligibleUnder(profile v1alpha1.InstallProfileSpec, agent *v1beta1.Agent, inventory *wire.Inventory, id string) bool {
	all := disksUnder(profile, agent, inventory)
	return all.find(func(d *wire.Disk) bool { return d.ID == id && all.eligible(d) }) != nil
}

func (s disks) require(d *wire.Disk) (*wire.Disk, *Fault) {
	if reasons := s.reasons(d); len(reasons) > 0 {
		return nil, Invalid("the disk %s cannot take the install: %s; set spec.installation_disk_id to one of: %s", d.ID, strings.Join(reasons, ", and "), s.eligibleIDs())
	}
	return d, nil
}

func (s disks) eligibleIDs() string {
	var ids []string
	for i := range s.all {
		if s.eligible(&s.all[i]) && len(ids) < 8 {
			ids = append(ids, s.all[i].ID)
		}
	}
	return cmp.Or(strings.Join(ids, ", "), "(no disk is eligible)")
}

// preferDisk orders disks so that the large and fast ones stay free for data.
func preferDisk(a, b *wire.Disk) int {
	return cmp.Or(
		trueFirst(a.Bootable, b.Bootable),
		trueFirst(!strings.HasPrefix(a.Name, "nvme"), !strings.HasPrefix(b.Name, "nvme")),
		cmp.Compare(a.DriveType, b.DriveType),
		cmp.Compare(a.SizeBytes, b.SizeBytes),
		cmp.Compare(a.HCTL, b.HCTL),
		cmp.Compare(a.ID, b.ID),
	)
}

// DescribeContents says what an install would erase.
func DescribeContents(d *wire.Disk) string {
	if len(d.Partitions) == 0 {
		return "no partitions"
	}
	var parts []string
	for _, p := range d.Partitions[:min(len(d.Partitions), 8)] {
		parts = append(parts, strings.Join(strings.Fields(fmt.Sprintf("%s %s %s", gigabytes(p.SizeBytes), p.Content, p.Label)), " "))
	}
	if more := len(d.Partitions) - len(parts); more > 0 {
		parts = append(parts, fmt.Sprintf("%d more", more))
	}
	return "partitions: " + strings.Join(parts, ", ")
}

func gigabytes(bytes int64) string {
	if bytes < 1e9 {
		return fmt.Sprintf("%d MB", bytes/1e6)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(bytes/1e8)/10), ".0") + " GB"
}

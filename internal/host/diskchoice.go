package host

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/internal/wire"
)

// leads are what the choice of a disk follows.
type leads struct {
	wish, previousID string
	attempt          *Attempt
	// released is what the user has released.
	released   []string
	authorised bool
}

func chosenBefore(agent *v1beta1.Agent, record Record) string {
	return cmp.Or(agent.Status.InstallationDiskID, record.KeptDisk)
}

// authorised reports whether a disk would be written with no further question.
func authorised(agent *v1beta1.Agent, record Record) bool {
	return agent.Spec.Approved && record.Binding.Bound()
}

func leadsOf(agent *v1beta1.Agent, record Record) leads {
	return leads{
		wish: WishesOf(agent).Disk, previousID: chosenBefore(agent, record), attempt: record.Attempt,
		released:   releasedByUser(agent),
		authorised: authorised(agent, record),
	}
}

// choose picks the install disk, or none. Once an attempt has pinned a disk,
// only the user can move the install to another.
func (s disks) choose(l leads) (*wire.Disk, *Fault) {
	switch {
	case l.attempt != nil && (l.wish == "" || l.wish == l.attempt.Plan.Wishes.Disk):
		return s.pinned(l)
	case l.wish == "":
		return s.unnamed(l)
	}
	named := s.find(func(d *wire.Disk) bool { return NamesDisk(l.wish, d) })
	if named == nil {
		return nil, Invalid("the host has no disk %q; set spec.installation_disk_id to one of: %s", usertext.Printable(l.wish, maxText), s.eligibleIDs())
	}
	return s.require(named)
}

func (s disks) withID(id string) *wire.Disk {
	return s.find(func(d *wire.Disk) bool { return d.HasID(id) })
}

func gone(id string) *Fault {
	return Invalid("the disk that was chosen for this install (%s) is gone; put it back, or name another by its id in spec.installation_disk_id", id)
}

func (s disks) pinned(l leads) (*wire.Disk, *Fault) {
	pin := l.attempt.Disk
	if same := s.find(pin.Identifies); same != nil {
		return s.require(same)
	}
	// A volume that has grown keeps its ID, and so may a disk in the same slot, so naming it would change nothing.
	namesake := s.withID(pin.ID)
	if namesake == nil {
		return nil, gone(pin.ID)
	}
	// It stands for that very disk, so that a release for a plain retry accepts no other.
	consent := sha256.Sum256(fmt.Appendf(nil, "%s %q %q %d", l.attempt.ID, namesake.WWN, namesake.Serial, namesake.SizeBytes))
	if slices.Contains(l.released, hex.EncodeToString(consent[:16])) {
		return s.require(namesake)
	}
	return nil, Invalid("the disk %s has another size or serial number than when it was chosen; to install on it as it is now, annotate the Agent with %s=%x",
		pin.ID, v1alpha1.ReleaseAttemptAnnotation, consent[:16])
}

// unnamed never lets one disk's trouble, which may pass, cost another its data.
func (s disks) unnamed(l leads) (*wire.Disk, *Fault) {
	previous := s.withID(l.previousID)
	if l.authorised && l.previousID != "" {
		if previous == nil {
			return nil, gone(l.previousID)
		} else if ailing(previous.SizeBytes, s.reasons(previous)) {
			return s.require(previous)
		}
	}
	if silent := s.find(func(d *wire.Disk) bool { return OnlyUnreadable(s.reasons(d)) }); silent != nil {
		return nil, Invalid("the disk %s cannot be read and may hold the host's system, so the hub chooses no disk; repair it, or set spec.installation_disk_id to one of: %s", silent.ID, s.eligibleIDs())
	}
	if previous != nil && s.eligible(previous) {
		return previous, nil
	}
	var best *wire.Disk
	for i := range s.all {
		if d := &s.all[i]; s.eligible(d) && (best == nil || preferDisk(d, best) < 0) {
			best = d
		}
	}
	return best, nil
}

// ailing reports whether a disk is unfit for another cause than a profile's need of room. One that has failed may show little or no size.
func ailing(size int64, reasons []string) bool {
	return slices.ContainsFunc(reasons, func(reason string) bool {
		return size < DefaultRequirements.DiskBytes || !strings.HasPrefix(reason, tooSmallText)
	})
}

// HasLostDisk reports whether a disk is gone or ailing on a host whose install needs no further consent.
func HasLostDisk(agent *v1beta1.Agent, record Record, id string) bool {
	return authorised(agent, record) && !slices.ContainsFunc(agent.Status.Inventory.Disks, func(shown v1beta1.HostDisk) bool {
		return (&wire.Disk{ID: shown.ID, ByPath: shown.ByPath}).HasID(id) && !ailing(shown.SizeBytes, shown.InstallationEligibility.NotEligibleReasons)
	})
}

// toKeep returns the ID that must outlast the loss of the status. Most hosts have none, which saves each a write.
func (s disks) toKeep(chosen *wire.Disk, l leads) string {
	if chosen == nil || l.previousID == "" {
		return l.previousID
	}
	l.previousID = ""
	if fresh, _ := s.choose(l); fresh != chosen {
		return chosen.ID
	}
	return ""
}

func disksUnder(profile v1alpha1.InstallProfileSpec, agent *v1beta1.Agent, inventory *wire.Inventory) disks {
	return disks{all: inventory.Disks, minBytes: RequirementsOf(profile, WishesOf(agent).effectiveRole()).DiskBytes}
}

// DiskUnder returns the disk that the Agent would get once it is bound under a profile, or nil if none is eligible.
func DiskUnder(profile v1alpha1.InstallProfileSpec, agent *v1beta1.Agent, record Record, inventory *wire.Inventory) (*wire.Disk, *Fault) {
	return disksUnder(profile, agent, inventory).choose(leadsOf(agent, record))
}

// EligibleUnder reports whether a disk could take the install once the Agent is bound under a profile.
func EligibleUnder(profile v1alpha1.InstallProfileSpec, agent *v1beta1.Agent, inventory *wire.Inventory, id string) bool {
	all := disksUnder(profile, agent, inventory)
	return all.find(func(d *wire.Disk) bool { return d.HasID(id) && all.eligible(d) }) != nil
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

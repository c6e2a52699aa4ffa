package host

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/wire"
)

const smallDisk, largeDisk = "/dev/disk/by-id/small", "/dev/disk/by-id/large"

// stopsAnswering reports the first disk as an agent does when it cannot read it.
func stopsAnswering(w *world) {
	w.Inventory.Disks[0] = testDisk("sda", "small", 200e9)
	w.Inventory.Disks[0].DriveType = wire.DriveUnknown
}

func (w *world) offers(id string) *world {
	w.t.Helper()
	var offered string
	if offer := w.desired().Install; offer != nil {
		offered = offer.Disk.ID
	}
	if offered != id {
		w.t.Fatalf("the offer is for %q, not %q: %s", offered, id, w.Agent.Status.DebugInfo.StateInfo)
	}
	return w
}

func (w *world) says(text string) *world {
	w.t.Helper()
	if info := w.Agent.Status.DebugInfo.StateInfo; !strings.Contains(info, text) {
		w.t.Fatalf("%q is not in: %s", text, info)
	}
	return w
}

func releasesTheAttempt(w *world) {
	w.Agent.Annotations[v1alpha1.ReleaseAttemptAnnotation] = w.Record.Attempt.ID
}

func TestDiskChoice(t *testing.T) {
	for name, c := range map[string]struct {
		change func(disks []wire.Disk)
		want   string
	}{
		"smaller first":          {func([]wire.Disk) {}, "small"},
		"bootable first":         {func(d []wire.Disk) { d[1].Bootable = true }, "large"},
		"HDD before SSD":         {func(d []wire.Disk) { d[1].DriveType = wire.DriveHDD }, "large"},
		"NVMe last":              {func(d []wire.Disk) { d[0].Name = "nvme0n1" }, "large"},
		"removable is no reason": {func(d []wire.Disk) { d[0].Removable = true }, "small"},
		"not the boot medium":    {func(d []wire.Disk) { d[0].BootMedium = true }, "large"},
		"not mounted":            {func(d []wire.Disk) { d[0].Mounted = true }, "large"},
		"not a multipath leg":    {func(d []wire.Disk) { d[0].MultipathMember = true }, "large"},
	} {
		w := newWorld(t)
		c.change(w.Inventory.Disks)
		w.Agent.Status = v1beta1.AgentStatus{}
		if got := w.decide().Agent.Status.InstallationDiskID; got != "/dev/disk/by-id/"+c.want {
			t.Errorf("%s: chose %s", name, got)
		}
	}
}

func TestAChosenDiskIsFoundUnderTheNameThatANewerAgentGivesIt(t *testing.T) {
	const older, newer = "/dev/disk/by-path/pci-10001:01:00.0-nvme-1", "/dev/disk/by-path/pci-0000:d7:05.5-pci-10001:01:00.0-nvme-1"
	named := func(path string) func(*world) {
		return func(w *world) {
			w.Inventory.Disks[0].ID, w.Inventory.Disks[0].ByID, w.Inventory.Disks[0].ByPath = path, "", path
		}
	}
	w := newWorld(t).with(named(older))
	w.with(func(w *world) { w.Inventory.Disks = append(w.Inventory.Disks, testDisk("sdc", "smaller", 150e9)) })
	if w.with(named(newer)).bind().approve(); w.Record.Attempt.Disk.ID != newer || HasLostDisk(w.Agent, w.Record, older) {
		t.Errorf("the install goes to %s, or the disk counts as lost", w.Record.Attempt.Disk.ID)
	}
}

func TestTheChosenDiskOutlastsABetterOneAndTheLossOfTheStatus(t *testing.T) {
	w := newWorld(t)
	if w.Record.KeptDisk != "" {
		t.Error("a choice that can be made again costs a write")
	}
	w.with(func(w *world) { w.Inventory.Disks = append(w.Inventory.Disks, testDisk("sdc", "smaller", 150e9)) })
	w.with(func(w *world) { w.Agent.Status = v1beta1.AgentStatus{} })
	if chosen := w.bind().approve().Record.Attempt.Disk.ID; chosen != "/dev/disk/by-id/small" {
		t.Errorf("the install goes to %s", chosen)
	}
}

func TestTroubleWithAnInstalledDiskCostsNoOtherItsData(t *testing.T) {
	installed := func(w *world) {
		w.Inventory.Disks = testInventory().Disks
		w.Inventory.Disks[0].Bootable, w.Inventory.Disks[0].Receipt = true, &wire.Receipt{Attempt: "earlier", Complete: true}
	}
	for says, trouble := range map[string]func(*world){
		"cannot be read": stopsAnswering,
		"is gone":        func(w *world) { w.Inventory.Disks = w.Inventory.Disks[1:] },
		"is too small":   func(w *world) { w.Inventory.Disks[0] = testDisk("sda", "small", 8e6) },
		"is read-only":   func(w *world) { w.Inventory.Disks[0].ReadOnly, w.Inventory.Disks[0].Receipt = true, nil },
	} {
		w := newWorld(t).with(installed).says("release-attempt=earlier").bind().approve().is("insufficient").with(trouble).offers("").says(says)
		w.with(func(w *world) { w.Agent.Status = v1beta1.AgentStatus{} }).reboot().offers("")
		if w.with(installed).is("insufficient"); w.Agent.Status.InstallationDiskID != smallDisk {
			t.Errorf("once it no longer %s, the choice is %q", says, w.Agent.Status.InstallationDiskID)
		}
		w.with(trouble).with(func(w *world) { w.Agent.Spec.InstallationDiskID = largeDisk }).offers(largeDisk)
	}
}

func TestTheHubChoosesNothingBesideADiskThatCannotBeRead(t *testing.T) {
	fresh := func(change func(*wire.Disk)) *world {
		return newWorld(t).with(func(w *world) {
			stopsAnswering(w)
			change(&w.Inventory.Disks[0])
			w.Agent.Status = v1beta1.AgentStatus{}
		}).bind().approve()
	}
	fresh(func(*wire.Disk) {}).offers("").says("may hold the host's system")
	fresh(func(d *wire.Disk) { d.Name, d.Serial = "dm-0", "mpath-3600" }).offers("")
	fresh(func(d *wire.Disk) { d.Name, d.Serial = "dm-0", "CRYPT-LUKS2" }).offers(largeDisk)
	fresh(func(d *wire.Disk) { d.MultipathMember = true }).offers(largeDisk)
	fresh(func(d *wire.Disk) { d.SizeBytes = 1e6 }).offers(largeDisk)
}

func TestTheChoiceMovesBeforeApprovalAndForRoom(t *testing.T) {
	newWorld(t).bind().with(func(w *world) { w.Inventory.Disks = w.Inventory.Disks[1:] }).approve().offers(largeDisk)
	newWorld(t).approve().with(func(w *world) {
		w.Target.Profile.Spec.Requirements.Disk = new(resource.MustParse("500G"))
	}).bind().offers(largeDisk)
}

func TestADiskThatChangedUnderItsIDNeedsAConsentOfItsOwn(t *testing.T) {
	for name, change := range map[string]func(*world){
		"grown":    func(w *world) { w.Inventory.Disks[0].SizeBytes *= 2 },
		"replaced": func(w *world) { w.Inventory.Disks[0].Serial += "2" },
	} {
		w := newWorld(t).with(func(w *world) { w.Agent.Spec.InstallationDiskID = smallDisk }).bind().approve().report(wire.StageFailed)
		consents := func(w *world) {
			_, w.Agent.Annotations[v1alpha1.ReleaseAttemptAnnotation], _ = strings.Cut(w.condition("SpecSynced").Message, "=")
		}
		w.with(change).says("has another size").with(releasesTheAttempt).offers("")
		consents(w)
		w.with(change).offers("")
		if pin := w.with(consents).decide().offers(smallDisk).Record.Attempt.Disk; pin != w.Inventory.Disks[0].Pin() {
			t.Errorf("%s: the pin is %+v", name, pin)
		}
	}
}

func TestAReleaseDoesNotFollowADeviceNameToAnotherDisk(t *testing.T) {
	w := newWorld(t).with(func(w *world) { w.Agent.Spec.InstallationDiskID = "/dev/sda" }).bind().approve().report(wire.StageFailed)
	w.with(func(w *world) { w.Inventory.Disks = []wire.Disk{testDisk("sda", "large", 900e9)} }).with(releasesTheAttempt).offers("").says("is gone")
}

func TestContentsThatAreNotKnownNeverLookBlank(t *testing.T) {
	w := newWorld(t).says("; no partitions)").with(func(w *world) { w.Inventory.Disks[0].TableDigest = "something" }).says("not blank")
	w.with(stopsAnswering).with(func(w *world) { w.Agent.Annotations[v1alpha1.EraseDisksAnnotation] = smallDisk })
	if shown, c := DescribeContents(&w.Inventory.Disks[0]), w.condition("DisksErased"); !strings.Contains(shown, "unknown") || !strings.Contains(c.Message, "cannot be erased: it cannot be read") {
		t.Errorf("it is shown with %q, and its erasure is %+v", shown, c)
	}
}

package host

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/wire"
)

func openShift(w *world) {
	w.Target.Profile.Spec.FirstBoot, w.Target.Profile.Spec.Join, w.Target.EndpointTest = v1alpha1.FirstBootIgnition, v1alpha1.JoinOpenShift, "t1"
}

func TestEachCheckFailsAloneSaysWhyAndCanBeSwitchedOff(t *testing.T) {
	for _, c := range []struct {
		id, says string
		blocks   bool
		spoil    func(*world)
	}{
		{"compatible-agent", "upgrade the hub", true, func(w *world) { w.Record.Boot.Protocol = 99 }},
		{"has-cpu-cores-for-role", "8 CPUs and 9 are needed", true, func(w *world) { w.Target.Profile.Spec.Requirements.CPUs = 9 }},
		{"has-memory-for-role", "32768 MiB of memory and 65536 MiB", true, func(w *world) { w.Target.Profile.Spec.Requirements.Memory = new(resource.MustParse("64Gi")) }},
		{"has-default-route", "no default route", true, func(w *world) { w.Inventory.Routes = nil }},
		{"hostname-unique", "the Agent x", true, func(w *world) { w.NameTakenBy = "the Agent x" }},
		{"hostname-valid", "set spec.hostname", true, nameless},
		{"non-overlapping-subnets", "eth0 and eth1", true, func(w *world) {
			w.Inventory.Interfaces = append(w.Inventory.Interfaces, wire.Interface{Name: "eth1", IPv4Addresses: []string{"10.0.0.9/16"}})
		}},
		{"time-synced-between-host-and-service", "1095 days behind", true, func(w *world) { w.Record.Boot.SkewSeconds = -3 * 365 * 86400 }},
		{"ignition-downloadable", "401", true, func(w *world) {
			openShift(w)
			w.Record = w.decide().Record.Tested(wire.EndpointResult{Test: "t1", Error: "it answered 401"})
		}},
		{"ntp-synced", "ntp.example.test", false, func(w *world) {
			w.Inventory.TimeSources = []wire.TimeSource{{Name: "ntp.example.test", State: wire.TimeUnreachable}}
		}},
		{"identity-unique", "delete the stale one", false, func(w *world) { w.DuplicateOf = "twin" }},
	} {
		t.Run(c.id, func(t *testing.T) {
			w := newWorld(t).bind().with(c.spoil).approve()
			if result := w.result(c.id); result.Status != "failure" || !strings.Contains(result.Message, c.says) {
				t.Errorf("the result is %+v", result)
			}
			if offered := w.desired().Install != nil; offered == c.blocks {
				t.Errorf("offered: %v", offered)
			}
			w.DisabledChecks = []string{c.id}
			if w.decide().is("installing"); w.result(c.id).Status != "disabled" {
				t.Errorf("switched off, it is %+v", w.result(c.id))
			}
		})
	}
}

func TestUnboundHostIsHeldToTheFloor(t *testing.T) {
	for id, spoil := range map[string]func(*world){
		"has-min-memory":      func(w *world) { w.Inventory.Memory.PhysicalBytes = 256 << 20 },
		"has-min-valid-disks": func(w *world) { w.Inventory.Disks = []wire.Disk{testDisk("sda", "tiny", 1e9)} },
		"media-connected":     func(w *world) { w.Inventory.Boot.MediumLost = true },
		"connected":           silent,
		"has-inventory":       unreported,
	} {
		if w := newWorld(t).with(spoil).bind(); w.result(id).Status != "failure" || w.Record.Binding.Bound() {
			t.Errorf("%s is %+v, and the binding %+v", id, w.result(id), w.Record.Binding)
		}
	}
}

func TestOnlySubnetsOfTheClustersFamiliesMustNotOverlap(t *testing.T) {
	inventory := &wire.Inventory{Interfaces: []wire.Interface{
		{Name: "eth0", IPv4Addresses: []string{"10.0.0.9/24"}, IPv6Addresses: []string{"2001:db8::1/64"}}, {Name: "eth1", IPv6Addresses: []string{"2001:db8::2/64"}},
	}}
	for networks, passes := range map[string]bool{"10.0.0.0/24": true, "10.0.0.0/24 2001:db8:1::/64": false, "": false} {
		if status, message := checkSubnets(&subject{inventory: inventory, networks: strings.Fields(networks)}); (status == checkSuccess) != passes {
			t.Errorf("with the networks %q: %s", networks, message)
		}
	}
}

func TestOpenShiftHostShowsAllEighteenChecksAndTriesItsEndpointFirst(t *testing.T) {
	w := newWorld(t).with(openShift).bind().approve().is("insufficient")
	for id := range strings.FieldsSeq(`connected media-connected has-inventory has-min-cpu-cores has-min-memory has-min-valid-disks hostname-valid
		has-cpu-cores-for-role has-memory-for-role hostname-unique ignition-downloadable has-default-route non-overlapping-subnets
		time-synced-between-host-and-service ntp-synced machine-cidr-defined belongs-to-machine-cidr compatible-agent`) {
		if w.result(id).Message == "" {
			t.Errorf("%s is missing", id)
		}
	}
	for _, results := range w.Agent.Status.ValidationsInfo {
		if !slices.IsSortedFunc(results, func(a, b v1beta1.ValidationResult) int { return strings.Compare(a.ID, b.ID) }) {
			t.Errorf("not sorted: %v", results)
		}
	}
	w.with(func(w *world) { w.Record = w.Record.Tested(wire.EndpointResult{Test: "stale"}) }).is("insufficient")
	w.with(func(w *world) { w.Record = w.Record.Tested(wire.EndpointResult{Test: w.desired().EndpointTest}) }).is("installing")
	w.with(func(w *world) { w.Inventory.Memory.PhysicalBytes = 4 << 30 }).is("insufficient")
}

func TestVendorTextMakesAValidLabel(t *testing.T) {
	for text, want := range map[string]string{
		"Dell Inc.": "DellInc", "Standard PC (Q35 + ICH9, 2009)": "StandardPCQ35ICH92009", "浪潮": "", "-_x_-": "x",
		strings.Repeat("a", 62) + ".b": strings.Repeat("a", 62),
	} {
		inventory, labels := testInventory(), map[string]string{}
		inventory.SystemVendor.Manufacturer = text
		ApplyLabels(labels, Record{}, &inventory)
		if got := labels[v1beta1.InventoryPrefix+"host-manufacturer"]; got != want || CheckLabels(labels) != nil {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestInventoryIsCappedAndKeepsTheInstallDisk(t *testing.T) {
	inventory := testInventory()
	for i := range 5000 {
		inventory.Disks = append(inventory.Disks, testDisk(fmt.Sprint("sdx", i), fmt.Sprint("lun", i), 1e12+int64(i)))
	}
	kept, err := Normalize(inventory, func(d *wire.Disk) bool { return d.Serial == "lun4999" })
	text, _ := json.Marshal(kept)
	has := func(serial string) bool {
		return slices.ContainsFunc(kept.Disks, func(d wire.Disk) bool { return d.Serial == serial })
	}
	if err != nil || len(text) > 128<<10 || !has("lun4999") || !has("small") || len(kept.Truncated) == 0 {
		t.Errorf("%d bytes, %d disks, cut: %v, error: %v", len(text), len(kept.Disks), kept.Truncated, err)
	}
}

func TestSpellingsOfOneInventoryAreEqual(t *testing.T) {
	a, b := testInventory(), testInventory()
	a.Interfaces[0].IPv6Addresses, b.Interfaces[0].IPv6Addresses = []string{"2001:db8::1/64"}, []string{"2001:0DB8:0:0::0001/64"}
	b.Interfaces[0].MACAddress, b.CPU.Architecture = "3C-EC-EF-00-00-01", "amd64"
	slices.Reverse(b.Disks)
	var texts []string
	for _, inventory := range []wire.Inventory{a, b} {
		clean, err := Normalize(inventory, func(*wire.Disk) bool { return false })
		text, _ := json.Marshal(clean)
		texts = append(texts, fmt.Sprint(string(text), err))
	}
	if texts[0] != texts[1] {
		t.Errorf("%s\n%s", texts[0], texts[1])
	}
}

// FuzzInventory feeds what a host may send through the rules.
func FuzzInventory(f *testing.F) {
	seed := testInventory()
	seed.Hostname, seed.Disks[0].Model, seed.Disks[0].Serial = "a\x1b[2J", "\u202eb\x00", "\x1b]0;x\a"
	text, _ := json.Marshal(seed)
	f.Add(text)
	f.Fuzz(func(t *testing.T, text []byte) {
		var inventory wire.Inventory
		if json.Unmarshal(text, &inventory) != nil {
			return
		}
		w, labels := newWorld(t), map[string]string{}
		var err error
		if w.Inventory, err = Normalize(inventory, func(*wire.Disk) bool { return false }); err != nil {
			return
		}
		ApplyLabels(labels, w.bind().approve().Record, &w.Inventory)
		if shown := fmt.Sprint(w.Agent.Status); CheckLabels(labels) != nil || strings.ContainsAny(shown, "\x1b\x00\a\u202e") {
			t.Errorf("the labels are %q and the status %q", labels, shown)
		}
	})
}

func TestADiskThatShowsTwiceIsNotBlamedOnItsSize(t *testing.T) {
	for size, want := range map[int64]string{900e9: "rd.multipath=default", 1e9: "add a disk"} {
		w := newWorld(t).with(func(w *world) {
			w.Inventory.Disks = []wire.Disk{testDisk("sda", "lun", size), testDisk("sdb", "lun", size)}
		})
		if result := w.result("has-min-valid-disks"); !strings.Contains(result.Message, want) {
			t.Errorf("at %d bytes the result is %+v", size, result)
		}
	}
}

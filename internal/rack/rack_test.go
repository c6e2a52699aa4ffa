package rack

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/bmc"
	"github.com/rackwake/rackwake/internal/host"
)

func phase(p host.Phase) *host.Record {
	return &host.Record{Boot: host.Boot{ID: "b"}, Attempt: &host.Attempt{ID: "a", Phase: p, BootID: "b"}}
}

func TestWhatABMCIsTold(t *testing.T) {
	annotate := func(name string) func(*Facts) { return func(f *Facts) { f.Machine.Annotations[name] = "" } }
	installed := func(f *Facts) { f.Host = phase(host.PhaseDone); f.State.Media = "" }
	writing := func(f *Facts) { f.Host, f.Contact = phase(host.PhaseClaimed), host.ContactRecent }
	newImage := func(f *Facts) { f.ImageURL = "new" }
	off := func(f *Facts) { f.State.On = false }
	type steps = []func(*Facts)
	for name, c := range map[string]struct {
		changes steps
		want    string
	}{
		"booting":                           {nil, ""},
		"new, and running something else":   {steps{func(f *Facts) { f.Record = Record{} }}, "discover Cd reset"},
		"new, with no drive":                {steps{off, func(f *Facts) { f.Record, f.VirtualMedia = Record{}, false }}, "discover Pxe on"},
		"no image yet":                      {steps{off, func(f *Facts) { f.ImageURL = "" }}, ""},
		"new image, never registered":       {steps{newImage}, "discover Cd reset"},
		"new image, in discovery":           {steps{newImage, func(f *Facts) { f.Host, f.Contact = &host.Record{}, host.ContactRecent }}, "discover Cd reset"},
		"new image, silent Agent":           {steps{newImage, func(f *Facts) { f.Host = &host.Record{} }}, ""},
		"new image, cut off with an offer":  {steps{newImage, func(f *Facts) { f.Host, f.Contact, f.CutOff = phase(host.PhaseOffered), host.ContactLost, true }}, "discover Cd reset"},
		"new image, cut off in a write":     {steps{newImage, writing, func(f *Facts) { f.CutOff = true }}, ""},
		"new image, mounted before a pause": {steps{newImage, func(f *Facts) { f.State.Media = "new" }}, "discover Cd reset"},
		"new image, restored from before":   {steps{newImage, func(f *Facts) { f.State.Media = "" }}, ""},
		"new image, writing":                {steps{newImage, writing}, ""},
		"new image, installed":              {steps{newImage, installed}, ""},
		"new image, installed, Agent gone":  {steps{newImage, func(f *Facts) { f.Record.Installed, f.State.Media = "a", "" }}, ""},
		"record lost, installed":            {steps{installed, func(f *Facts) { f.Record = Record{} }}, ""},
		"written":                           {steps{func(f *Facts) { f.Host = phase(host.PhaseWritten) }}, "eject"},
		"written, back in discovery":        {steps{writing, func(f *Facts) { f.Host.Attempt.Phase, f.Host.Boot.ID = host.PhaseWritten, "c" }}, "eject Hdd reset"},
		"installed, someone else's media":   {steps{installed, func(f *Facts) { f.State.Media = "theirs" }}, ""},
		"installed, a later image's mount":  {steps{installed, func(f *Facts) { f.State.Media, f.OwnMedia = "newer", true }}, "eject"},
		"installed, off":                    {steps{installed, off}, "on"},
		"installed, reboot":                 {steps{installed, annotate(metal3.RebootAnnotation)}, "reset"},
		"installed, held":                   {steps{installed, annotate(metal3.RebootAnnotation + "/x")}, "shutdown"},
		"writing, reboot":                   {steps{writing, annotate(metal3.RebootAnnotation)}, ""},
		"silent in a write, reboot":         {steps{writing, func(f *Facts) { f.Contact = host.ContactLost }, annotate(metal3.RebootAnnotation)}, "discover Cd reset"},
		"writing, reboot, hub just started": {steps{writing, func(f *Facts) { f.Contact = host.ContactUnknown }, annotate(metal3.RebootAnnotation)}, ""},
		"writing, power lost":               {steps{writing, off}, "discover Cd on"},
		"offline":                           {steps{func(f *Facts) { f.Machine.Spec.Online = false }}, "off"},
		"offline, may not be turned off":    {steps{func(f *Facts) { f.Machine.Spec.Online, f.Machine.Spec.DisablePowerOff = false, true }}, ""},
		"unbound": {steps{func(f *Facts) {
			f.Record.Installed, f.Host = "a", &host.Record{AwaitsDiscovery: true, Released: []string{"a"}}
		}}, "discover Cd reset"},
		"unbound by the cluster's deletion": {steps{func(f *Facts) {
			f.Record.Installed, f.State.Media, f.Host = "a", "", &host.Record{AwaitsDiscovery: true, LeftRunning: true, Released: []string{"a"}}
		}}, ""},
		"provisioned by someone else": {steps{func(f *Facts) { f.Record, f.Machine.Spec.ExternallyProvisioned = Record{}, true }}, ""},
	} {
		f := Facts{
			Machine: &metal3.BareMetalHost{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{v1beta1.InfraEnvLabel: "lab"}, Annotations: map[string]string{}}, Spec: metal3.BareMetalHostSpec{Online: true}},
			Record:  Record{Booted: digest("old")}, State: bmc.State{On: true, Media: "old"}, ImageURL: "old", VirtualMedia: true,
		}
		for _, change := range c.changes {
			change(&f)
		}
		step, record := Decide(f)
		if got := describe(step); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
		if step.Starts() {
			f.Record, f.State = record, bmc.State{On: true}
			delete(f.Machine.Annotations, metal3.RebootAnnotation)
			if again, _ := Decide(f); again.Power != nil {
				t.Errorf("%s: after the start comes %q", name, describe(again))
			}
		}
	}
}

func describe(step Step) string {
	text := map[bool]string{true: "eject "}[step.Eject] + map[bool]string{true: "discover "}[step.Discover] + string(step.Boot)
	if step.Power != nil {
		text += " " + []string{"on", "off", "shutdown", "reset"}[*step.Power]
	}
	return strings.TrimSpace(text)
}

func TestEveryHintIsHonoured(t *testing.T) {
	eligible := v1beta1.HostInstallationEligibility{Eligible: true}
	disks := []v1beta1.HostDisk{
		{ID: "medium", Path: "/dev/sr0", Serial: "X"},
		{ID: "a", Path: "/dev/sda", DriveType: "HDD", SizeBytes: 100e9, WWN: "0x6000000000000001aaaaaaaaaaaaaaaa", InstallationEligibility: eligible},
		{ID: "b", Path: "/dev/sdb", ByPath: "/dev/disk/by-path/b", HCTL: "1:0:0:0", Model: "Fast 9", Vendor: "ACME Inc", Serial: "B", DriveType: "SSD", SizeBytes: 200e9, WWN: "0x6000000000000002bbbbbbbbbbbbbbbb", InstallationEligibility: eligible},
		{ID: "path", HCTL: "2:0:0:1", Vendor: "ACME Inc", Serial: "LUN", WWN: "0x6000000000000003dddddddddddddddd"},
		{ID: "fabric path", Serial: "NS", WWN: "eui.00000000000000e1"},
		{ID: "lone path", WWN: "0x6000000000000004"},
	}
	for want, hints := range map[string]metal3.RootDeviceHints{"lun": {WWN: "0x6000000000000003"}, "fabric": {SerialNumber: "NS"}, "b": {Vendor: "ACME"}, NoDiskMatches: {WWN: "0x6000000000000004"}} {
		if got := DiskByHints(&hints, append([]v1beta1.HostDisk{
			{ID: "fabric", DriveType: "Multipath", Serial: "mpath-eui.00000000000000e1", InstallationEligibility: eligible},
			{ID: "lun", DriveType: "Multipath", Serial: "mpath-36000000000000003dddddddddddddddd", InstallationEligibility: eligible},
		}, disks...)); got != want {
			t.Errorf("beside multipath devices, %+v chose %s", hints, got)
		}
	}
	for want, all := range map[string][]metal3.RootDeviceHints{
		"b": {
			{DeviceName: "/dev/sdb"}, {DeviceName: "/dev/disk/by-path/b"}, {HCTL: "1:0:0:0"}, {Model: "Fast"}, {Vendor: "ACME"}, {SerialNumber: "B"}, {MinSizeGigabytes: 101},
			{WWN: "0x6000000000000002"}, {WWNWithExtension: "0x6000000000000002BBBBBBBBBBBBBBBB"}, {WWNVendorExtension: "0xbbbbbbbbbbbbbbbb"}, {Rotational: new(false)},
		},
		NoDiskMatches: {{SerialNumber: "X"}, {SerialNumber: "B", Rotational: new(true)}, {WWNVendorExtension: "0xcc"}, {MinSizeGigabytes: 201}},
	} {
		for _, hints := range all {
			if got := DiskByHints(&hints, disks); got != want {
				t.Errorf("%+v chose %s", hints, got)
			}
		}
	}
}

func TestHintsDoNotPassOverADiskThatCannotBeRead(t *testing.T) {
	for flaws, want := range map[string]string{"it cannot be read": "a", "it cannot be read,it is read-only": "b"} {
		disks := []v1beta1.HostDisk{
			{ID: "a", DriveType: "Unknown", InstallationEligibility: v1beta1.HostInstallationEligibility{NotEligibleReasons: strings.Split(flaws, ",")}},
			{ID: "b", DriveType: "HDD", InstallationEligibility: v1beta1.HostInstallationEligibility{Eligible: true}},
		}
		if got := DiskByHints(&metal3.RootDeviceHints{Rotational: new(true)}, disks); got != want {
			t.Errorf("where %s, they chose %s", flaws, got)
		}
	}
}

func TestHintsWaitForAMultipathDeviceThatCannotBeRead(t *testing.T) {
	disks := []v1beta1.HostDisk{
		{ID: "a", Serial: "mpath-3600a", DriveType: "Unknown", InstallationEligibility: v1beta1.HostInstallationEligibility{NotEligibleReasons: []string{"it cannot be read"}}},
		{ID: "b", Serial: "mpath-3600b", DriveType: "Multipath", InstallationEligibility: v1beta1.HostInstallationEligibility{Eligible: true}},
		{WWN: "0x600a", Vendor: "ACME"}, {WWN: "0x600b", Vendor: "ACME"},
	}
	for _, hints := range []metal3.RootDeviceHints{{Rotational: new(false)}, {Vendor: "ACME"}} {
		if got := DiskByHints(&hints, disks); got != "a" {
			t.Errorf("%+v chose %s", hints, got)
		}
	}
}

func TestHintsReplaceTheDiskOfAnApprovedAndBoundHostOnlyForRoom(t *testing.T) {
	machine := &metal3.BareMetalHost{Spec: metal3.BareMetalHostSpec{RootDeviceHints: &metal3.RootDeviceHints{Rotational: new(false)}}}
	fit := func(id string) v1beta1.HostDisk {
		return v1beta1.HostDisk{ID: id, SizeBytes: 100e9, InstallationEligibility: v1beta1.HostInstallationEligibility{Eligible: true}}
	}
	tooSmall := v1beta1.HostInstallationEligibility{NotEligibleReasons: []string{"it is too small: it has 10 GB and 20 GB are needed"}}
	bound := host.Record{Binding: host.Binding{Standalone: true}}
	for name, c := range map[string]struct {
		record host.Record
		first  v1beta1.HostDisk
		want   string
	}{
		"gone":          {bound, v1beta1.HostDisk{}, "a"},
		"shrunken":      {bound, v1beta1.HostDisk{ID: "a", SizeBytes: 8e6, InstallationEligibility: tooSmall}, "a"},
		"too small":     {bound, v1beta1.HostDisk{ID: "a", SizeBytes: 10e9, InstallationEligibility: tooSmall}, "b"},
		"gone, unbound": {host.Record{}, v1beta1.HostDisk{}, "b"},
	} {
		agent := &v1beta1.Agent{Spec: v1beta1.AgentSpec{Approved: true}}
		agent.Status.DebugInfo.State = v1beta1.StateKnown
		for _, first := range []v1beta1.HostDisk{fit("a"), c.first} {
			agent.Status.Inventory.Disks = []v1beta1.HostDisk{first, fit("b")}
			SteerDisk(machine, agent, c.record)
		}
		if agent.Spec.InstallationDiskID != c.want {
			t.Errorf("%s: they chose %s", name, agent.Spec.InstallationDiskID)
		}
		agent.Spec.InstallationDiskID = "spare"
		if SteerDisk(machine, agent, c.record); (agent.Spec.InstallationDiskID == "spare") != (c.want == "a") {
			t.Errorf("%s: after an edit by hand, the disk is %s", name, agent.Spec.InstallationDiskID)
		}
	}
}

func TestAnApprovalThatIsGivenAgainMovesNoInstallOffAFailedDisk(t *testing.T) {
	machine := &metal3.BareMetalHost{Spec: metal3.BareMetalHostSpec{RootDeviceHints: &metal3.RootDeviceHints{Rotational: new(false)}}}
	record, agent := host.Record{Binding: host.Binding{Standalone: true}, Boot: host.Boot{HostImage: "own"}}, &v1beta1.Agent{}
	agent.Status.DebugInfo.State = v1beta1.StateKnown
	for _, ids := range [][]string{{"a", "data"}, {"data"}} {
		agent.Spec.Approved, agent.Status.Inventory.Disks = false, nil
		for _, id := range ids {
			agent.Status.Inventory.Disks = append(agent.Status.Inventory.Disks, v1beta1.HostDisk{ID: id, InstallationEligibility: v1beta1.HostInstallationEligibility{Eligible: true}})
		}
		if err := Steer(machine, agent, record, nil); err != nil || !agent.Spec.Approved || agent.Spec.InstallationDiskID != "a" {
			t.Errorf("%v give %+v, %v", ids, agent.Spec, err)
		}
	}
}

func TestADiskNamedInPlaceOfAFailedOneStandsUntilTheHintsChange(t *testing.T) {
	for _, olderHub := range []bool{false, true} {
		machine := &metal3.BareMetalHost{Spec: metal3.BareMetalHostSpec{RootDeviceHints: &metal3.RootDeviceHints{Rotational: new(false)}}}
		agent := &v1beta1.Agent{Spec: v1beta1.AgentSpec{Approved: true}}
		agent.Status.DebugInfo.State = v1beta1.StateKnown
		steer := func(ids ...string) string {
			agent.Status.Inventory.Disks = nil
			for _, id := range ids {
				agent.Status.Inventory.Disks = append(agent.Status.Inventory.Disks, v1beta1.HostDisk{ID: id, Serial: id, InstallationEligibility: v1beta1.HostInstallationEligibility{Eligible: true}})
			}
			SteerDisk(machine, agent, host.Record{Binding: host.Binding{Standalone: true}})
			return agent.Spec.InstallationDiskID + " "
		}
		chosen := steer("a", "data", "spare")
		if olderHub {
			delete(agent.Annotations, hintedDiskAnnotation)
		}
		chosen += steer("data", "spare")
		agent.Spec.InstallationDiskID = "spare"
		chosen += steer("data", "spare") + steer("a", "data", "spare")
		machine.Spec.RootDeviceHints.SerialNumber = "a"
		if chosen += steer("a", "data", "spare"); chosen != "a a spare spare a " {
			t.Errorf("the disks were %s(from an older hub: %t)", chosen, olderHub)
		}
	}
}

func TestAnnotationsSteerTheAgent(t *testing.T) {
	machine := &metal3.BareMetalHost{ObjectMeta: metav1.ObjectMeta{Name: "m", Annotations: map[string]string{
		metal3.HostnameAnnotation: "h", metal3.RoleAnnotation: "master", metal3.PoolAnnotation: "p", metal3.InstallerArgsAnnotation: "[]", metal3.IgnitionAnnotation: "{}",
		metal3.ClusterAnnotation: "n/c", metal3.NodeLabelAnnotationPrefix + "node-role.kubernetes.io/infra": "", metal3.AgentLabelAnnotationPrefix + "rack": "7",
	}}}
	agent := &v1beta1.Agent{Spec: v1beta1.AgentSpec{NodeLabels: map[string]string{"old": ""}}}
	err := Steer(machine, agent, host.Record{}, &v1beta1.InfraEnv{})
	spec := agent.Spec
	got := fmt.Sprintln(err, spec.Approved, spec.Hostname, spec.Role, spec.MachineConfigPool, spec.InstallerArgs, spec.IgnitionConfigOverrides, *spec.ClusterDeploymentName, spec.NodeLabels, agent.Labels)
	if got != "<nil> true h master p [] {} {c n} map[node-role.kubernetes.io/infra:] map[agent-install.openshift.io/bmh:m rack:7]\n" {
		t.Error(got)
	}
	if Steer(machine, agent, host.Record{}, &v1beta1.InfraEnv{Spec: v1beta1.InfraEnvSpec{ClusterRef: &v1beta1.ClusterReference{Name: "fixed"}}}) == nil {
		t.Error("a host of an InfraEnv with a cluster was bound elsewhere")
	}
	for text, fails := range map[string]bool{"c": true, "n/": true, "": false} {
		machine.Annotations[metal3.ClusterAnnotation] = text
		if err := Steer(machine, agent, host.Record{}, &v1beta1.InfraEnv{}); (err != nil) != fails || !fails && agent.Spec.ClusterDeploymentName != nil {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestHintsKeepAnOfferedDiskAndSharedMediaIsNotApproved(t *testing.T) {
	machine := &metal3.BareMetalHost{ObjectMeta: metav1.ObjectMeta{Name: "m"}, Spec: metal3.BareMetalHostSpec{RootDeviceHints: &metal3.RootDeviceHints{DeviceName: "/dev/sda"}}}
	agent := &v1beta1.Agent{}
	steer := func(record host.Record, first, second string) string {
		eligible := v1beta1.HostInstallationEligibility{Eligible: true}
		agent.Status.Inventory.Disks = []v1beta1.HostDisk{{ID: first, Path: "/dev/sda", InstallationEligibility: eligible}, {ID: second, Path: "/dev/sdb", InstallationEligibility: eligible}}
		agent.Spec.Approved = false
		return fmt.Sprintf("%v %s %t", Steer(machine, agent, record, &v1beta1.InfraEnv{}), agent.Spec.InstallationDiskID, agent.Spec.Approved)
	}
	got := []string{steer(host.Record{}, "a", "b"), steer(*phase(host.PhaseVoid), "b", "a"), steer(host.Record{HadOwnImage: true}, "b", "a")}
	if fmt.Sprint(got) != "[<nil> a true <nil> a true <nil> b false]" {
		t.Error(got)
	}
}

func TestBMCOfAnotherMachineIsNotUsed(t *testing.T) {
	f := Facts{Machine: &metal3.BareMetalHost{Spec: metal3.BareMetalHostSpec{BootMACAddress: "02:00:00:00:00:01"}}, Record: Record{Booted: "x"}, State: bmc.State{On: true}}
	other := bmc.Identity{Serials: []string{"S2"}, MACs: []string{"02:00:00:00:00:02"}}
	for serial, says := range map[string]string{"": "does not list the card", "S1": "has the serial number S2", "s2": "<nil>"} {
		f.Machine.Annotations = map[string]string{"rackwake.dev/serial": serial}
		if record, err := f.Identified(other); !strings.Contains(fmt.Sprint(err), says) || (record.Booted == "") != (err == nil) {
			t.Errorf("%q gives %+v, %v", serial, record, err)
		}
	}
}

func TestABMCMustNotContradictTheHostsAgent(t *testing.T) {
	own, other := bmc.Identity{Serials: []string{"SN-001"}}, bmc.Identity{Serials: []string{"SN-002"}}
	spelled, withCards := bmc.Identity{Serials: []string{"FRU-77"}}, bmc.Identity{MACs: []string{"02:00:00:00:00:02"}}
	for name, c := range map[string]struct {
		earlier, found bmc.Identity
		stated         string
		refused        bool
	}{
		"renumbered":                    {earlier: own, found: own},
		"a neighbour's":                 {earlier: own, found: other, refused: true},
		"vouched for":                   {earlier: own, found: other, stated: "SN-002"},
		"vouched for, with only a UUID": {earlier: own, found: bmc.Identity{UUID: "11111111-2222-4333-8444-555555555555"}, stated: "11111111-2222-4333-8444-555555555555"},
		"only a UUID":                   {earlier: own, found: bmc.Identity{UUID: "11111111-2222-4333-8444-555555555555"}, stated: "SN-001", refused: true},
		"says nothing":                  {earlier: own},
		"first, and of its own marks":   {found: spelled},
		"renumbered, of its own marks":  {earlier: spelled, found: spelled},
		"a neighbour of such a BMC":     {earlier: spelled, found: other, refused: true},
		"first, and lists other cards":  {found: withCards, refused: true},
		"corrected after a wrong first": {earlier: other, found: own},
	} {
		f := Facts{Machine: &metal3.BareMetalHost{}, Record: Record{Identity: c.earlier}, Host: &host.Record{}, HostMarks: []string{"02:00:00:00:00:01", "serial:sn-001"}}
		f.Machine.Annotations = map[string]string{"rackwake.dev/serial": c.stated}
		if _, err := f.Identified(c.found); (err != nil) != c.refused {
			t.Errorf("%s gives %v", name, err)
		}
	}
}

func TestAHostThatWasLeftRunningLeavesItsDiskOnlyAfterAReset(t *testing.T) {
	left := host.Record{AwaitsDiscovery: true, LeftRunning: true, Released: []string{"a"}}
	machine := &metal3.BareMetalHost{Spec: metal3.BareMetalHostSpec{Online: true}}
	machine.Labels = map[string]string{v1beta1.InfraEnvLabel: "lab"}
	machine.Annotations = map[string]string{metal3.RebootAnnotation: ""}
	if !StaysOnDisk(left, nil) || !StaysOnDisk(left, machine) {
		t.Error("it gets discovery unasked")
	}
	_, reset := Decide(Facts{Machine: machine, Record: Record{Version: recordVersion, Installed: "a"}, Host: &left, ImageURL: "http://a/b.iso"})
	if machine.Annotations["rackwake.dev/bmc-record"] = reset.Encode(); StaysOnDisk(left, machine) {
		t.Error("it stays on its disk after the reset")
	}
}

func TestAnnotationsLeaveTheHostOfASetItsNameAndProfile(t *testing.T) {
	machine := &metal3.BareMetalHost{ObjectMeta: metav1.ObjectMeta{Name: "m", Annotations: map[string]string{
		metal3.HostnameAnnotation: "h", v1alpha1.InstallProfileAnnotation: "", metal3.RoleAnnotation: "worker",
	}}}
	agent := &v1beta1.Agent{Spec: v1beta1.AgentSpec{Hostname: "compute-0"}, ObjectMeta: metav1.ObjectMeta{
		Labels: map[string]string{ospv1.HostnameLabel: "compute-0"}, Annotations: map[string]string{v1alpha1.InstallProfileAnnotation: "osbmset-compute"},
	}}
	err := Steer(machine, agent, host.Record{}, nil)
	if err != nil || agent.Spec.Hostname != "compute-0" || agent.Spec.Role != "worker" || len(agent.Annotations) != 1 || len(machine.Annotations) != 3 {
		t.Errorf("the Agent is %+v: %v", agent, err)
	}
}

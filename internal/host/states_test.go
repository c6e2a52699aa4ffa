package host

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/wire"
)

func silent(w *world)     { w.Contact = ContactLost }
func unreported(w *world) { w.Inventory.CPU.Count = 0 }
func nameless(w *world)   { w.Inventory.Hostname = "localhost" }
func reclaims(w *world)   { w.Reclaims = true }

func TestConditionTable(t *testing.T) {
	const (
		notReady   = "F AgentNotReady, "
		notStarted = "F InstallationNotStarted, "
		passing    = "T ValidationsPassing, "
		installing = "T AgentAlreadyInstalling, " + passing + "F InstallationInProgress, T Bound"
		unbinding  = "F Unbinding, F Unbinding, F Unbinding, F Unbinding"
	)
	for i, c := range []struct {
		state v1beta1.HostState
		reach func(*world) *world
		want  string
	}{
		{"discovering-unbound", func(w *world) *world { return w.with(unreported) }, notReady + "U ValidationsUnknown, " + notStarted + "F Unbound"},
		{"disconnected-unbound", func(w *world) *world { return w.with(silent) }, notReady + passing + notStarted + "F Unbound"},
		{"insufficient-unbound", func(w *world) *world { return w.with(nameless) }, notReady + "F ValidationsFailing, " + notStarted + "F Unbound"},
		{"known-unbound", func(w *world) *world { return w }, "F AgentIsNotApproved, " + passing + notStarted + "F Unbound"},
		{"known-unbound", (*world).approve, "T AgentIsReady, " + passing + notStarted + "F Unbound"},
		{"discovering", func(w *world) *world { return w.bind().with(unreported) }, notReady + "U ValidationsUnknown, " + notStarted + "T Bound"},
		{"disconnected", func(w *world) *world { return w.bind().with(silent) }, notReady + passing + notStarted + "T Bound"},
		{"insufficient", func(w *world) *world { return w.bind().with(nameless) }, notReady + "F ValidationsFailing, " + notStarted + "T Bound"},
		{"known", (*world).bind, "F AgentIsNotApproved, " + passing + notStarted + "T Bound"},
		{"installing", func(w *world) *world { return w.bind().approve() }, installing},
		{"installing-in-progress", func(w *world) *world { return w.written().with(silent) }, installing},
		{"installing-pending-user-action", func(w *world) *world { return w.written().wait(41 * time.Minute) }, installing},
		{"installing-pending-user-action", func(w *world) *world { return w.written().join().reboot() }, installing},
		{"added-to-existing-cluster", func(w *world) *world { return w.written().join() }, "T AgentInstallationStopped, " + passing + "T InstallationCompleted, T Bound"},
		{"added-to-existing-cluster", func(w *world) *world { return w.written().wait(5 * time.Hour).join() }, "T AgentInstallationStopped, " + passing + "T InstallationCompleted, T Bound"},
		{"error", func(w *world) *world { return w.bind().approve().claim().report(wire.StageFailed) }, "T AgentInstallationStopped, " + passing + "F InstallationFailed, T Bound"},
		{"error", func(w *world) *world { return w.bind().approve().claim().with(silent) }, "T AgentInstallationStopped, " + passing + "F InstallationFailed, T Bound"},
		{"error", func(w *world) *world {
			return w.bind().approve().claim().report(wire.StageWriting).wait(31 * time.Minute)
		}, "T AgentInstallationStopped, " + passing + "F InstallationFailed, T Bound"},
		{"unbinding-pending-user-action", func(w *world) *world { return w.written().join().unbind() }, unbinding + "PendingUserAction"},
		{"reclaiming", func(w *world) *world { return w.written().join().with(reclaims).unbind() }, unbinding},
		{"reclaiming-rebooting", func(w *world) *world {
			return w.written().join().with(reclaims).unbind().with(func(w *world) { w.Record = w.Record.Reclaiming(true, "") })
		}, unbinding},
		{"unbinding-pending-user-action", func(w *world) *world { return w.written().join().with(reclaims).unbind().wait(61 * time.Minute) }, unbinding + "PendingUserAction"},
		{"known-unbound", func(w *world) *world { return w.written().join().with(reclaims).unbind().reboot() }, "T AgentIsReady, " + passing + notStarted + "F Unbound"},
	} {
		t.Run(fmt.Sprint(i, c.state), func(t *testing.T) {
			w := c.reach(newWorld(t)).is(c.state)
			var cells []string
			for _, kind := range []string{"RequirementsMet", "Validated", "Installed", "Bound"} {
				cells = append(cells, string(w.condition(kind).Status[0])+" "+w.condition(kind).Reason)
			}
			if got := strings.Join(cells, ", "); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
			if connected := w.condition("Connected").Status == "True"; connected == strings.HasPrefix(string(c.state), "disconnected") {
				t.Errorf("Connected is %v", connected)
			}
			status, record := *w.Agent.Status.DeepCopy(), w.Record
			if w.wait(time.Second); !reflect.DeepEqual(status, w.Agent.Status) || !reflect.DeepEqual(record, w.Record) {
				t.Errorf("a second pass changed\n%+v\nto\n%+v", status, w.Agent.Status)
			}
			w.Agent.Status = v1beta1.AgentStatus{}
			w.decide().is(c.state)
		})
	}
}

func TestTimeoutNeverMakesANewOffer(t *testing.T) {
	w := newWorld(t).bind().approve().claim()
	attempt := w.Record.Attempt.ID
	if w.recheck != time.Hour {
		t.Errorf("the next look is in %s", w.recheck)
	}
	if w.wait(48 * time.Hour).is("error"); w.Record.Attempt.ID != attempt {
		t.Fatal("a timeout replaced the attempt")
	}
	w.report(wire.StageRebooting).is("installing-in-progress")
}

func TestBadSpecIsNamedAndBlocksTheWrite(t *testing.T) {
	for says, change := range map[string]func(*v1beta1.AgentSpec){
		"spec.hostname":                    func(s *v1beta1.AgentSpec) { s.Hostname = "Under_score" },
		"not the host's own":               func(s *v1beta1.AgentSpec) { s.Hostname = "localhost4.localdomain4" },
		"spec.role":                        func(s *v1beta1.AgentSpec) { s.Role = "bootstrap" },
		"adds only workers":                func(s *v1beta1.AgentSpec) { s.Role = "master" },
		"/dev/sdz":                         func(s *v1beta1.AgentSpec) { s.InstallationDiskID = "/dev/sdz" },
		"clear one":                        func(s *v1beta1.AgentSpec) { s.InstallationDiskID, s.InstallationDiskPath = "/dev/sda", "/dev/sda" },
		"spec.nodeLabels":                  func(s *v1beta1.AgentSpec) { s.NodeLabels = map[string]string{"a b": "c"} },
		"not a JSON array":                 func(s *v1beta1.AgentSpec) { s.InstallerArgs = "--copy-network" },
		"--append-karg=x":                  func(s *v1beta1.AgentSpec) { s.InstallerArgs = `["--append-karg=x"]` },
		"holds a space":                    func(s *v1beta1.AgentSpec) { s.InstallerArgs = `["--append-karg", "a b"]` },
		"spec.ignitionConfigOverrides":     func(s *v1beta1.AgentSpec) { s.IgnitionConfigOverrides = `{"ignition":{"version":"2.2.0"}}` },
		"spec.machineConfigPool":           func(s *v1beta1.AgentSpec) { s.MachineConfigPool = "../master" },
		"spec.ignitionEndpointHTTPHeaders": func(s *v1beta1.AgentSpec) { s.IgnitionEndpointHTTPHeaders = map[string]string{"X": "a\r\nY: b"} },
	} {
		w := newWorld(t).bind().with(func(w *world) { change(&w.Agent.Spec) }).approve()
		if c := w.condition("SpecSynced"); c.Reason != "InputError" || !strings.Contains(c.Message, says) || w.desired().Install != nil {
			t.Errorf("%s: SpecSynced is %+v, and the offer %+v", says, c, w.desired().Install)
		}
	}
}

func TestLateEditIsNamedAndTheNodeKeepsItsName(t *testing.T) {
	for field, change := range map[string]func(*v1beta1.AgentSpec){
		"spec.hostname":                func(s *v1beta1.AgentSpec) { s.Hostname = "other" },
		"spec.installation_disk_id":    func(s *v1beta1.AgentSpec) { s.InstallationDiskID = "/dev/sdb" },
		"spec.nodeLabels":              func(s *v1beta1.AgentSpec) { s.NodeLabels = map[string]string{"a": "b"} },
		"spec.machineConfigPool":       func(s *v1beta1.AgentSpec) { s.MachineConfigPool = "gpu" },
		"spec.installerArgs":           func(s *v1beta1.AgentSpec) { s.InstallerArgs = `["-n"]` },
		"spec.ignitionConfigOverrides": func(s *v1beta1.AgentSpec) { s.IgnitionConfigOverrides = `{"ignition":{"version":"3.2.0"}}` },
	} {
		w := newWorld(t).written().join().with(func(w *world) { change(&w.Agent.Spec) })
		if c := w.condition("SpecSynced"); c.Status != "False" || !strings.Contains(c.Message, field+" changed after the install began") {
			t.Errorf("%s: %+v", field, c)
		}
		if owed := w.Record.Farewell(); owed[len(owed)-1] != (Cleanup{Cluster: testCluster, Node: "node-1"}) {
			t.Errorf("%s: a deletion would remove %+v", field, owed)
		}
	}
}

func TestEditBetweenOfferAndClaimRefusesTheClaim(t *testing.T) {
	for name, change := range map[string]func(*v1beta1.AgentSpec){
		"approval": func(s *v1beta1.AgentSpec) { s.Approved = false },
		"name":     func(s *v1beta1.AgentSpec) { s.Hostname = "other" },
		"disk":     func(s *v1beta1.AgentSpec) { s.InstallationDiskID = "/dev/sdb" },
		"cluster":  func(s *v1beta1.AgentSpec) { s.ClusterDeploymentName = nil },
	} {
		w := newWorld(t).bind().approve()
		offer := w.desired().Install
		change(&w.Agent.Spec)
		if record, err := w.Record.Claim(w.Agent, &w.Inventory, wire.Claim{Attempt: offer.Attempt, BootID: "boot-0", Disk: offer.Disk}, w.Now); err == nil || record.Committed() {
			t.Errorf("%s: the claim was granted", name)
		}
	}
}

func TestClearedFieldsFallBackToTheirDefaults(t *testing.T) {
	w := newWorld(t).bind().with(func(w *world) { w.Agent.Spec.Hostname, w.Agent.Spec.Role = "named", "arbiter" })
	w.Inventory.Hostname, w.Agent.Spec.Hostname, w.Agent.Spec.Role = "Worker-1.Example.com.", "", ""
	if plan := w.approve().Record.Attempt.Plan; plan.NodeName != "worker-1.example.com" || w.Agent.Status.Role != "worker" {
		t.Errorf("the plan is %+v", plan)
	}
}

func TestFixedClusterCannotBeLeft(t *testing.T) {
	w := newWorld(t).with(func(w *world) { w.FixedCluster = testCluster }).written().join().unbind().is("added-to-existing-cluster")
	if c := w.condition("SpecSynced"); c.Reason != "InputError" || len(w.Record.Released) > 0 {
		t.Errorf("SpecSynced is %+v, and %v are released", c, w.Record.Released)
	}
}

func TestEraseNeedsTheConfirmationOfThatVeryProposal(t *testing.T) {
	w := newWorld(t).with(func(w *world) { w.Agent.Annotations[v1alpha1.EraseDisksAnnotation] = "/dev/sdb" })
	first := w.Record.Erasure.ID
	if c := w.condition("DisksErased"); w.desired().Erase != nil || !strings.Contains(c.Message, "serial large") || !strings.HasSuffix(c.Message, "="+first) {
		t.Fatalf("before the confirmation: %+v", c)
	}
	w.Agent.Annotations[v1alpha1.ConfirmEraseAnnotation] = first
	w.Inventory.Disks[0].Name, w.Inventory.Disks[0].Path, w.Inventory.Disks[1].Name, w.Inventory.Disks[1].Path = "sdb", "/dev/sdb", "sda", "/dev/sda"
	if w.reboot().desired().Erase != nil {
		t.Fatal("a confirmation outlived its boot, in which sdb was another disk")
	}
	w.Agent.Annotations[v1alpha1.ConfirmEraseAnnotation] = w.Record.Erasure.ID
	claim := wire.EraseClaim{ID: w.desired().Erase.ID, BootID: w.Record.Boot.ID}
	bound := w.Agent.DeepCopy()
	bound.Spec.ClusterDeploymentName = &v1beta1.ClusterReference{Name: "edge"}
	if _, err := w.Record.ClaimErasure(bound, claim, w.Now); err == nil {
		t.Fatal("a host that is being bound may erase")
	}
	var err error
	w.Record, err = w.Record.ClaimErasure(w.Agent, claim, w.Now)
	w.must(err)
	if c := w.with(silent).is("disconnected-unbound").condition("DisksErased"); !strings.Contains(c.Message, "lost contact") {
		t.Errorf("in silence: %+v", c)
	}
	if w.Contact = ContactRecent; w.bind().approve().desired().Install != nil {
		t.Fatal("an install is offered during an erasure")
	}
	if c := w.unbind().reboot().condition("DisksErased"); c.Reason != "EraseFailed" || w.desired().Erase != nil {
		t.Errorf("after a restart: %+v", c)
	}
}

func TestAnErasureWhoseClaimWasForgottenShowsAsDone(t *testing.T) {
	w := newWorld(t).with(func(w *world) { w.Agent.Annotations[v1alpha1.EraseDisksAnnotation] = "/dev/sdb" })
	proposal := w.Record.Erasure
	w.Agent.Annotations[v1alpha1.ConfirmEraseAnnotation] = proposal.ID
	var err error
	w.Record, err = w.Record.EndErasure(wire.EraseResult{ID: proposal.ID, Erased: []string{proposal.Disks[0].ID}}, w.Now)
	w.must(err)
	if c := w.decide().condition("DisksErased"); c.Reason != "Erased" || w.desired().Erase != nil {
		t.Errorf("the condition is %+v", c)
	}
}

func TestRecordFromANewerHubIsHeld(t *testing.T) {
	for text, says := range map[string]string{
		`{"version":2,"attempt":7}`:                  "upgrade the hub",
		`{"version":1,"attempt":{"phase":"future"}}`: "cannot be read",
		`{"version":1`:                               "cannot be read",
		`{}`:                                         "cannot be read",
	} {
		if _, err := DecodeRecord(text); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s gives %v", text, err)
		}
	}
}

func TestAnOverdueOfferIsMadeAnewOnRequest(t *testing.T) {
	w := newWorld(t).bind().approve()
	first := w.Record.Attempt.ID
	w.Agent.Annotations[v1alpha1.ReleaseAttemptAnnotation] = first
	if w.wait(time.Minute); w.Record.Attempt.ID != first {
		t.Error("an offer that is in time was replaced")
	}
	if w.wait(30 * time.Minute).is("installing"); w.Record.Attempt.ID == first {
		t.Error("the overdue offer stands")
	}
}

func TestAJoinWhoseObstacleKeepsChangingBecomesOverdue(t *testing.T) {
	w := newWorld(t).written()
	for _, request := range []string{"a", "b", "c"} {
		w.Record = w.wait(15*time.Minute).Record.Observed(Joining{Obstacle: "the certificate request " + request + " waits"}, w.Now)
	}
	if w.decide().is("installing-pending-user-action"); !strings.HasSuffix(w.Agent.Status.DebugInfo.StateInfo, "has not joined: the certificate request c waits") {
		t.Errorf("the state is %+v", w.Agent.Status.DebugInfo)
	}
	w.Record = w.Record.Observed(Joining{}, w.Now)
	w.decide().is("installing-pending-user-action")
}

package host

import (
	"fmt"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/wire"
)

const (
	testID      = "11111111-2222-4333-8444-555555555555"
	testCluster = "site/edge"
)

func testDisk(name, serial string, size int64) wire.Disk {
	return wire.Disk{ID: "/dev/disk/by-id/" + serial, ByID: "/dev/disk/by-id/" + serial, Name: name, Path: "/dev/" + name, Serial: serial, SizeBytes: size, DriveType: wire.DriveSSD, SectorSize: 512}
}

func testInventory() wire.Inventory {
	return wire.Inventory{
		Hostname: "node-1", CPU: wire.CPU{Count: 8, Architecture: "x86_64"}, Memory: wire.Memory{PhysicalBytes: 32 << 30},
		Interfaces: []wire.Interface{{Name: "eth0", MACAddress: "3c:ec:ef:00:00:01", IPv4Addresses: []string{"10.0.0.5/24"}, HasCarrier: true}},
		Disks:      []wire.Disk{testDisk("sda", "small", 200e9), testDisk("sdb", "large", 900e9)},
		Routes:     []wire.Route{{Destination: "0.0.0.0/0", Gateway: "10.0.0.1", Interface: "eth0"}},
	}
}

// world is one host and the facts about it.
type world struct {
	Facts
	t       *testing.T
	serial  int
	recheck time.Duration
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, Facts: Facts{
		Now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), Inventory: testInventory(), Contact: ContactRecent,
		Agent:  &v1beta1.Agent{ObjectMeta: metav1.ObjectMeta{Namespace: "site", Name: testID, Annotations: map[string]string{}}},
		Record: Record{Version: RecordVersion, HostID: testID, InfraEnv: "lab", Boot: Boot{ID: "boot-0", Protocol: wire.Protocol}},
		Target: Target{Profile: &Profile{Name: "site/os", Spec: v1alpha1.InstallProfileSpec{
			Image: v1alpha1.Download{URL: "http://192.0.2.1/os", SHA256: "ab"}, FirstBoot: v1alpha1.FirstBootCloudInit, Join: v1alpha1.JoinKubeadm,
		}}},
	}}
	return w.decide()
}

// decide runs one pass, and stores its outcome through the real encoding.
func (w *world) decide() *world {
	w.t.Helper()
	w.serial++
	w.FreshAttemptID = fmt.Sprintf("%012x%020x", w.serial, 0)
	outcome := Decide(w.Facts)
	text, err := outcome.Record.Encode()
	w.must(err)
	w.Record, err = DecodeRecord(text)
	w.must(err)
	w.Agent.Status, w.recheck = outcome.Status, outcome.Recheck
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) bind() *world {
	w.Agent.Spec.ClusterDeploymentName = &v1beta1.ClusterReference{Name: "edge"}
	return w.decide()
}

func (w *world) unbind() *world {
	w.Agent.Spec.ClusterDeploymentName = nil
	return w.decide()
}

func (w *world) approve() *world {
	w.Agent.Spec.Approved = true
	return w.decide()
}

func (w *world) claim() *world {
	w.t.Helper()
	var err error
	attempt := w.Record.Attempt
	w.Record, err = w.Record.Claim(w.Agent, &w.Inventory, wire.Claim{Attempt: attempt.ID, BootID: w.Record.Boot.ID, Disk: attempt.Disk}, w.Now)
	w.must(err)
	return w.decide()
}

func (w *world) report(stage wire.Stage) *world {
	w.t.Helper()
	var err error
	w.Record, err = w.Record.Report(wire.Progress{Attempt: w.Record.Attempt.ID, Stage: stage, Info: "some news"}, w.Now)
	w.must(err)
	return w.decide()
}

func (w *world) written() *world { return w.bind().approve().claim().report(wire.StageRebooting) }

func (w *world) join() *world {
	w.Record = w.Record.Observed(Joining{NodeExists: true, NodeReady: true, Approved: []CSR{{Name: "a", Kind: "client"}, {Name: "b", Kind: "serving"}}}, w.Now)
	w.Contact = ContactLost
	return w.decide()
}

func (w *world) reboot() *world {
	w.serial++
	w.Record, w.Contact = w.Record.Rebooted(Boot{ID: fmt.Sprint("boot-", w.serial), Protocol: wire.Protocol}, &w.Inventory, w.Now), ContactRecent
	return w.decide()
}

func (w *world) wait(d time.Duration) *world {
	w.Now = w.Now.Add(d)
	return w.decide()
}

func (w *world) with(change func(*world)) *world {
	change(w)
	return w.decide()
}

func (w *world) condition(kind string) v1beta1.Condition {
	if c := v1beta1.FindCondition(w.Agent.Status.Conditions, kind); c != nil {
		return *c
	}
	return v1beta1.Condition{}
}

func (w *world) result(id string) v1beta1.ValidationResult {
	for _, results := range w.Agent.Status.ValidationsInfo {
		if i := slices.IndexFunc(results, func(r v1beta1.ValidationResult) bool { return r.ID == id }); i >= 0 {
			return results[i]
		}
	}
	return v1beta1.ValidationResult{}
}

func (w *world) desired() wire.Desired {
	w.t.Helper()
	desired, err := Desired(w.Agent, w.Record)
	w.must(err)
	return desired
}

func (w *world) is(state v1beta1.HostState) *world {
	w.t.Helper()
	if info := w.Agent.Status.DebugInfo; info.State != state {
		w.t.Fatalf("the host is %s (%s), not %s", info.State, info.StateInfo, state)
	}
	return w
}

package hub_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	hiveext "github.com/rackwake/rackwake/api/hiveextensions/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/agent/sim"
	"github.com/rackwake/rackwake/internal/bmc/bmctest"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

func TestAPlanShowsTheDiskThatTheHintsChooseUnderTheProfile(t *testing.T) {
	s := newSite(t)
	s.edit(s.hintSecondDisk(0, ""), "spec: {rootDeviceHints: {deviceName: null, rotational: false}}")
	m := s.boot(s.infraEnv("lab", ""), 0)
	small, large := m.inventory.Disks[0], m.inventory.Disks[1]
	m.await(func(a *v1beta1.Agent) bool {
		return a.Spec.InstallationDiskID == small.ID && a.Status.InstallationDiskID == small.ID
	})
	s.profile("huge", "None", "requirements: {disk: 9T}")
	s.prints(1, "install --yes --profile huge "+m.name, "fits both its profile and the spec.rootDeviceHints")
	s.profile("large", "None", "requirements: {disk: 1T}")
	if out := s.prints(0, "install --yes --profile large "+m.name, large.Serial); strings.Contains(out, small.Serial) {
		t.Error(out)
	}
	m.isInstalledOn("sdb")
}

func TestBindingAgainUndoesAnUnbindingThatIsHeld(t *testing.T) {
	t.Parallel()
	s := siteOn(t, ownHub(t, rig.Options{PlainHTTP: true}))
	v := s.server(0, bmctest.Quirks{})
	s.profile("os", "None", "")
	s.profile("other", "None", "")
	s.importSite([]*server{v}, "--profile", "os")
	m := v.run()
	m.firstBoot()
	receipts := m.receipts()
	s.prints(1, "bind --profile os "+v.name, "is installed")
	s.prints(0, "pause")
	s.prints(0, "unbind --yes "+v.name)
	m.says(v1beta1.ConditionSpecSynced, "still bound")
	s.prints(1, "bind --profile other "+v.name, "is installed")
	var machineWritten atomic.Bool
	losesTheRace := rig.Interposer{Write: func(r *http.Request) rig.Fault {
		if strings.Contains(r.URL.Path, "/baremetalhosts/") {
			machineWritten.Store(true)
		} else if machineWritten.Load() {
			return rig.FailBefore
		}
		return rig.NoFault
	}}
	s.prints(1, "bind --profile os --kubeconfig "+s.through(&losesTheRace)+" "+v.name)
	if profile, set := v.says().Annotations[v1alpha1.InstallProfileAnnotation]; profile != "" || !set {
		t.Fatalf("the BareMetalHost names the profile %q, although its Agent was not written", profile)
	}
	s.prints(0, "bind --profile os "+v.name, "withdraws its unbinding")
	m.says(v1beta1.ConditionSpecSynced, "True")

	s.prints(0, "power off --yes "+v.name, "The hub is paused", "waits until then")
	s.prints(0, "resume")
	eventually(t, "the machine is off", func() bool { return !v.Seen().On })
	if v.hasBooted("Cd"); !m.record().Committed() || !slices.Equal(m.receipts(), receipts) || v.says().Annotations[v1alpha1.InstallProfileAnnotation] != "os" {
		t.Errorf("the host has the record %+v", m.record())
	}
}

func TestAFailedInstallWhoseNextTryIsHeldHasNotFailed(t *testing.T) {
	t.Parallel()
	s := siteOn(t, ownHub(t, rig.Options{}))
	s.add(rig.ProfileManifest("bad", agenttest.Serve(t, []byte("x")).URL, strings.Repeat("0", 64), "CloudInit", "None", ""))
	s.profile("os", "None", "")
	m := s.boot(s.infraEnv("lab", ""), 0)
	m.install("bad")
	m.reaches(v1beta1.StateError)
	s.prints(1, "wait --timeout 0 "+m.name, "Its install failed")
	s.prints(0, "pause")
	m.install("os")
	m.waits("The next try is ready")
	s.prints(3, "wait --timeout 0 "+m.name, "The hub is paused")
	s.prints(0, "resume")
	m.isInstalledOn("sda")
}

func TestPowerLeavesNoRequestThatTheHubIgnores(t *testing.T) {
	s := newSite(t)
	v := s.server(0, bmctest.Quirks{})
	s.importSite([]*server{v})
	v.says(metal3.ReasonMediaMounted)
	const hold = metal3.RebootAnnotation + "/fence"
	for _, annotation := range []string{metal3.DetachedAnnotation, hold} {
		s.edit(v.says(), "metadata: {annotations: {%s: ''}}", annotation)
		s.prints(1, "power cycle --yes "+v.name, "cannot power cycle", "remove that")
		if _, asked := v.says().Annotations[metal3.RebootAnnotation]; asked {
			t.Errorf("under %s a reset was left behind", annotation)
		}
		s.edit(v.says(), "metadata: {annotations: {%s: null}}", metal3.DetachedAnnotation)
	}
	v.says(hold + " keeps it off")
	s.prints(0, "why "+v.name, "An annotation keeps it off", hold+"-")
	s.edit(v.says(), "{metadata: {annotations: {%s: ''}}, spec: {disablePowerOff: true}}", metal3.RebootAnnotation)
	neighbour := s.server(1, bmctest.Quirks{})
	s.importSite([]*server{v, neighbour})
	neighbour.hasBooted("Cd")
	s.prints(1, "power off --yes "+v.name+" "+neighbour.name, "disablePowerOff")
	eventually(t, "the neighbour is off", func() bool { return !neighbour.Seen().On })
	s.edit(v.says(), "spec: {disablePowerOff: false}")
	for _, action := range []string{"off", "on"} {
		s.edit(v.says(), "metadata: {annotations: {%s: ''}}", metal3.RebootAnnotation)
		if action == "on" {
			v.Hang() // Or the hub would take the reset itself.
			s.edit(v.says(), "metadata: {annotations: {%s: null}}", hold)
		}
		s.prints(0, "power "+action+" --yes "+v.name)
		if _, asked := v.says().Annotations[metal3.RebootAnnotation]; asked {
			t.Errorf("a reset outlasts the order to power %s", action)
		}
	}
}

func TestAHostWhoseBindingWaitsIsNotErased(t *testing.T) {
	s := newSite(t)
	m := s.boot(s.infraEnv("lab", ""), 0)
	m.bind()
	m.says(v1beta1.ConditionSpecSynced, "/edge does not exist")
	s.prints(1, "erase --disk sdb --yes "+m.name, "unbind it first")
	if m.record().Erasure != nil {
		t.Errorf("it has the erasure %+v", m.record().Erasure)
	}
}

func TestADiskMayBeNamedOnceTheHintedOneHasFailed(t *testing.T) {
	s := newSite(t)
	s.profile("os", "None", "")
	s.hintSecondDisk(0, "")
	inventory := sim.Inventory(s.namespace, 0)
	p := s.speaker(s.bootConfig(s.infraEnv("lab", "").Status.BootArtifacts.DiscoveryIgnitionURL), inventory)
	m := must.Get(p.register())(t)
	m.await(func(a *v1beta1.Agent) bool { return a.Status.InstallationDiskID == inventory.Disks[1].ID })
	m.install("os")
	p.offer()
	install := "install " + m.name + " --profile os --yes --disk sda"
	s.prints(1, install, "chooses the disk")
	inventory.Disks[1].DriveType = wire.DriveUnknown
	must.Succeed(t, p.PutInventory(t.Context(), p.host, inventory))
	m.says(v1beta1.ConditionSpecSynced, "it cannot be read")
	s.prints(0, install, "ERASES", "/dev/sda")
	if offered := p.offer().Disk.ID; offered != inventory.Disks[0].ID {
		t.Errorf("the offer is for %s", offered)
	}
}

func TestAUserWhoSeesOnlyAgentsIsWarnedOfTheirBareMetalHosts(t *testing.T) {
	t.Parallel()
	c := ownCluster(t)
	s := siteOn(t, ownHub(t, rig.Options{Kubeconfig: c.KubeconfigPath()}))
	s.profile("os", "None", "")
	s.hintSecondDisk(0, "")
	env := s.infraEnv("lab", "")
	hinted, plain := s.boot(env, 0), s.boot(env, 1)
	hinted.await(func(a *v1beta1.Agent) bool { return a.Status.InstallationDiskID == hinted.inventory.Disks[1].ID })
	plain.reaches(v1beta1.StateKnownUnbound)
	install := "install --dry-run --profile os --kubeconfig " + s.tenant(c, map[string]string{s.namespace: "agents"}) + " "
	s.prints(0, install+hinted.name, "You may not read the BareMetalHost")
	s.prints(1, install+hinted.name+" --disk sda", "host-0 chooses the disk")
	if out := s.prints(0, install+plain.name+" --disk sda"); strings.Contains(out, "BareMetalHost") {
		t.Error(out)
	}
}

func TestAnInstallOfSeveralHostsCanBeRunAgain(t *testing.T) {
	s := newSite(t)
	s.profile("os", "None", "")
	s.profile("other", "None", "")
	env := s.infraEnv("lab", "")
	done, rest := s.boot(env, 0), s.boot(env, 1)
	done.install("os")
	done.reachesStage(wire.StageRebooting)
	rest.reaches(v1beta1.StateKnownUnbound)
	both := "install --yes " + done.name + " " + rest.name
	s.prints(1, both+" --profile other", "is installed, or is being")
	done.edit("metadata: {annotations: {rackwake.dev/install-profile: other}}")
	s.prints(1, both+" --profile other", "is installed, or is being")
	done.edit("metadata: {annotations: {rackwake.dev/install-profile: os}}")
	s.prints(1, both+" --profile os --disk sdb", "is installed, or is being")
	s.prints(0, both+" --profile os --disk=", "--disk is empty", "Leave alone 1 host", "Done")
	rest.reachesStage(wire.StageRebooting)
	s.prints(1, both+" --profile os", "is installed, or is being")
}

func TestACommandThatMayNotFinishChangesNothing(t *testing.T) {
	t.Parallel()
	c := ownCluster(t)
	s := siteOn(t, ownHub(t, rig.Options{Kubeconfig: c.KubeconfigPath()}))
	s.profile("os", "None", "")
	s.edit(s.hintSecondDisk(0, "rackwake.dev/install-profile: ''"), "spec: {rootDeviceHints: null}")
	m := s.boot(s.infraEnv("lab", ""), 0)
	before := m.await(func(a *v1beta1.Agent) bool { return a.Spec.Approved })
	as := " --yes --kubeconfig " + s.tenant(c, map[string]string{s.namespace: "agents,baremetalhosts"})
	rig.Kubectl(t, c.KubeconfigPath(), "", "-n", s.namespace, "create", "role", "agents", "--verb=patch,delete", "--resource=agents")
	rig.Kubectl(t, c.KubeconfigPath(), "", "-n", s.namespace, "create", "rolebinding", "agents", "--role=agents", "--user=tenant")
	for _, command := range []string{"install --profile os --disk sdb ", "forget --keep-node ", "forget "} {
		s.prints(1, command+m.name+as, "forbidden")
		agent := m.agent()
		if _, skips := agent.Annotations[v1beta1.SkipSpokeCleanupAnnotation]; skips || agent.Generation != before.Generation || agent.UID != before.UID {
			t.Fatalf("%s left %+v and %+v", command, agent.ObjectMeta, agent.Spec)
		}
	}
}

func TestAClusterThatCannotBeAskedBlocksAJoin(t *testing.T) {
	s, c := newSite(t), realCluster(t)
	s.importCluster(c)
	n := s.written(c, s.infraEnv("lab", ""), 0)
	s.loseAccess()
	n.waits("has no kubeconfig")
	s.prints(0, "why "+n.name, "cannot follow it into its cluster", "rackwake doctor")
	s.prints(0, "hosts -o json "+n.name, `"stuck": true`)
}

func TestReplaceShowsTheDiskForTheRoleThatIsCopied(t *testing.T) {
	s, c := newSite(t), realCluster(t)
	s.importCluster(c)
	s.edit(await(s, "edge", func(*hiveext.AgentClusterInstall) bool { return true }), "spec: {ignitionEndpoint: {url: 'http://127.0.0.1:1'}}")
	s.edit(await(s, "edge", func(*v1alpha1.InstallProfile) bool { return true }), "spec: {join: OpenShift, firstBoot: Ignition}")
	env := s.infraEnv("lab", "")
	old, spare := s.boot(env, 0), s.boot(env, 1, func(i *wire.Inventory) { i.Disks[0].SizeBytes = 60e9 })
	spare.reaches(v1beta1.StateKnownUnbound)
	old.edit("spec: {role: arbiter}")
	old.bind()
	eventually(t, "the old host is bound", func() bool { return old.record().Binding.Bound() })
	old.powerOff()
	out := s.prints(0, fmt.Sprint("replace --yes --assume-off ", old.name, " ", spare.name))
	pinned := spare.inventory.Disks[0]
	if must.Contain(t, out, pinned.Serial); spare.agent().Spec.InstallationDiskID != pinned.ID {
		t.Errorf("the spare has the disk %s", spare.agent().Spec.InstallationDiskID)
	}
}

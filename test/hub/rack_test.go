package hub_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/agent/sim"
	"github.com/rackwake/rackwake/internal/bmc/bmctest"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/keyring"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/rack"
	"github.com/rackwake/rackwake/internal/token"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

type bareMetalHost = metal3.BareMetalHost

// rackwake runs a command in the site's namespace, and returns all that it printed.
func (s *site) rackwake(args ...string) (string, error) {
	out, err := s.Command(s.t.Context(), append(args, "-n", s.namespace)...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%w: %s", err, out)
	}
	return string(out), err
}

// server is a BMC whose machine the test starts by hand.
type server struct {
	*bmctest.BMC
	site   *site
	name   string
	number int
}

func (s *site) server(number int, quirks bmctest.Quirks) *server {
	inventory := sim.Inventory(s.namespace, number)
	hardware := bmctest.Hardware{Serial: inventory.SystemVendor.SerialNumber, UUID: inventory.SystemVendor.UUID, MACs: host.MACs(&inventory)}
	return &server{BMC: bmctest.Start(s.t, hardware, quirks), site: s, name: fmt.Sprintf("%s-n%03d", s.namespace, number), number: number}
}

func (s *site) sheet(password string, servers ...*server) string {
	text := "Name;BMC;User;Password\r\n"
	for _, each := range servers {
		text += fmt.Sprintf("%s;%s;%s;%s\r\n", each.name, each.URL, bmctest.Username, password)
	}
	path := filepath.Join(s.t.TempDir(), "hosts.csv")
	must.Succeed(s.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (s *site) importSite(servers []*server, args ...string) {
	s.t.Helper()
	must.Get(s.rackwake(append([]string{"site", "import", s.sheet(bmctest.Password, servers...), "--insecure-bmc", "--apply"}, args...)...))(s.t)
}

func (v *server) says(texts ...string) *bareMetalHost {
	v.site.t.Helper()
	return await(v.site, v.name, func(m *bareMetalHost) bool { return holdsAll(fmt.Sprint(m.Status), texts) })
}

func (v *server) hasBooted(devices ...string) {
	v.site.t.Helper()
	eventually(v.site.t, fmt.Sprint(v.name, " has booted ", devices), func() bool { return len(v.Seen().Boots) >= len(devices) })
	if boots := v.Seen().Boots; !slices.Equal(boots, devices) {
		v.site.t.Fatalf("%s booted %v, not %v", v.name, boots, devices)
	}
}

// run plays the machine's part with the image that is in its drive.
func (v *server) run() *machine {
	v.site.t.Helper()
	v.says(metal3.ReasonMediaMounted)
	env := bootable(v.Seen().Image)
	v.site.fetch(v.Seen().Image)
	v.says(metal3.ReasonImageFetched)
	return v.site.boot(env, v.number)
}

func TestSpreadsheetBootsInstallsAndNeverRebootsAnInstalledHost(t *testing.T) {
	t.Parallel()
	s := siteOn(t, ownHub(t, rig.Options{Args: []string{"--power-on-interval", "0"}}))
	v := s.server(0, bmctest.Quirks{MediaUnderManager: true, StaleETags: 1})
	s.profile("os", "None", "")
	s.importSite([]*server{v}, "--profile", "os")
	m := v.run()
	m.firstBoot()
	v.says("provisioned", m.name)
	eventually(t, "the image is ejected", func() bool { return !v.Seen().Inserted })
	if agent := m.agent(); agent.Spec.Hostname != v.name || agent.Labels[v1beta1.BareMetalHostLabel] != v.name {
		t.Errorf("the Agent has %+v", agent.Spec)
	}

	image := s.hostImageSays(v.name, "Ready=True")
	s.edit(s.imageOtherThan("site", ""), "spec: {sshAuthorizedKey: %s}", sshKey)
	await(s, v.name, func(i *hostImage) bool { return i.Status.ImageURL != image.Status.ImageURL })
	s.restore(s.backUp(), 3)
	m.reaches(v1beta1.StateInstalled)
	v.says("provisioned", m.name)
	s.hostImageSays(v.name, "Ready=True")
	time.Sleep(time.Second)
	v.hasBooted("Cd")

	renamed := &server{BMC: v.BMC, site: s, name: "renamed"}
	s.importSite([]*server{renamed})
	renamed.says(inUse)
	v.hasBooted("Cd")
	duplicate := renamed.says()
	s.remove(duplicate)
	s.awaitGone(duplicate)

	must.Get(s.rackwake("power", "cycle", v.name, "--yes"))(t)
	v.hasBooted("Cd", "None")
	must.Get(s.rackwake("unbind", v.name, "--yes"))(t)
	v.hasBooted("Cd", "None", "Cd")
	m.config = s.bootConfig(ignitionURL(v.Seen().Image))
	m.powerOn()
	m.reaches(v1beta1.StateKnownUnbound)
	s.importSite([]*server{v}, "--profile", "os")
	must.Get(s.rackwake("power", "off", m.inventory.SystemVendor.SerialNumber))(t)
	eventually(t, "the machine is off", func() bool { return !v.Seen().On })
	if m.record().Binding.Bound() {
		t.Error("a second import bound the host again")
	}
}

func TestANewKeyDoesNotRetryAWrongPassword(t *testing.T) {
	t.Parallel()
	s := siteOn(t, ownHub(t, rig.Options{}))
	v := s.server(0, bmctest.Quirks{})
	must.Get(s.rackwake("site", "import", s.sheet("hunter2", v), "--insecure-bmc", "--apply"))(t)
	refused := v.says("is not asked again")
	// With no image, nothing but the key itself wakes it.
	s.edit(refused, "metadata: {labels: {%s: null}}", v1beta1.InfraEnvLabel)
	s.Process.Kill() // Only the record is to remember it.
	must.Succeed(t, s.Resume(t.Context()))
	// The first pass must be over, or it would do the work of the key's wake-up.
	s.edit(refused, "spec: {online: false}")
	await(s, v.name, func(m *bareMetalHost) bool {
		return !m.Spec.Online && meta.FindStatusCondition(m.Status.Conditions, metal3.ConditionDiscovered).ObservedGeneration == m.Generation
	})
	must.Get(keyring.Rotate(t.Context(), s, rig.HubNamespace))(t)
	before := must.Get(rack.RecordOf(refused))(t).Refused
	await(s, v.name, func(m *bareMetalHost) bool {
		now := must.Get(rack.RecordOf(m))(t).Refused
		return now != "" && now != before
	})
	if v.Seen().BadPasswords != 1 {
		t.Errorf("the BMC saw %+v", v.Seen())
	}
}

func TestAMachineThatIsCutOffWithAnOfferIsRebooted(t *testing.T) {
	t.Parallel()
	s := siteOn(t, ownHub(t, rig.Options{}))
	v := s.server(0, bmctest.Quirks{})
	s.profile("os", "None", "")
	s.importSite([]*server{v}, "--profile", "os")
	v.hasBooted("Cd")
	config := s.bootConfig(ignitionURL(v.Seen().Image))
	p := s.speaker(config, sim.Inventory(s.namespace, 0))
	p.registerAsAgentsDo()
	p.offer()
	must.Get(keyring.Rotate(t.Context(), s, rig.HubNamespace))(t)
	must.Succeed(t, keyring.Retire(t.Context(), s, rig.HubNamespace, token.SignerOf(config.Token)))
	v.hasBooted("Cd", "Cd")
	// The boot that was cut off is over, and nothing tells what the machine runs now.
	must.Get(keyring.Rotate(t.Context(), s, rig.HubNamespace))(t)
	time.Sleep(12 * time.Second)
	v.hasBooted("Cd", "Cd")
}

func TestWrongPasswordIsNotRetriedAndADeadBMCsHostCanGo(t *testing.T) {
	s := newSite(t)
	v, driveless := s.server(0, bmctest.Quirks{}), s.server(1, bmctest.Quirks{})
	driveless.Close()
	out, err := s.Command(t.Context(), "site", "check", s.sheet("hunter2", v, driveless), "--insecure-bmc").CombinedOutput()
	if must.Contain(t, string(out), "refused", "failed", "2 of 2 BMCs"); err == nil || v.Seen().BadPasswords != 1 {
		t.Errorf("the check gives %v, after %+v", err, v.Seen())
	}
	must.Get(s.rackwake("site", "import", s.sheet("hunter2", v), "--insecure-bmc", "--apply"))(t)
	refused := v.says("registration error", "is not asked again")
	s.prints(0, "why "+v.name, "cannot log in to its BMC")
	s.edit(refused, "metadata: {labels: {nudge: again}}")
	time.Sleep(6 * time.Second)
	if v.Seen().BadPasswords != 2 || strings.Contains(fmt.Sprint(refused)+s.Process.LogTail(), "hunter2") {
		t.Fatalf("the BMC saw %+v, or the password is shown", v.Seen())
	}
	s.importSite([]*server{v})
	v.hasBooted("Cd")

	s.add(`{apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {name: odd}, spec: {online: true, bmc: {address: "redfish://127.0.0.1:", credentialsName: x}}}`)
	odd := (&server{site: s, name: "odd"}).says("a colon and no valid port")
	s.prints(0, "why odd", "Its BMC cannot be used")
	v.Hang()
	for _, m := range []*bareMetalHost{refused, odd} {
		s.remove(m)
		s.awaitGone(m)
	}
	s.awaitGone(&hostImage{ObjectMeta: refused.ObjectMeta})
}

func TestSiteCheckFillsOnlyTheColumnsThatItHasTried(t *testing.T) {
	s := newSite(t)
	good, hidden, dead := s.server(0, bmctest.Quirks{}), s.server(1, bmctest.Quirks{NoLicence: true}), s.server(2, bmctest.Quirks{})
	dead.Close()
	for password, rows := range map[string]map[*server]string{
		bmctest.Password: {good: "ok +ok +ok +off +SIM\\w+ +-$", hidden: "ok +ok +none +off .*no licence", dead: "failed( +-){4} +the BMC"},
		"hunter2":        {good: "ok +refused( +-){3} +the BMC"},
	} {
		out, _ := s.Command(t.Context(), "site", "check", s.sheet(password, good, hidden, dead), "--insecure-bmc").Output()
		for v, columns := range rows {
			if !regexp.MustCompile("(?m)^" + v.name + " +" + columns).Match(out) {
				t.Errorf("the row of %s is not %q:\n%s", v.name, columns, out)
			}
		}
	}
}

func TestAResetThatMayHaveWorkedIsNotRepeated(t *testing.T) {
	s := newSite(t)
	v := s.server(0, bmctest.Quirks{FailsAfterPower: true})
	s.importSite([]*server{v})
	v.says("it answered 500")
	v.Recover()
	v.says("OK", metal3.ReasonMediaMounted)
	must.Get(s.rackwake("power", "cycle", v.name, "--yes"))(t)
	v.says("it answered 500")
	v.Recover()
	v.says("OK")
	v.hasBooted("Cd", "Cd")
	eventually(t, "an event tells", func() bool {
		var events corev1.EventList
		must.Succeed(t, s.List(t.Context(), &events, client.InNamespace(s.namespace)))
		return slices.ContainsFunc(events.Items, func(e corev1.Event) bool { return e.Reason == "ResetUncertain" })
	})
}

func TestAStuckImageKeepsNoInstalledHostFromRestarting(t *testing.T) {
	for device, quirks := range map[string]bmctest.Quirks{"Hdd": {StuckMedia: true}, "None": {StuckMedia: true, NoDiskOverride: true}} {
		t.Run(device, func(t *testing.T) {
			s := newSite(t)
			v := s.server(0, quirks)
			s.profile("os", "None", "")
			s.importSite([]*server{v}, "--profile", "os")
			v.run().firstBoot()
			s.edit(v.says("the drive is locked"), "metadata: {annotations: {%s: ''}}", metal3.RebootAnnotation)
			v.hasBooted("Cd", device)
		})
	}
}

func TestAHiddenDriveIsAnErrorOnlyForAHostThatIsToRun(t *testing.T) {
	s := newSite(t)
	v := s.server(0, bmctest.Quirks{NoLicence: true})
	s.importSite([]*server{v})
	v.says("no licence")
	must.Get(s.rackwake("power", "off", v.name, "--yes"))(t)
	await(s, v.name, func(m *bareMetalHost) bool { return !m.Status.PoweredOn && m.Status.ErrorMessage == "" })
}

func TestAnInstallThatBeginsWhileAResetIsPreparedIsNotReset(t *testing.T) {
	for name, hold := range map[string]func(*server) (reached func() bool, release func()){
		"the mount": func(v *server) (func() bool, func()) {
			first := v.Seen().Image
			return func() bool { return v.Seen().Image != first }, v.HoldMounts()
		},
		"the boot device": func(v *server) (func() bool, func()) { return v.HoldOverride() },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			v := s.server(0, bmctest.Quirks{})
			s.profile("os", "None", "")
			s.importSite([]*server{v})
			m := v.run()
			m.await(func(a *v1beta1.Agent) bool { return a.Spec.Approved })
			reached, release := hold(v)
			defer release()
			s.edit(s.imageOtherThan("site", ""), "spec: {sshAuthorizedKey: %s}", sshKey)
			eventually(t, "the hub waits for "+name, reached)
			m.install("os")
			m.firstBoot()
			release()
			v.says("provisioned")
			eventually(t, "the new image is ejected", func() bool { return !v.Seen().Inserted })
			v.hasBooted("Cd")
		})
	}
}

func TestHangingBMCsDelayNoOther(t *testing.T) {
	t.Parallel()
	s := siteOn(t, ownHub(t, rig.Options{Args: []string{"--power-on-interval", "10ms"}}))
	var servers []*server
	for i := range 200 {
		servers = append(servers, s.server(i, bmctest.Quirks{Hangs: i < 10}))
	}
	s.importSite(servers)
	for _, v := range servers[10:] {
		v.hasBooted("Cd")
	}
	// The ten come first, and waiting for them in turn would take five minutes.
	for _, v := range servers[:10] {
		if v.Seen().Requests == 0 {
			t.Errorf("%s was never asked", v.name)
		}
	}
	servers[0].says("no answer in time")
}

func TestStartsArePacedAndPausedHostsAreLeftAlone(t *testing.T) {
	t.Parallel()
	s := siteOn(t, ownHub(t, rig.Options{Args: []string{"--power-on-interval", "1h"}}))
	first, second := s.server(0, bmctest.Quirks{}), s.server(1, bmctest.Quirks{})
	s.importSite([]*server{first})
	first.hasBooted("Cd")
	s.importSite([]*server{first, second})
	second.says("waits for its turn")
	if out := s.prints(0, "why "+second.name, "It waits for its turn"); strings.Contains(out, "To fix it") {
		t.Errorf("a wait is taken for a block:\n%s", out)
	}
	for _, annotation := range []string{metal3.PausedAnnotation, metal3.DetachedAnnotation} {
		s.edit(first.says(), "{metadata: {annotations: {%s: ''}}, spec: {online: false}}", annotation)
		time.Sleep(time.Second)
	}
	if !first.Seen().On || second.Seen().On {
		t.Fatal("a paused host was turned off, or a start was not paced")
	}
	s.edit(second.says(), "metadata: {annotations: {%s: ''}}", metal3.PausedAnnotation)
	s.prints(0, "why "+second.name, "paused or detached", metal3.PausedAnnotation+"-")
	s.edit(first.says(), "metadata: {annotations: {%s: null, %s: null}}", metal3.PausedAnnotation, metal3.DetachedAnnotation)
	eventually(t, "the host is off", func() bool { return !first.Seen().On })
}

func TestAMachineWithAnotherSerialIsNeverSwitched(t *testing.T) {
	s := newSite(t)
	own, neighbour := s.server(0, bmctest.Quirks{}), s.server(1, bmctest.Quirks{})
	s.importSite([]*server{own, neighbour})
	m := own.run()
	agent := m.await(func(a *v1beta1.Agent) bool { return a.Spec.Approved })
	neighbour.hasBooted("Cd")
	s.edit(neighbour.says(), "{metadata: {annotations: {%s: late}}, spec: {online: false}}", v1alpha1.SerialAnnotation)
	neighbour.says("has the serial number")

	s.edit(own.says(), "{metadata: {annotations: {%s: %q, %s: 'true'}}, spec: {bmc: {address: %q}}}",
		v1alpha1.SerialAnnotation, m.inventory.SystemVendor.SerialNumber, metal3.RemoveOnDeleteAnnotation, neighbour.says().Spec.BMC.Address)
	m.powerOff()
	s.remove(own.says("has the serial number"))
	if s.awaitGone(agent); !neighbour.Seen().On {
		t.Error("the neighbour was turned off")
	}
}

func TestSpareTakesOverNameAddressLabelsAndCluster(t *testing.T) {
	s, c := newSite(t), realCluster(t)
	s.importCluster(c)
	dead, spare := s.server(0, bmctest.Quirks{}), s.server(1, bmctest.Quirks{})
	s.importSite([]*server{dead, spare}, "--discover-macs", "--range", "10.4.0.10-10.4.0.19/24", "--gateway", "10.4.0.1", "--vlan", "7")
	old, fresh := dead.run().asNode(c), spare.run().asNode(c)
	old.await(func(a *v1beta1.Agent) bool { return a.Spec.Approved })
	fresh.await(func(a *v1beta1.Agent) bool { return a.Spec.Approved })
	old.edit("{metadata: {labels: {team: db}}, spec: {nodeLabels: {rack: r7}}}")
	must.Get(s.rackwake("bind", dead.name, "--cluster", "edge", "--yes"))(t)
	address := string(old.bootFiles()["network-config"])
	old.nodeName, fresh.nodeName = dead.name, dead.name
	old.firstToken().join()

	must.Contain(t, must.Get(s.rackwake("replace", dead.name, spare.name, "--dry-run"))(t), "Power "+dead.name, "Move the NMStateConfig", "ERASES")
	if !dead.Seen().On {
		t.Fatal("a dry run cut the power")
	}
	must.Get(s.rackwake("replace", dead.name, spare.name, "--yes"))(t)
	must.Contain(t, address, "10.4.0.19/24")
	must.Contain(t, string(fresh.bootFiles()["network-config"]), "10.4.0.19/24", host.MACs(&fresh.inventory)[0])
	if agent := fresh.firstToken().join(); dead.Seen().On || agent.Labels["team"] != "db" || fresh.object().Labels["rack"] != "r7" {
		t.Errorf("the spare has %v", agent.Labels)
	}
	s.importSite([]*server{dead, spare}, "--discover-macs", "--range", "10.4.0.10-10.4.0.19/24", "--gateway", "10.4.0.1", "--vlan", "7", "--cluster", "edge")
	var networks v1beta1.NMStateConfigList
	if must.Succeed(t, s.List(t.Context(), &networks, client.InNamespace(s.namespace))); dead.says().Spec.Online || len(networks.Items) != 1 || networks.Items[0].Spec.Interfaces[0].MACAddress != host.MACs(&fresh.inventory)[0] {
		t.Errorf("a second import undid the replacement: %+v", networks.Items)
	}

	// Deleting the cluster ends, although an annotation names it, and resets nothing.
	boots, deployment := len(spare.Seen().Boots), await(s, "edge", func(*hivev1.ClusterDeployment) bool { return true })
	s.remove(deployment)
	s.awaitGone(deployment)
	fresh.reaches(v1beta1.StateUnbindingPendingUserAction)
	if time.Sleep(time.Second); len(spare.Seen().Boots) != boots {
		t.Error("the cluster's deletion reset its node")
	}
}

// The test plays Metal3's operator, which has its finalizer on the host and writes its status.
func TestMetal3IsLeftItsBMCAndGivenTheLiveISO(t *testing.T) {
	s := newSite(t)
	env, v := s.infraEnv("lab", ""), s.server(0, bmctest.Quirks{})
	inventory := sim.Inventory(s.namespace, 0)
	s.add(fmt.Sprintf(`{apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {name: %s, finalizers: [%s], labels: {%s: lab}},
		spec: {online: false, bootMACAddress: %q, rootDeviceHints: {serialNumber: %q}, bmc: {address: %q, credentialsName: x}}}`,
		v.name, metal3.OperatorFinalizer, v1beta1.InfraEnvLabel, strings.ToUpper(inventory.Interfaces[0].MACAddress), inventory.Disks[1].Serial, v.Address("redfish-virtualmedia")))
	host := func(met func(*bareMetalHost) bool) *bareMetalHost { t.Helper(); return await(s, v.name, met) }
	m := host(func(m *bareMetalHost) bool {
		return m.Annotations[metal3.InspectAnnotation] == "disabled" && m.Spec.AutomatedCleaningMode == "disabled"
	})
	must.Succeed(t, s.Status().Patch(t.Context(), m, client.RawPatch(client.Merge.Type(), []byte(`{"status":{"provisioning":{"state":"available"}}}`))))
	host(func(m *bareMetalHost) bool {
		return m.Spec.Online && m.Spec.Image != nil && *m.Spec.Image == metal3.Image{URL: env.Status.ISODownloadURL, Format: "live-iso"}
	})
	booted := s.boot(env, 0)
	booted.await(func(a *v1beta1.Agent) bool {
		return a.Spec.Approved && a.Status.InstallationDiskID == inventory.Disks[1].ID
	})
	host(func(m *bareMetalHost) bool {
		return strings.Contains(m.Annotations[metal3.HardwareDetailsAnnotation], inventory.SystemVendor.SerialNumber)
	})
	s.profile("os", "None", "")
	booted.install("os")
	booted.reachesStage(wire.StageRebooting)
	host(func(m *bareMetalHost) bool {
		return m.Annotations[metal3.DetachedAnnotation] == "assisted-service-controller"
	})
	must.Succeed(t, s.Status().Patch(t.Context(), m, client.RawPatch(client.Merge.Type(), []byte(`{"status":{"provisioning":{"state":"provisioned"}}}`))))
	booted.powerOff()
	booted.edit("metadata: {annotations: {rackwake.dev/install-profile: null}}")
	m = host(func(m *bareMetalHost) bool {
		return m.Spec.Image == nil && m.Annotations[metal3.DetachedAnnotation] == ""
	})
	if v.Seen().Requests > 0 || meta.FindStatusCondition(m.Status.Conditions, metal3.ConditionDiscovered) != nil {
		t.Error("the hub spoke to Metal3's BMC, or wrote its status")
	}
}

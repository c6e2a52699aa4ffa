package hub_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/agent/sim"
	"github.com/rackwake/rackwake/internal/backup"
	"github.com/rackwake/rackwake/internal/bmc/bmctest"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

func TestACorrectedBMCAddressLetsGoOfTheWrongMachine(t *testing.T) {
	s := newSite(t)
	s.profile("os", "None", "")
	wrong, right := s.server(0, bmctest.Quirks{}), s.server(1, bmctest.Quirks{})
	right.name = wrong.name
	s.importSite([]*server{wrong})
	spared := wrong.run()
	spared.await(func(a *v1beta1.Agent) bool { return a.Spec.Approved })

	s.importSite([]*server{right}, "--profile", "os")
	agent := spared.await(func(a *v1beta1.Agent) bool {
		return a.Labels[v1beta1.BareMetalHostLabel] == "" || host.ProfileOf(a) != ""
	})
	if host.ProfileOf(agent) != "" || agent.Spec.Approved {
		t.Fatal("the machine at the old address was bound, or stays approved")
	}
	right.hasBooted("Cd")
	s.boot(bootable(right.Seen().Image), 1).isInstalledOn("sda")
	s.prints(1, "power off --yes "+spared.name, "no BareMetalHost")
	if spared.writes.Load() > 0 {
		t.Error("the machine at the old address was written")
	}
}

func TestAMistypedBMCAddressDoesNotHandAnInstalledHostsBindingOn(t *testing.T) {
	s := newSite(t)
	s.profile("os", "None", "")
	v, mistyped := s.server(0, bmctest.Quirks{}), s.server(1, bmctest.Quirks{})
	s.importSite([]*server{v}, "--profile", "os")
	installed := v.run()
	installed.firstBoot()
	bystander := s.boot(s.imageOtherThan("site", ""), 1)
	bystander.reaches(v1beta1.StateKnownUnbound)
	mistyped.name = v.name
	s.importSite([]*server{mistyped})
	refused := v.says("no card, serial number or UUID of this host's Agent")
	if mistyped.Seen().On {
		t.Fatal("the machine at the mistyped address was started")
	}
	s.edit(refused, "metadata: {annotations: {%s: %q}}", v1alpha1.SerialAnnotation, bystander.inventory.SystemVendor.SerialNumber)
	await(s, v.name, func(m *bareMetalHost) bool {
		return strings.Contains(m.Annotations[v1alpha1.BMCRecordAnnotation], bystander.inventory.SystemVendor.SerialNumber)
	})
	// The label shows a pass that knew the new identity.
	s.edit(v.says(), "metadata: {annotations: {%sseen: 'yes'}}", metal3.AgentLabelAnnotationPrefix)
	installed.await(func(a *v1beta1.Agent) bool { return a.Labels["seen"] == "yes" })
	if agent := bystander.agent(); agent.Spec.Approved || host.ProfileOf(agent) != "" {
		t.Errorf("the machine at the mistyped address has %+v", agent.Spec)
	}
}

func TestAnAgentLeftInAnotherNamespaceDoesNotExposeAnInstalledMachine(t *testing.T) {
	s := newSite(t)
	lab, stray := siteOn(t, s.Hub), siteOn(t, s.Hub)
	v := s.server(0, bmctest.Quirks{})
	trial := lab.boot(lab.infraEnv("trial", ""), 0, func(inventory *wire.Inventory) { *inventory = sim.Inventory(s.namespace, 0) })
	trial.reaches(v1beta1.StateKnownUnbound)
	trial.powerOff()
	s.profile("os", "None", "")
	s.importSite([]*server{v}, "--profile", "os")
	v.run().firstBoot()

	namesake := &server{BMC: v.BMC, site: stray, name: v.name}
	stray.importSite([]*server{namesake})
	namesake.says(inUse)
	// One that is to be off needs no image, and so would act on its first visit.
	stray.add(fmt.Sprintf(`{apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {name: dark, labels: {%s: site}},
		spec: {online: false, bmc: {address: %q, credentialsName: %s-bmc, disableCertificateVerification: true}}}`, v1beta1.InfraEnvLabel, v.Address("redfish"), v.name))
	(&server{site: stray, name: "dark"}).says(inUse)
	mistaken := &server{BMC: v.BMC, site: lab, name: "mistaken"}
	lab.importSite([]*server{mistaken})
	mistaken.says(inUse)
	intended := lab.server(2, bmctest.Quirks{})
	intended.name = mistaken.name
	lab.importSite([]*server{intended})
	intended.hasBooted("Cd")
	lab.importSite([]*server{v})
	leftBehind := (&server{site: lab, name: v.name}).says(inUse)
	lab.edit(leftBehind, "metadata: {annotations: {%s: 'true'}}", metal3.RemoveOnDeleteAnnotation)
	lab.remove(leftBehind)
	lab.awaitGone(leftBehind)
	if v.hasBooted("Cd"); v.Seen().LastReset != "On" {
		t.Errorf("the BMC saw %+v", v.Seen())
	}

	corrected := stray.server(1, bmctest.Quirks{})
	corrected.name = v.name
	stray.importSite([]*server{corrected})
	corrected.hasBooted("Cd")
}

func TestARestoredBareMetalHostDoesNotRebindAHostThatHasMovedOn(t *testing.T) {
	t.Parallel()
	s := siteOn(t, ownHub(t, rig.Options{PlainHTTP: true}))
	v := s.server(0, bmctest.Quirks{})
	s.profile("os", "None", "")
	s.importSite([]*server{v})
	m := v.run()
	s.edit(v.says(m.name), "metadata: {annotations: {%s: ''}}", v1alpha1.InstallProfileAnnotation)
	file := s.backUpToFile()
	plan := func() *backup.Restore {
		return must.Get(backup.Plan(t.Context(), s, must.Get(backup.Read(bytes.NewReader(must.Get(os.ReadFile(file))(t))))(t), rig.HubNamespace))(t)
	}
	deleted := v.says()
	s.remove(deleted)
	s.awaitGone(deleted)
	s.awaitGone(&hostImage{ObjectMeta: deleted.ObjectMeta})
	if warnings := plan().Warnings; len(warnings) > 0 {
		t.Errorf("with the host as it was: %q", warnings)
	}

	m.install("os")
	m.firstBoot()
	m.reaches(v1beta1.StateInstalled)
	restore := plan()
	if must.Succeed(t, restore.Apply(t.Context())); len(restore.Warnings) != 1 {
		t.Fatalf("with the host installed since: %q", restore.Warnings)
	}
	m.await(func(a *v1beta1.Agent) bool { return a.Labels[v1beta1.BareMetalHostLabel] != "" })
	if host.ProfileOf(m.agent()) != "os" || !m.record().Committed() {
		t.Errorf("the host has the record %+v", m.record())
	}
}

func TestCommandsWarnOfAnInstallThatTheyStartByTheWay(t *testing.T) {
	s := newSite(t)
	env := s.infraEnv("lab", "")
	formerNode, unapproved := s.boot(env, 0), s.boot(env, 1)
	s.profile("node", "Kubeadm", "")
	formerNode.install("node")
	unapproved.edit("metadata: {annotations: {%s: node}}", v1alpha1.InstallProfileAnnotation)
	s.prints(0, "profile create node --image http://127.0.0.1:1/os --sha256 "+strings.Repeat("0", 64), "ERASES a disk of 1 approved host", formerNode.name)
	s.prints(0, "site import --insecure-bmc --apply "+s.sheet(bmctest.Password, s.server(1, bmctest.Quirks{})), "1 new row", "ERASES a disk")

	s.add(rig.ClusterManifests("edge", nil))
	s.profile("edge", "Kubeadm", "")
	eager := s.boot(s.infraEnv("eager", "clusterRef: {name: edge, namespace: "+s.namespace+"}, agentApproval: {autoApprove: true}"), 2)
	eager.agent()
	s.prints(0, "forget --dry-run "+eager.name, "ERASES a disk of the hub's choice")
	s.prints(0, "forget --dry-run "+formerNode.name, "Its disks stay as they are")
}

func TestForgettingWithKeepNodeLeavesTheMachineRunning(t *testing.T) {
	s := newSite(t)
	v := s.server(0, bmctest.Quirks{})
	s.profile("os", "None", "")
	s.importSite([]*server{v}, "--profile", "os")
	v.run().firstBoot()
	s.edit(v.says("provisioned"), "metadata: {annotations: {%s: 'true'}}", metal3.RemoveOnDeleteAnnotation)
	s.prints(0, "forget --dry-run "+v.name, "BareMetalHost is deleted", "POWERED OFF")
	forgotten := v.says()
	out := s.prints(0, "forget --keep-node --yes "+v.name)
	if s.awaitGone(forgotten); !v.Seen().On || strings.Contains(out, "POWERED OFF") {
		t.Errorf("the BMC has seen %+v, after:\n%s", v.Seen(), out)
	}
}

func TestASecondImportTellsOfAnotherClusterAndUndoesNoDeletion(t *testing.T) {
	s := newSite(t)
	importing := func(server, ca string) string {
		path := filepath.Join(t.TempDir(), "kubeconfig")
		must.Succeed(t, os.WriteFile(path, fmt.Appendf(nil, `{kind: Config, apiVersion: v1, current-context: a, contexts: [{name: a, context: {cluster: a, user: a}}],
			users: [{name: a, user: {token: a}}], clusters: [{name: a, cluster: {server: %q, certificate-authority-data: %s}}]}`, server, base64.StdEncoding.EncodeToString([]byte(ca))), 0o600))
		return "cluster import edge --from-kubeconfig " + path
	}
	_, first := agenttest.Certificate(t, "127.0.0.1")
	_, second := agenttest.Certificate(t, "127.0.0.1")
	for _, server := range []string{"https://127.0.0.1:1", "https://127.0.0.1:2"} {
		if out := s.prints(0, importing(server, first)); strings.Contains(out, "Warning") {
			t.Error(out)
		}
	}
	s.prints(0, importing("https://127.0.0.1:3", second), "edge was at https://127.0.0.1:2", "may be another cluster's")
	deployment := await(s, "edge", func(d *hivev1.ClusterDeployment) bool { return len(d.Finalizers) > 0 })
	s.edit(deployment, "metadata: {finalizers: [%s, example.com/slow]}", deployment.Finalizers[0])
	s.remove(deployment)
	s.prints(1, importing("https://127.0.0.1:3", second), "is being deleted")
}

func TestOfASimulatedHostAndARealOneWithOneIdentityTheLaterIsRefused(t *testing.T) {
	s := newSite(t)
	config := s.bootConfig(s.infraEnv("lab", "").Status.BootArtifacts.DiscoveryIgnitionURL)
	for i, refusal := range []string{"identity of a real host", "a simulated host has this identity"} {
		first, second := s.speaker(config, sim.Inventory(s.namespace, i)), s.speaker(config, sim.Inventory(s.namespace, i))
		first.registration.Simulated, second.registration.Simulated = i == 1, i == 0
		m := must.Get(first.register())(t)
		m.reaches(v1beta1.StateKnownUnbound)
		if _, err := second.register(); !strings.Contains(fmt.Sprint(err), refusal) || m.record().Boot.ID != first.registration.BootID {
			t.Errorf("the second registration gives %v", err)
		}
	}
	labelled := must.Get(s.speaker(config, sim.Inventory(s.namespace, 3)).register())(t)
	labelled.edit("metadata: {labels: {%s: 'true'}}", v1alpha1.SimulatedLabel)
	s.speaker(config, labelled.inventory).registerAsAgentsDo()
	imitation := s.speaker(config, labelled.inventory)
	imitation.registration.Simulated = true
	if _, err := imitation.register(); !strings.Contains(fmt.Sprint(err), "identity of a real host") {
		t.Errorf("a copy of a real host that has the label gives %v", err)
	}

	copied := s.speaker(config, sim.Inventory(s.namespace, 2))
	copied.registration.Simulated = true
	s.add(`{apiVersion: agent-install.openshift.io/v1beta1, kind: Agent, spec: {approved: true, role: ""},
  metadata: {name: ` + copied.registration.HostID + `, annotations: {agent.agent-install.openshift.io/state: installed}}}`)
	(&machine{site: s, name: copied.registration.HostID}).says(v1beta1.ConditionInstalled, "True")
	if _, err := copied.register(); !strings.Contains(fmt.Sprint(err), "identity of a real host") {
		t.Errorf("a copy of a host that the assisted installer installed gives %v", err)
	}
}

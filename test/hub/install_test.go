package hub_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/firstboot"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

const sshKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl operator"

func TestHostIsDiscoveredInstalledAndCallsHome(t *testing.T) {
	s := newSite(t)
	m := s.boot(s.infraEnv("lab", "sshAuthorizedKey: "+sshKey+", agentLabels: {rack: r1}"), 0)
	found := m.reaches(v1beta1.StateKnownUnbound)
	if found.Spec.Approved || len(found.OwnerReferences) > 0 || found.Labels["rack"] != "r1" || found.Labels[v1beta1.InfraEnvLabel] != "lab" || found.Labels[v1alpha1.SimulatedLabel] != "true" {
		t.Errorf("a new Agent has %+v and %+v", found.ObjectMeta, found.Spec)
	}
	if shown := found.Status.Inventory; shown.CPU.Count != m.inventory.CPU.Count || len(shown.Disks) != len(m.inventory.Disks) || found.Status.InstallationDiskID == "" {
		t.Errorf("the inventory is %+v", shown)
	}
	m.says(v1beta1.ConditionRequirementsMet, "False/AgentIsNotApproved")

	s.profile("os", "None", "")
	m.install("os")
	files := m.bootFiles()
	must.Contain(t, string(files["meta-data"]), m.inventory.Hostname, sshKey)
	must.Contain(t, m.firstBoot(), "the hub answered 204")
	done := m.reaches(v1beta1.StateInstalled)
	must.Contain(t, rig.Condition(done.Status.Conditions, v1beta1.ConditionInstalled), "True/InstallationCompleted")
	if progress := done.Status.Progress; progress.CurrentStage != "Done" || progress.InstallationPercentage != 100 {
		t.Errorf("the progress is %+v", progress)
	}
	url, token, _ := firstboot.CallHomeIn(files["user-data"])
	eventually(t, "the token is refused a second time", func() bool {
		return must.Get(rig.Send(t.Context(), s.HTTP, http.MethodPost, url, nil, "Authorization", "Bearer "+token))(t).Status == http.StatusConflict
	})
}

func TestANewAgentInheritsTheNodeLabelsThatItsInfraEnvLists(t *testing.T) {
	s := newSite(t)
	s.add(fmt.Sprintf(`{apiVersion: agent-install.openshift.io/v1beta1, kind: InfraEnv, spec: {},
		metadata: {name: lab, labels: {zone: z1, rack: r1, team: db}, annotations: {%s: 'zone, absent,rack'}}}`, v1beta1.PropagateNodeLabelsAnnotation))
	agent := s.boot(s.imageOtherThan("lab", ""), 0).reaches(v1beta1.StateKnownUnbound)
	if fmt.Sprint(agent.Spec.NodeLabels) != "map[rack:r1 zone:z1]" || agent.Annotations[v1beta1.InheritedNodeLabelsAnnotation] != "rack,zone" {
		t.Errorf("the Agent has %v, noted as %q", agent.Spec.NodeLabels, agent.Annotations[v1beta1.InheritedNodeLabelsAnnotation])
	}
}

func TestInstalledHostThatBootsDiscoveryKeepsItsDiskUntilUnbound(t *testing.T) {
	s := newSite(t)
	m := s.boot(s.infraEnv("lab", ""), 0)
	s.profile("os", "None", "")
	m.install("os")
	m.firstBoot()
	m.reaches(v1beta1.StateInstalled)
	first := m.receipts()

	m.powerOn()
	time.Sleep(time.Second)
	if state := m.agent().Status.DebugInfo.State; state != v1beta1.StateInstalled || !slices.Equal(m.receipts(), first) {
		t.Fatalf("after a second boot the host is %s with receipts %v, not %v", state, m.receipts(), first)
	}
	m.await(func(a *v1beta1.Agent) bool {
		return holdsAll(a.Status.DebugInfo.StateInfo, []string{"booted the discovery image", first[0]})
	})
	m.edit("metadata: {annotations: {rackwake.dev/install-profile: null}}")
	m.reaches(v1beta1.StateKnownUnbound)
	if !slices.Equal(m.receipts(), first) {
		t.Fatal("unbinding changed the disk")
	}
	m.install("os")
	m.bootFiles()
	if second := m.receipts(); len(second) != 1 || second[0] == first[0] {
		t.Fatalf("the receipts were %v and are %v", first, second)
	}
}

func TestBadInstallInputIsNamedAndLeavesNothingBootable(t *testing.T) {
	disk := agenttest.Image(t, 512)
	for name, c := range map[string]struct {
		manifests func(*testing.T) string
		condition string
		says      []string
	}{
		"missing profile": {func(*testing.T) string { return "" }, v1beta1.ConditionSpecSynced, []string{"False", "InstallProfile", "does not exist; create it"}},
		"missing Secret": {func(t *testing.T) string {
			image := agenttest.Serve(t, disk)
			return rig.ProfileManifest("os", image.URL, image.SHA256, "CloudInit", "None", "userDataSecretRef: {name: absent}")
		}, v1beta1.ConditionSpecSynced, []string{"False", "/absent does not exist; create it"}},
		"broken user data": {func(t *testing.T) string {
			image := agenttest.Serve(t, disk)
			return rig.ProfileManifest("os", image.URL, image.SHA256, "CloudInit", "None", "userDataSecretRef: {name: data}") +
				"---\n{apiVersion: v1, kind: Secret, metadata: {name: data}, stringData: {userData: \"password: hunter2\\n  x: [\"}}"
		}, v1beta1.ConditionSpecSynced, []string{"False/InputError", "near line 2"}},
		"wrong digest": {func(t *testing.T) string {
			return rig.ProfileManifest("os", agenttest.Serve(t, disk).URL, strings.Repeat("a", 64), "CloudInit", "None", "")
		}, v1beta1.ConditionInstalled, []string{"False/InstallationFailed", agenttest.Digest(disk)}},
		"truncated image": {func(t *testing.T) string {
			image := agenttest.Serve(t, disk[:len(disk)/2])
			return rig.ProfileManifest("os", image.URL, image.SHA256, "CloudInit", "None", "")
		}, v1beta1.ConditionInstalled, []string{"False/InstallationFailed"}},
		"absent image": {func(t *testing.T) string {
			image := agenttest.ServeWith(t, disk, http.NotFound)
			return rig.ProfileManifest("os", image.URL, image.SHA256, "CloudInit", "None", "")
		}, v1beta1.ConditionInstalled, []string{"False/InstallationFailed", "404"}},
		"small disk": {func(t *testing.T) string {
			image := agenttest.Serve(t, disk)
			return rig.ProfileManifest("os", image.URL, image.SHA256, "CloudInit", "None", "requirements: {disk: 900T}")
		}, v1beta1.ConditionValidated, []string{"False/ValidationsFailing", "disk"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			m := s.boot(s.infraEnv("lab", ""), 0)
			s.add(c.manifests(t))
			m.install("os")
			message := rig.Condition(m.says(c.condition, c.says...).Status.Conditions, c.condition)
			if t.Log(message); strings.Contains(message, "hunter2") {
				t.Error("the message quotes a Secret")
			}
			if receipts := m.receipts(); len(receipts) > 0 {
				t.Errorf("a disk has the receipt %v", receipts)
			}
		})
	}
}

func TestInstallGoesOnOnceTheMissingSecretArrives(t *testing.T) {
	s := newSite(t)
	m := s.boot(s.infraEnv("lab", ""), 0)
	s.profile("os", "None", "userDataSecretRef: {name: late}")
	m.install("os")
	m.says(v1beta1.ConditionSpecSynced, "/late does not exist")
	s.add(`{apiVersion: v1, kind: Secret, metadata: {name: late}, stringData: {user-data: "\uFEFF#cloud-config\r\ntimezone: UTC\r\n"}}`)
	must.Contain(t, string(m.bootFiles()["user-data"]), "I2Nsb3VkLWNvbmZpZwp0aW1lem9uZTogVVRDCg==") // The same text with no BOM and no CR.
}

func TestSettledAgentsCauseNoWrites(t *testing.T) {
	s := newSite(t)
	env := s.infraEnv("lab", "")
	idle, nameless := s.boot(env, 0), s.boot(env, 1, func(i *wire.Inventory) { i.Hostname = "localhost" })
	before := []*v1beta1.Agent{idle.reaches(v1beta1.StateKnownUnbound), nameless.reaches(v1beta1.StateInsufficientUnbound)}
	// An edit of the InfraEnv makes the controller look at each of its hosts.
	s.edit(env, "spec: {agentLabels: {later: edit}}")
	time.Sleep(wire.PollTimeout + time.Second)
	for i, m := range []*machine{idle, nameless} {
		if after := m.agent(); after.ResourceVersion != before[i].ResourceVersion {
			t.Errorf("a settled Agent was written:\n%+v\n%+v", before[i], after)
		}
	}
}

func TestAutoApprovalComesBack(t *testing.T) {
	s := newSite(t)
	m := s.boot(s.infraEnv("lab", "agentApproval: {autoApprove: true}"), 0)
	if !m.agent().Spec.Approved {
		t.Fatal("a new Agent is not approved")
	}
	m.edit("spec: {approved: false}")
	m.await(func(a *v1beta1.Agent) bool { return a.Spec.Approved })
}

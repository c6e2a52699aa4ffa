package hub_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	hiveext "github.com/rackwake/rackwake/api/hiveextensions/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/bmc/bmctest"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/test/rig"
)

func (m *machine) waits(text string) {
	m.site.t.Helper()
	m.await(func(a *v1beta1.Agent) bool { return strings.Contains(a.Status.DebugInfo.StateInfo, text) })
}

func TestOnlySoManyInstallsRunAlsoAfterARestart(t *testing.T) {
	t.Parallel()
	s := siteOn(t, ownHub(t, rig.Options{Args: []string{"--max-installs", "2"}}))
	data, open := agenttest.Image(t, 512), make(chan struct{})
	var begun atomic.Int64
	image := agenttest.ServeWith(t, data, func(w http.ResponseWriter, r *http.Request) {
		begun.Add(1)
		select {
		case <-open:
			agenttest.Handler(data)(w, r)
		case <-r.Context().Done():
		}
	})
	s.add(rig.ProfileManifest("os", image.URL, image.SHA256, "CloudInit", "None", ""))
	env := s.infraEnv("lab", "")
	var machines []*machine
	for i := range 5 {
		machines = append(machines, s.boot(env, i))
	}
	machines[0].install("os")
	machines[1].install("os")
	eventually(t, "two hosts ask for the image", func() bool { return begun.Load() == 2 })
	s.Process.Kill()
	must.Succeed(t, s.Resume(t.Context()))
	for _, m := range machines[2:] {
		m.install("os")
		m.waits("the hub runs 2 installs at once")
	}
	s.prints(0, "why "+machines[2].name, "waits for its turn", "--max-installs")
	close(open)
	for _, m := range machines {
		if m.bootFiles(); m.writes.Load() != 1 {
			t.Errorf("%d writes", m.writes.Load())
		}
	}
}

func TestPauseHoldsInstallsErasuresAndPower(t *testing.T) {
	t.Parallel()
	s := siteOn(t, ownHub(t, rig.Options{PlainHTTP: true}))
	s.profile("os", "None", "")
	env := s.infraEnv("lab", "")
	installed, erased := s.boot(env, 1), s.boot(env, 2)
	erased.reaches(v1beta1.StateKnownUnbound)
	s.prints(0, "pause --reason audit", "paused")
	installed.install("os")
	installed.waits("The hub is paused (audit)")
	s.prints(0, "why "+installed.name, "rackwake resume")
	erasing := make(chan string, 1)
	go func() { out, _ := s.rackwake("erase", erased.name, "--disk", "sdb", "--yes"); erasing <- out }()
	eventually(t, "the erasure is asked for", func() bool { return erased.record().Erasure != nil })
	eventually(t, "the pause is measured", func() bool {
		return strings.Contains(string(s.fetch(s.AdminURL+"/metrics").Body), "\nrackwake_paused 1\n")
	})
	v := s.server(0, bmctest.Quirks{})
	s.importSite([]*server{v})
	v.says("the hub is paused")
	s.prints(0, "why "+v.name, "To fix it:\n  rackwake resume")
	if installed.writes.Load()+erased.writes.Load() > 0 || installed.record().Phase() == host.PhaseOffered {
		t.Fatal("something began during the pause")
	}
	s.prints(0, "resume")
	installed.bootFiles()
	must.Contain(t, <-erasing, "Erased 1 disk ")
	v.says("MediaMounted")
}

func TestPauseHoldsARemovalAndAReplacementAndSaysSo(t *testing.T) {
	t.Parallel()
	s := siteOn(t, ownHub(t, rig.Options{PlainHTTP: true}))
	v := s.server(0, bmctest.Quirks{})
	s.profile("os", "None", "")
	s.importSite([]*server{v}, "--profile", "os")
	v.run().firstBoot()
	spare := s.boot(s.imageOtherThan("site", ""), 1)
	spare.reaches(v1beta1.StateKnownUnbound)
	s.prints(0, "pause")
	s.prints(1, "replace --yes "+v.name+" "+spare.name, "cannot power off", "The hub is paused")
	if !v.says().Spec.Online {
		t.Error("a replacement that was refused left its power cut behind")
	}
	s.edit(v.says(), "metadata: {annotations: {%s: 'true'}}", metal3.RemoveOnDeleteAnnotation)
	s.remove(v.says())
	removed := v.says("The hub is paused")
	s.prints(0, "why "+v.name, "To fix it:\n  rackwake resume")
	s.prints(0, "resume")
	if s.awaitGone(removed); v.Seen().On {
		t.Error("the machine runs")
	}
}

func TestPauseKeepsTheRackedHostsOfADeletedCluster(t *testing.T) {
	t.Parallel()
	s := siteOn(t, ownHub(t, rig.Options{}))
	s.add(rig.ClusterManifests("edge", nil))
	v := s.server(0, bmctest.Quirks{})
	s.importSite([]*server{v}, "--cluster", "edge")
	m := v.run()
	m.await(func(a *v1beta1.Agent) bool { return a.Spec.ClusterDeploymentName != nil })
	deployment := await(s, "edge", func(d *hivev1.ClusterDeployment) bool { return len(d.Finalizers) > 0 })
	await(s, "edge", func(i *hiveext.AgentClusterInstall) bool { return len(i.Finalizers) > 0 })

	s.prints(0, "pause")
	s.remove(deployment)
	await(s, "edge", func(i *hiveext.AgentClusterInstall) bool {
		return strings.Contains(i.Status.DebugInfo.StateInfo, "The hub is paused")
	})
	// The label shows that the BareMetalHost has been applied since the deletion.
	s.edit(v.says(), "metadata: {annotations: {%sseen: 'true'}}", metal3.AgentLabelAnnotationPrefix)
	if m.await(func(a *v1beta1.Agent) bool { return a.Labels["seen"] != "" }).Spec.ClusterDeploymentName == nil {
		t.Error("the host was unbound during the pause")
	}
	s.prints(0, "resume")
	s.awaitGone(deployment)
	if named := v.says().Annotations[metal3.ClusterAnnotation]; named != "" || m.agent().Spec.ClusterDeploymentName != nil {
		t.Errorf("the BareMetalHost names %q, and the Agent has %+v", named, m.agent().Spec)
	}
}

// racked is a BareMetalHost that has no BMC, and names a cluster.
func racked(name, cluster string) string {
	return fmt.Sprintf("{apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {name: %s, annotations: {%s: %s}}, spec: {online: true}}", name, metal3.ClusterAnnotation, cluster)
}

// The controller that is off stands for one that is busy with a slow BMC.
func TestADeletedClusterUnbindsItsBareMetalHostsItself(t *testing.T) {
	t.Parallel()
	h := ownHub(t, rig.Options{Args: []string{"--controllers", "infraenv,agent,clusterdeployment"}})
	for _, preserve := range []bool{false, true} {
		t.Run(fmt.Sprint("preserveOnDelete=", preserve), func(t *testing.T) {
			s := siteOn(t, h)
			s.add(rig.ClusterManifests("edge", nil), racked("a", s.namespace+"/edge"))
			m := s.boot(s.infraEnv("lab", ""), 0)
			m.reaches(v1beta1.StateKnownUnbound)
			m.edit("{metadata: {labels: {" + v1beta1.BareMetalHostLabel + ": a}}, spec: {clusterDeploymentName: {name: edge}}}")
			m.await(func(a *v1beta1.Agent) bool { return a.Status.DebugInfo.State != v1beta1.StateKnownUnbound })
			deployment := await(s, "edge", func(d *hivev1.ClusterDeployment) bool { return len(d.Finalizers) > 0 })
			await(s, "edge", func(i *hiveext.AgentClusterInstall) bool { return len(i.Finalizers) > 0 })
			s.edit(deployment, "spec: {preserveOnDelete: %t}", preserve)
			s.remove(deployment)
			s.awaitGone(deployment)
			if named, set := await(s, "a", func(*bareMetalHost) bool { return true }).Annotations[metal3.ClusterAnnotation]; named != "" || !set {
				t.Errorf("the BareMetalHost names %q", named)
			}
		})
	}
}

func TestAReclaimThatFailsEarlyStillCounts(t *testing.T) {
	t.Parallel()
	c, s := realCluster(t), siteOn(t, ownHub(t, rig.Options{Args: []string{"--max-reclaims", "1", "--agent-image", "example.test/agent"}}))
	s.importCluster(c)
	env := s.infraEnv("lab", "")
	first, second := s.written(c, env, 0), s.written(c, env, 1)
	first.join()
	second.join()
	s.loseAccess()
	first.edit("spec: {clusterDeploymentName: null}")
	first.reaches(v1beta1.StateUnbindingPendingUserAction)
	second.edit("spec: {clusterDeploymentName: null}")
	s.remove(second.says(v1beta1.ConditionSpecSynced, "False", "still bound", "--max-reclaims"))
	second.says(v1beta1.ConditionCleanup, "has no kubeconfig")
}

func TestUnbindingPastTheCapChangesNothingAndCanBeUndone(t *testing.T) {
	t.Parallel()
	c, s := realCluster(t), siteOn(t, ownHub(t, rig.Options{Args: []string{"--max-reclaims", "1", "--agent-image", "example.test/agent"}}))
	s.importCluster(c)
	env := s.infraEnv("lab", "")
	var nodes []*node
	for i := range 3 {
		nodes = append(nodes, s.written(c, env, i))
		nodes[i].join()
	}
	first, spared, last := nodes[0], nodes[1], nodes[2]
	first.edit("spec: {clusterDeploymentName: null}")
	first.reaches(v1beta1.StateReclaimingRebooting)
	receipts := spared.receipts()
	for _, n := range nodes[1:] {
		n.edit("spec: {clusterDeploymentName: null}")
		n.says(v1beta1.ConditionSpecSynced, "False", "still bound", "--max-reclaims")
	}
	spared.bind()
	agent := spared.says(v1beta1.ConditionSpecSynced, "True")
	first.powerOn()
	last.reaches(v1beta1.StateReclaimingRebooting)
	if agent.Status.DebugInfo.State != v1beta1.StateAddedToExistingCluster || spared.object().Spec.Unschedulable || len(spared.record().Released) > 0 || !slices.Equal(spared.receipts(), receipts) {
		t.Errorf("the host that was spared has the record %+v", spared.record())
	}
	s.prints(0, "pause")
	s.remove(agent)
	if spared.says(v1beta1.ConditionCleanup, "The hub is paused"); spared.object() == nil {
		t.Fatal("the Node was removed during the pause")
	}
	s.prints(0, "resume")
	if s.awaitGone(agent); spared.object() != nil {
		t.Error("the Node remains")
	}
}

func TestAPauseHoldsPowerBeforeTheHubHasNoticedIt(t *testing.T) {
	t.Parallel()
	s := siteOn(t, ownHub(t, rig.Options{PlainHTTP: true}))
	v := s.server(0, bmctest.Quirks{})
	reached, release := v.HoldOverride()
	defer release()
	s.importSite([]*server{v})
	eventually(t, "the start is being prepared", reached)
	s.prints(0, "pause")
	release()
	if v.says("the hub is paused"); v.Seen().On {
		t.Fatal("the machine was started during the pause")
	}
	s.prints(0, "resume")
	v.hasBooted("Cd")

	machine := v.says(metal3.ReasonMediaMounted)
	s.prints(0, "pause")
	s.edit(machine, "spec: {online: false}")
	if v.says("spec.online is false"); !v.Seen().On {
		t.Fatal("the machine was powered off during the pause")
	}
	s.prints(0, "resume")
	eventually(t, "the machine is off", func() bool { return !v.Seen().On })
}

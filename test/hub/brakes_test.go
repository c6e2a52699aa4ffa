package hub_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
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
	if installed.writes.Load()+erased.writes.Load() > 0 || installed.record().Phase() == host.PhaseOffered {
		t.Fatal("something began during the pause")
	}
	s.prints(0, "resume")
	installed.bootFiles()
	must.Contain(t, <-erasing, "Erased 1 disk ")
	v.says("MediaMounted")
}

func TestAnInterruptedErasureIsWithdrawn(t *testing.T) {
	t.Parallel()
	s := siteOn(t, ownHub(t, rig.Options{}))
	s.profile("os", "None", "")
	m := s.boot(s.infraEnv("lab", ""), 0)
	m.reaches(v1beta1.StateKnownUnbound)
	s.prints(0, "pause")
	log := filepath.Join(t.TempDir(), "log")
	output := must.Get(os.Create(log))(t)
	defer output.Close()
	erase := s.Command(t.Context(), "erase", m.name, "--disk", "sdb", "--yes", "-n", s.namespace)
	erase.Stdout, erase.Stderr = output, output
	must.Succeed(t, erase.Start())
	said := func() string { return string(must.Get(os.ReadFile(log))(t)) }
	eventually(t, "the command names the pause", func() bool { return strings.Contains(said(), "The hub is paused") })
	m.says(v1alpha1.ConditionDisksErased, "About to erase")
	s.prints(0, "why "+m.name, "About to erase", "To withdraw")
	must.Succeed(t, erase.Process.Signal(syscall.SIGTERM))
	if err := erase.Wait(); err == nil || !strings.Contains(said(), "interrupted; nothing of") {
		t.Errorf("it ended with %v: %s", err, said())
	}
	s.prints(0, "resume")
	eventually(t, "the request is gone", func() bool { return m.record().Erasure == nil })
	m.install("os")
	if m.bootFiles(); m.record().Erasure != nil {
		t.Errorf("the host has the erasure %+v", m.record().Erasure)
	}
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

package hub_test

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/agent/sim"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/timeline"
	"github.com/rackwake/rackwake/test/rig"
)

// uploaded returns the URL of a new host's log.
func (s *site) uploaded(env *v1beta1.InfraEnv, number int, log []byte) string {
	p := s.speaker(s.bootConfig(env.Status.BootArtifacts.DiscoveryIgnitionURL), sim.Inventory(s.namespace, number))
	m := must.Get(p.register())(s.t)
	must.Succeed(s.t, p.PutLog(s.t.Context(), p.host, log))
	return m.await(func(a *v1beta1.Agent) bool { return a.Status.DebugInfo.LogsURL != "" }).Status.DebugInfo.LogsURL
}

func TestLogsKeepToTheirShareOfTheDataDirectory(t *testing.T) {
	t.Parallel()
	s := siteOn(t, ownHub(t, rig.Options{Args: []string{"--data-size-limit", "2M"}}))
	env, log := s.infraEnv("lab", ""), bytes.Repeat([]byte("a line\n"), 9000)
	older, newer := s.uploaded(env, 0, log), s.uploaded(env, 1, log)
	if dropped, kept := s.fetch(older), s.fetch(newer); dropped.Status != http.StatusGone || !bytes.Equal(kept.Body, log) {
		t.Errorf("the answers are %d and %d", dropped.Status, kept.Status)
	}
}

func TestAReplicaWithAnEarlierLogDoesNotServeIt(t *testing.T) {
	t.Parallel()
	s := siteOn(t, ownHub(t, rig.Options{Kubeconfig: ownCluster(t).KubeconfigPath()}))
	url := s.uploaded(s.infraEnv("lab", ""), 0, []byte("the last log\n"))
	must.Contain(t, string(s.fetch(url).Body), "the last log")
	must.Succeed(t, os.WriteFile(must.Get(filepath.Glob(s.Dir + "/data/records/*.log"))(t)[0], []byte("another cluster's log\n"), 0o600))
	must.Contain(t, string(s.fetch(url).Body), timeline.NoLogText)
}

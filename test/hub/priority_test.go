package hub_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/agent/sim"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

func TestClaimsAndResultsGoAheadOfInventories(t *testing.T) {
	t.Parallel()
	const workers = 16
	var (
		jammed atomic.Bool
		held   atomic.Int64
		crowd  sync.WaitGroup
	)
	c, cleared := ownCluster(t), make(chan struct{})
	path := filepath.Join(t.TempDir(), "kubeconfig")
	must.Succeed(t, os.WriteFile(path, must.Get(rig.Interposer{Write: func(r *http.Request) rig.Fault {
		if jammed.Load() && strings.HasSuffix(r.URL.Path, "/agents") {
			held.Add(1)
			<-cleared
		}
		return rig.NoFault
	}}.Start(t.Context(), c.Config()))(t), 0o600))
	s := siteOn(t, ownHub(t, rig.Options{Kubeconfig: c.KubeconfigPath(), Account: path, Args: []string{"--leader-elect=false"}}))
	s.profile("os", "None", "")
	config := s.bootConfig(s.infraEnv("lab", "").Status.BootArtifacts.DiscoveryIgnitionURL)
	p := s.speaker(config, sim.Inventory(s.namespace, 0))
	m := must.Get(p.register())(t)
	m.install("os")
	offer := p.offer()

	defer crowd.Wait()
	defer close(cleared)
	jammed.Store(true)
	for i := range workers {
		newcomer := s.speaker(config, sim.Inventory(s.namespace, 1+i))
		crowd.Go(func() { _, _ = newcomer.register() })
	}
	eventually(t, "registrations hold every worker", func() bool { return held.Load() >= workers })
	var taken atomic.Bool
	crowd.Go(func() { taken.Store(p.PutInventory(t.Context(), p.host, p.registration.Inventory) == nil) })

	must.Get(p.Claim(t.Context(), p.host, wire.Claim{Attempt: offer.Attempt, BootID: p.registration.BootID, Disk: offer.Disk}))(t)
	must.Succeed(t, p.Report(t.Context(), p.host, wire.Progress{Attempt: offer.Attempt, Stage: wire.StageFailed}))
	if m.reaches(v1beta1.StateError); taken.Load() {
		t.Error("the inventory did not have to wait, so nothing was overtaken")
	}
}

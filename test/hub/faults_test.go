package hub_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/agent/sim"
	"github.com/rackwake/rackwake/internal/bmc/bmctest"
	"github.com/rackwake/rackwake/internal/firstboot"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/lab/cluster"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/test/rig"
)

// saboteur fails one write of one install, to the hub's API server or to the cluster's.
type saboteur struct {
	nth   int
	fault rig.Fault
	// path, if set, is in that of every write that counts.
	path string

	mu     sync.Mutex
	writes []string
}

func (s *saboteur) write(r *http.Request) rig.Fault {
	if !strings.Contains(r.URL.Path, s.path) {
		return rig.NoFault
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.writes = append(s.writes, r.Method+" "+r.URL.Path); len(s.writes) == s.nth {
		return s.fault
	}
	return rig.NoFault
}

func (s *saboteur) seen() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.writes
}

// faultyHub has a saboteur for each namespace.
type faultyHub struct {
	*rig.Hub
	lag       time.Duration
	saboteurs sync.Map
}

// hubBehind starts a hub that reaches a real API server through an interposer.
func hubBehind(t *testing.T, between rig.Interposer) *rig.Hub {
	t.Helper()
	c, path := ownCluster(t), filepath.Join(t.TempDir(), "kubeconfig")
	must.Succeed(t, os.WriteFile(path, must.Get(between.Start(t.Context(), c.Config()))(t), 0o600))
	return ownHub(t, rig.Options{Kubeconfig: c.KubeconfigPath(), Account: path, Args: []string{"--leader-elect=false", "--power-on-interval", "0"}})
}

func newFaultyHub(t *testing.T, lag time.Duration) *faultyHub {
	t.Helper()
	f := &faultyHub{lag: lag}
	f.Hub = hubBehind(t, rig.Interposer{Lag: lag, Write: func(r *http.Request) rig.Fault {
		_, rest, _ := strings.Cut(r.URL.Path, "/namespaces/")
		namespace, _, _ := strings.Cut(rest, "/")
		if s, known := f.saboteurs.Load(namespace); known {
			return s.(*saboteur).write(r)
		}
		return rig.NoFault
	}})
	return f
}

// An installFlow takes a host from power-on to its end, and returns a function that describes where things stand.
type installFlow func(f *faultyHub, s *site, c *cluster.Cluster, plan *saboteur) func() string

func (f *faultyHub) install(t *testing.T, c *cluster.Cluster, flow installFlow, plan *saboteur) func() string {
	t.Helper()
	s := siteOn(t, f.Hub)
	f.saboteurs.Store(s.namespace, plan)
	return flow(f, s, c, plan)
}

func (f *faultyHub) joining(s *site, c *cluster.Cluster, plan *saboteur) func() string {
	s.profile("edge", "Kubeadm", "")
	s.add(rig.ClusterManifests("edge", must.Get(rig.Interposer{Lag: f.lag, Write: plan.write}.Start(s.t.Context(), c.Config()))(s.t)))
	n := s.boot(s.infraEnv("lab", ""), 0).asNode(c)
	n.bind()
	n.firstToken().join()
	return n.describe
}

func (*faultyHub) alone(s *site, c *cluster.Cluster, _ *saboteur) func() string {
	s.profile("edge", "None", "")
	n := s.boot(s.infraEnv("lab", ""), 0).asNode(c)
	n.install("edge")
	n.firstBoot()
	n.reaches(v1beta1.StateInstalled)
	return n.describe
}

func (*faultyHub) racked(s *site, c *cluster.Cluster, _ *saboteur) func() string {
	s.profile("edge", "None", "")
	v := s.server(0, bmctest.Quirks{})
	s.importSite([]*server{v}, "--profile", "edge")
	n := v.run().asNode(c)
	n.firstBoot()
	n.reaches(v1beta1.StateInstalled)
	v.says("provisioned")
	eventually(s.t, "the image is ejected", func() bool { return !v.Seen().Inserted })
	return func() string {
		seen := v.Seen()
		return fmt.Sprintf("%s\nboots %v, on %t, inserted %t", n.describe(), seen.Boots, seen.On, seen.Inserted)
	}
}

func (n *node) describe() string {
	t, agent, record := n.site.t, n.agent(), n.record()
	text := fmt.Sprintf("state %s, stage %s, phase %s, owed %v, released %v, interruptions %d, finalizers %v, writes %d, receipt matches %t, requests",
		agent.Status.DebugInfo.State, agent.Status.Progress.CurrentStage, record.Phase(), record.Owed, record.Released, record.Attempt.Interruptions, agent.Finalizers,
		n.writes.Load(), fmt.Sprint(n.receipts()) == "["+record.Attempt.ID+"]")
	// The node makes both requests at once, so either may be first.
	for _, request := range slices.SortedFunc(slices.Values(agent.Status.CSRStatus.ApprovedCSRs), func(a, b v1beta1.ApprovedCSR) int { return strings.Compare(a.Type, b.Type) }) {
		text += " " + request.Type
	}
	for _, c := range agent.Status.Conditions {
		text += fmt.Sprintf("\n%s %s %s", c.Type, c.Status, c.Reason)
	}
	if object := n.object(); object != nil {
		_, err := n.admin.CoreV1().Secrets("kube-system").Get(t.Context(), "bootstrap-token-"+n.token[:6], metav1.GetOptions{})
		text += fmt.Sprintf("\nnode labels %v, token left %t", object.Labels, err == nil)
	}
	return text
}

func TestAHostThatCallsHomeAheadOfTheCacheIsHeard(t *testing.T) {
	t.Parallel()
	s := siteOn(t, newFaultyHub(t, 2*time.Second).Hub)
	s.profile("os", "None", "")
	m := s.boot(s.infraEnv("lab", ""), 0)
	m.install("os")
	select {
	case <-m.ended:
	case <-time.After(patience):
		t.Fatal("the host did not reboot")
	}
	url, token, _ := firstboot.CallHomeIn(must.Get(m.BootFiles())(t)["user-data"])
	if reply := must.Get(rig.Send(t.Context(), s.HTTP, http.MethodPost, url, nil, "Authorization", "Bearer "+token))(t); reply.Status >= http.StatusMultipleChoices {
		t.Fatalf("the answer is %d: %s", reply.Status, reply.Body)
	}
	m.reaches(v1beta1.StateInstalled)
}

func TestAnInventoryThatChangesBackAheadOfTheCacheIsKept(t *testing.T) {
	t.Parallel()
	s := siteOn(t, newFaultyHub(t, 2*time.Second).Hub)
	p := s.speaker(s.bootConfig(s.infraEnv("lab", "").Status.BootArtifacts.DiscoveryIgnitionURL), sim.Inventory(s.namespace, 0))
	m := must.Get(p.register())(t)
	m.reaches(v1beta1.StateKnownUnbound)
	// The host's poll is answered from the cache, so this shows that the cache has the last write.
	eventually(t, "the host hears its state", func() bool {
		return must.Get(p.Desired(t.Context(), p.host, ""))(t).State == string(v1beta1.StateKnownUnbound)
	})
	changed := p.registration.Inventory.Clone()
	changed.Hostname = "fleeting"
	must.Succeed(t, p.PutInventory(t.Context(), p.host, changed))
	must.Succeed(t, p.PutInventory(t.Context(), p.host, p.registration.Inventory))
	if stored := must.Get(hoststore.Read(m.agent()))(t).Inventory.Hostname; stored != p.registration.Inventory.Hostname {
		t.Errorf("the hub has kept the name %q", stored)
	}
}

func TestABMCsIdentityThatWasNotStoredIsReadAgainAheadOfItsPoll(t *testing.T) {
	t.Parallel()
	// The first write is the finalizer's.
	describe := newFaultyHub(t, 0).install(t, realCluster(t), (*faultyHub).racked, &saboteur{path: "/baremetalhosts/", nth: 2, fault: rig.FailBefore})
	must.Contain(t, describe(), "state installed", "boots [Cd],")
}

func TestInstallEndsTheSameWhicheverWriteFails(t *testing.T) {
	t.Parallel()
	c := realCluster(t)
	for _, lag := range []time.Duration{0, 700 * time.Millisecond} {
		hub := newFaultyHub(t, lag)
		for name, flow := range map[string]installFlow{"joining": (*faultyHub).joining, "alone": (*faultyHub).alone, "racked": (*faultyHub).racked} {
			t.Run(fmt.Sprintf("%s, cache %s behind", name, lag), func(t *testing.T) {
				t.Parallel()
				clean := &saboteur{}
				describe, want := hub.install(t, c, flow, clean), ""
				eventually(t, "the clean run has settled", func() bool {
					want = describe()
					return holdsAll(want, []string{"owed []", "writes 1, receipt matches true", "Installed True"}) && !strings.Contains(want, "token left true")
				})
				var plans []*saboteur
				for nth := range clean.seen() {
					plans = append(plans, &saboteur{nth: nth + 1, fault: rig.FailBefore}, &saboteur{nth: nth + 1, fault: rig.FailAfter})
				}
				if !testenv.Soak() {
					rand.New(rand.NewPCG(9, uint64(lag))).Shuffle(len(plans), func(i, j int) { plans[i], plans[j] = plans[j], plans[i] })
					plans = plans[:4]
				}
				t.Cleanup(func() {
					if !slices.ContainsFunc(plans, func(plan *saboteur) bool { return len(plan.seen()) >= plan.nth }) {
						t.Error("no write was made to fail")
					}
				})
				for _, plan := range plans {
					t.Run(fmt.Sprintf("write %d fails %s", plan.nth, map[rig.Fault]string{rig.FailBefore: "before", rig.FailAfter: "after"}[plan.fault]), func(t *testing.T) {
						t.Parallel()
						var got string
						defer func() {
							if t.Failed() {
								t.Logf("got:\n%s\nwant:\n%s\nwrites:\n%s", got, want, strings.Join(plan.seen(), "\n"))
							}
						}()
						describe := hub.install(t, c, flow, plan)
						eventually(t, "it ends as the clean run did", func() bool { got = describe(); return got == want })
						// The clean run's count includes the swaps that it lost, so another run may be shorter.
						if made := len(plan.seen()); made < plan.nth && plan.nth <= len(clean.seen())/2 {
							t.Errorf("only %d writes were made, so none failed", made)
						} else if made < plan.nth {
							t.Skipf("this run ended after %d writes", made)
						}
					})
				}
			})
		}
	}
}

//go:build bench

package bench_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

// plainClients is how many writes the baseline has in flight.
const plainClients = 32

// sum adds up the samples of a Prometheus page whose line matches.
func sum(b *testing.B, page []byte, pattern string) (total float64) {
	b.Helper()
	for _, line := range regexp.MustCompile("(?m)^"+pattern+".*").FindAllString(string(page), -1) {
		total += must.Get(strconv.ParseFloat(line[strings.LastIndex(line, " ")+1:], 64))(b)
	}
	return total
}

// awaitGauge looks less often as time passes, so that looking costs little.
func (f *fleet) awaitGauge(b *testing.B, name string, want int) {
	b.Helper()
	for began := time.Now(); ; time.Sleep(max(50*time.Millisecond, time.Since(began)/50)) {
		got := int(sum(b, must.Get(rig.Fetch(b.Context(), http.DefaultClient, f.AdminURL+"/metrics", "Accept-Encoding", "identity"))(b).Body, regexp.QuoteMeta(name)))
		if got >= want {
			return
		} else if time.Since(began) > 20*time.Minute {
			b.Fatalf("%s is %d of %d", name, got, want)
		}
	}
}

// writes is the API server's own count of the hub's tries at writing Agents.
func (f *fleet) writes(b *testing.B) float64 { b.Helper(); return f.writesWith(b, `\d+`) }

// writesWith counts those whose status code matches.
func (f *fleet) writesWith(b *testing.B, code string) float64 {
	b.Helper()
	page := must.Get(f.cluster.Client().Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(b.Context()))(b)
	total := sum(b, page, `apiserver_request_total\{code="`+code+`".*resource="agents".*verb="(POST|PUT|PATCH)"`)
	if total == 0 {
		b.Fatal("the API server's metrics show no write of an Agent")
	}
	return total
}

func (f *fleet) anyAgent(b *testing.B) *v1beta1.Agent {
	b.Helper()
	var agents v1beta1.AgentList
	must.Succeed(b, f.List(b.Context(), &agents, client.Limit(1)))
	return &agents.Items[0]
}

// timePage asks what the fleet page asks: first for every row, then for changes.
func (f *fleet) timePage(b *testing.B) (whole, poll time.Duration) {
	b.Helper()
	must.Succeed(b, f.Add(b.Context(), "default", `{apiVersion: v1, kind: ServiceAccount, metadata: {name: viewer}}`))
	must.Succeed(b, f.Add(b.Context(), "", `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: viewer},
  roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: ServiceAccount, name: viewer, namespace: default}]}`))
	token := must.Get(f.cluster.Client().CoreV1().ServiceAccounts("default").CreateToken(b.Context(), "viewer", &authenticationv1.TokenRequest{}, metav1.CreateOptions{}))(b).Status.Token
	time.Sleep(time.Second)
	var view struct {
		Revision, Members string
		Rows              []json.RawMessage
	}
	ask := func() {
		reply := must.Get(rig.Fetch(b.Context(), http.DefaultClient, f.AdminURL+"/api/hosts?since="+view.Revision+"&members="+view.Members, "Authorization", "Bearer "+token))(b)
		must.Succeed(b, json.Unmarshal(reply.Body, &view))
	}
	if whole = timed(ask); len(view.Rows) == 0 {
		b.Fatal("the page has no host")
	}
	return whole, timed(ask)
}

// afresh gives a baseline what the hub began with: an API server that is empty, and has not warmed up.
func (f *fleet) afresh(b *testing.B) *fleet {
	b.Helper()
	f.Process.Kill()
	f.cluster.Stop()
	f = newFleet(b)
	settle()
	f.Process.Kill()
	return f
}

func inParallel(b *testing.B, count int, work func(int) error) {
	b.Helper()
	var group errgroup.Group
	group.SetLimit(plainClients)
	for i := range count {
		group.Go(func() error { return work(i) })
	}
	must.Succeed(b, group.Wait())
}

// wave is what it took for a number of hosts to boot at once. CPU times are a host's share, in milliseconds.
type wave struct {
	seconds, baseline, hubCPU, ownCPU, writes, memory float64
	// upkeep is the part of hubCPU that the same polls cost at rest. Only a thorough turn measures it.
	upkeep float64
}

// A short wave is at the mercy of the API server's collector, so each size has several turns.
func BenchmarkFleet(b *testing.B) {
	for _, size := range []struct{ hosts, turns int }{{100, 3}, {500, 7}}[:sized(2, 0)] {
		b.Run(strconv.Itoa(size.hosts), func(b *testing.B) {
			var waves []wave
			for range size.turns {
				waves = append(waves, benchmarkWave(b, size.hosts, false))
			}
			reportWaves(b, size.hosts, waves, 150)
		})
	}
	// The machine's speed drifts by as much as the two sizes differ, so they take turns and are compared in pairs.
	few, many := sized(1000, 10), sized(10000, 100)
	b.Run(fmt.Sprint(few, " and ", many), func(b *testing.B) {
		var small, large []wave
		var ratios []float64
		for turn := range sized(3, 1) {
			small, large = append(small, benchmarkWave(b, few, false)), append(large, benchmarkWave(b, many, turn == 0))
			ratios = append(ratios, large[turn].hubCPU/small[turn].hubCPU)
		}
		reportWaves(b, few, small, 1024)
		reportWaves(b, many, large, 1024)
		typical := slices.Index(ratios, median(ratios))
		row(fmt.Sprintf("Hub's CPU time a host at %d, against %d %s", many, few, rangeOf(ratios)), large[typical].hubCPU, small[typical].hubCPU, "ms", 1, 0)
		figure("Of that, the polls of hosts that came earlier, at their cost at rest", large[0].upkeep, "ms", noTarget)
	})
}

func rangeOf(ratios []float64) string {
	return fmt.Sprintf("(%.2fx to %.2fx)", slices.Min(ratios), slices.Max(ratios))
}

func reportWaves(b *testing.B, hosts int, waves []wave, memoryLimit float64) {
	b.Helper()
	each := func(of func(wave) float64) (values []float64) {
		for _, w := range waves {
			values = append(values, of(w))
		}
		return values
	}
	ratios := each(func(w wave) float64 { return w.seconds / w.baseline })
	typical := waves[slices.Index(ratios, median(ratios))]
	row(ofFleet(hosts, "until all are validated "+rangeOf(ratios)), typical.seconds, typical.baseline, "s", 1.5, 0)
	figure(ofFleet(hosts, "hub's CPU time a host"), median(each(func(w wave) float64 { return w.hubCPU })), "ms", noTarget)
	figure(ofFleet(hosts, "their own CPU time a host"), median(each(func(w wave) float64 { return w.ownCPU })), "ms", noTarget)
	writeCount(b, ofFleet(hosts, "Agent writes a host"), median(each(func(w wave) float64 { return w.writes })), 3)
	figure(ofFleet(hosts, "memory"), median(each(func(w wave) float64 { return w.memory })), "MiB", memoryLimit)
}

func ofFleet(hosts int, work string) string {
	return fmt.Sprintf("%d simulated hosts: %s", hosts, work)
}

// benchmarkWave, if thorough, also measures the hub before the wave, at rest and after a restart.
func benchmarkWave(b *testing.B, hosts int, thorough bool) (w wave) {
	f, count := newFleet(b), float64(hosts)
	settle()
	if thorough {
		figure("Memory with no host", memory(b, f.Process.PID(), "VmRSS"), "MiB", 60)
	}
	spent := cpuTime(b, f.Process.PID())
	agents := f.simulate(b, hosts)
	var polling time.Duration
	w.seconds = timed(func() { polling = agents.awaitValidated(b) }).Seconds()
	w.ownCPU, w.hubCPU = milliseconds(cpuTime(b, agents.PID()))/count, milliseconds(cpuTime(b, f.Process.PID())-spent)/count
	f.awaitGauge(b, "rackwake_agent_polls_open", hosts*99/100)
	settle()
	w.writes, w.memory = f.writes(b)/count, memory(b, f.Process.PID(), "VmRSS")
	if thorough {
		w.upkeep = benchmarkRest(b, f, hosts) / count * milliseconds(polling) / count
		benchmarkRestart(b, f, hosts)
	}
	like := f.anyAgent(b)
	agents.Kill()
	f = f.afresh(b)
	defer f.cluster.Stop()
	w.baseline = timed(func() {
		inParallel(b, hosts, func(int) error { _, err := sameWrites(b.Context(), f, like); return err })
	}).Seconds()
	return w
}

// benchmarkRest returns the cores that the hub uses.
func benchmarkRest(b *testing.B, f *fleet, hosts int) float64 {
	written, spent := f.writes(b), cpuTime(b, f.Process.PID())
	rest := sized(2*wire.PollTimeout, wire.PollTimeout+time.Second)
	time.Sleep(rest)
	cores := float64(cpuTime(b, f.Process.PID())-spent) / float64(rest)
	figure(ofFleet(hosts, "CPU at rest"), cores, "cores", 0.25)
	writeCount(b, ofFleet(hosts, "writes at rest"), f.writes(b)-written, 0)
	figure(ofFleet(hosts, "memory at rest"), memory(b, f.Process.PID(), "VmRSS"), "MiB", 1024)
	return cores
}

func benchmarkRestart(b *testing.B, f *fleet, hosts int) {
	written := f.writes(b)
	whole, poll := f.timePage(b)
	f.Process.Kill()
	back := timed(func() {
		must.Succeed(b, f.Resume(b.Context()))
		f.awaitGauge(b, "rackwake_agent_polls_open", hosts)
	})
	// Polls need no leader, and the controllers start only once the old lease has run out.
	f.awaitGauge(b, `controller_runtime_reconcile_total{controller="agent"`, hosts)
	settle()
	writeCount(b, ofFleet(hosts, "writes after a restart"), f.writes(b)-written, 0)
	figure(ofFleet(hosts, "memory after a restart"), memory(b, f.Process.PID(), "VmRSS"), "MiB", 1024)
	listing := timed(func() { must.Succeed(b, f.List(b.Context(), &v1beta1.AgentList{})) })
	row(ofFleet(hosts, "the page's first table, against one list"), whole.Seconds(), listing.Seconds(), "s", 0, noTarget)
	row(ofFleet(hosts, "the page's refresh, against one list"), poll.Seconds(), listing.Seconds(), "s", 0, noTarget)
	row(ofFleet(hosts, "all polling after a restart, against one list"), back.Seconds(), listing.Seconds(), "s", 0, noTarget)
}

func BenchmarkThousandInstalls(b *testing.B) {
	hosts := sized(1000, 10)
	f, ctx := newFleet(b), b.Context()
	image := agenttest.Serve(b, agenttest.Image(b, 512))
	must.Succeed(b, f.Add(ctx, "default", rig.ProfileManifest("small", image.URL, image.SHA256, "CloudInit", "None", "")))
	agents := f.simulate(b, hosts)
	ours := timed(func() {
		agents.awaitValidated(b)
		var list v1beta1.AgentList
		must.Succeed(b, f.List(ctx, &list))
		inParallel(b, hosts, func(i int) error {
			return f.Edit(ctx, &list.Items[i], "{metadata: {annotations: {rackwake.dev/install-profile: small}}, spec: {approved: true}}")
		})
		f.awaitGauge(b, `rackwake_hosts{state="installed"}`, hosts)
	})
	// The baseline makes only the writes that were stored, since lost races are a cost of ours.
	tries, each, like := f.writes(b)/float64(hosts), f.writesWith(b, `20\d`)/float64(hosts), f.anyAgent(b)
	agents.Kill()
	f = f.afresh(b)
	plain := timed(func() {
		inParallel(b, hosts, func(int) error {
			agent, err := sameWrites(ctx, f, like)
			for i := 2; err == nil && i < int(each+0.5); i++ {
				err = f.Edit(ctx, agent, fmt.Sprintf("metadata: {annotations: {step: '%d'}}", i))
			}
			return err
		})
	})
	figure(fmt.Sprintf("%d simulated installs: Agent writes a host (of %.1f tries)", hosts, tries), each, "", noTarget)
	row(fmt.Sprintf("%d simulated installs: from registration to installed", hosts), ours.Seconds(), plain.Seconds(), "s", 0, noTarget)
}

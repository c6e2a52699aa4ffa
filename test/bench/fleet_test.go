//go:build bench

package bench_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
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
	"github.com/rackwake/rackwake/internal/lab/proc"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

// plainClients is how many writes the baseline has in flight.
const plainClients = 32

// settling lets a hub and its API server finish starting.
const settling = 5 * time.Second

// simulator runs the real agent on fake hardware, in a process of its own.
type simulator struct {
	*proc.Process
	hosts   int
	console *bufio.Scanner
}

func (f *fleet) simulate(b *testing.B, hosts int) *simulator {
	b.Helper()
	output, input, err := os.Pipe()
	check(b, err)
	defer input.Close()
	command := f.Command(b.Context(), "simulate", "--infraenv", "default/lab", "--hosts", strconv.Itoa(hosts), "--disk-dir", b.TempDir())
	command.Stdout, command.Stderr = input, input
	s := &simulator{must(proc.Start(command))(b), hosts, bufio.NewScanner(output)}
	b.Cleanup(func() { s.Kill(); output.Close() })
	check(b, output.SetReadDeadline(time.Now().Add(20*time.Minute)))
	s.console.Scan() // Its first line says that the hosts are starting.
	return s
}

// awaitValidated returns once every host has heard that it passes its checks.
// Asking the hub's metrics instead would take processor time from the work that is measured.
func (s *simulator) awaitValidated(b *testing.B) {
	b.Helper()
	for heard := map[string]bool{}; len(heard) < s.hosts; {
		if !s.console.Scan() {
			b.Fatalf("%d of %d hosts were validated: %v", len(heard), s.hosts, s.console.Err())
		}
		if name, state, _ := strings.Cut(s.console.Text(), ": "); strings.HasPrefix(state, string(v1beta1.StateKnownUnbound)) {
			heard[name] = true
		}
	}
	// A full pipe would stop the hosts.
	go func() {
		for s.console.Scan() {
			continue
		}
	}()
}

// sum adds up the samples of a Prometheus page whose line matches.
func sum(b *testing.B, page []byte, pattern string) (total float64) {
	b.Helper()
	for _, line := range regexp.MustCompile("(?m)^"+pattern+".*").FindAllString(string(page), -1) {
		total += must(strconv.ParseFloat(line[strings.LastIndex(line, " ")+1:], 64))(b)
	}
	return total
}

// awaitGauge looks less often as time passes, so that looking costs little.
func (f *fleet) awaitGauge(b *testing.B, name string, want int) {
	b.Helper()
	for began := time.Now(); ; time.Sleep(max(50*time.Millisecond, time.Since(began)/50)) {
		got := int(sum(b, must(rig.Fetch(b.Context(), http.DefaultClient, f.AdminURL+"/metrics", "Accept-Encoding", "identity"))(b).Body, regexp.QuoteMeta(name)))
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
	page := must(f.cluster.Client().Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(b.Context()))(b)
	return sum(b, page, `apiserver_request_total\{code="`+code+`".*resource="agents".*verb="(POST|PUT|PATCH)"`)
}

func (f *fleet) anyAgent(b *testing.B) *v1beta1.Agent {
	b.Helper()
	var agents v1beta1.AgentList
	check(b, f.List(b.Context(), &agents, client.Limit(1)))
	return &agents.Items[0]
}

// timePage asks what the fleet page asks: first for every row, then for changes.
func (f *fleet) timePage(b *testing.B) (whole, poll time.Duration) {
	b.Helper()
	check(b, f.Add(b.Context(), "default", `{apiVersion: v1, kind: ServiceAccount, metadata: {name: viewer}}`))
	check(b, f.Add(b.Context(), "", `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: viewer},
  roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: ServiceAccount, name: viewer, namespace: default}]}`))
	token := must(f.cluster.Client().CoreV1().ServiceAccounts("default").CreateToken(b.Context(), "viewer", &authenticationv1.TokenRequest{}, metav1.CreateOptions{}))(b).Status.Token
	time.Sleep(time.Second)
	var view struct {
		Revision, Members string
		Rows              []json.RawMessage
	}
	ask := func() {
		reply := must(rig.Fetch(b.Context(), http.DefaultClient, f.AdminURL+"/api/hosts?since="+view.Revision+"&members="+view.Members, "Authorization", "Bearer "+token))(b)
		check(b, json.Unmarshal(reply.Body, &view))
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
	time.Sleep(settling)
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
	check(b, group.Wait())
}

func BenchmarkFleet(b *testing.B) {
	cost := map[int]float64{}
	for _, hosts := range []int{100, 500, 1000, 10000} {
		b.Run(strconv.Itoa(hosts), func(b *testing.B) { cost[hosts] = benchmarkFleet(b, hosts) })
	}
	if cost[10000] > 0 && cost[1000] > 0 {
		row("Hub's CPU time a host at 10000, against that at 1000", cost[10000], cost[1000], "ms", 1, 0)
	}
}

// benchmarkFleet returns the hub's CPU time for each host, in milliseconds.
func benchmarkFleet(b *testing.B, hosts int) float64 {
	f, count := newFleet(b), float64(hosts)
	time.Sleep(settling)
	name := func(work string) string { return fmt.Sprintf("%d simulated hosts: %s", hosts, work) }
	resident := func(work string, limit float64) {
		pid := f.Process.PID()
		figure(name(fmt.Sprintf("%s (%.0f not from files)", work, memory(b, pid, "RssAnon"))), memory(b, pid, "VmRSS"), "MiB", limit)
	}
	if hosts == 500 {
		resident("memory before any", 60)
	}
	spent := cpuTime(b, f.Process.PID())
	agents := f.simulate(b, hosts)
	ours := timed(func() { agents.awaitValidated(b) })
	figure(name("their own CPU time a host"), milliseconds(cpuTime(b, agents.PID()))/count, "ms", noTarget)
	cost := milliseconds(cpuTime(b, f.Process.PID())-spent) / count
	figure(name("hub's CPU time a host"), cost, "ms", noTarget)
	f.awaitGauge(b, "rackwake_agent_polls_open", hosts*99/100)
	time.Sleep(5 * time.Second)
	written := f.writes(b)
	figure(name("Agent writes a host"), written/count, "", 3)
	resident("memory", map[int]float64{100: 150, 500: 150, 1000: 1024, 10000: 1024}[hosts])

	if hosts == 10000 {
		spent = cpuTime(b, f.Process.PID())
		time.Sleep(2 * wire.PollTimeout)
		figure(name("CPU at rest"), float64(cpuTime(b, f.Process.PID())-spent)/float64(2*wire.PollTimeout), "cores", 0.25)
		figure(name("writes at rest"), f.writes(b)-written, "", 0)
		resident("memory at rest", 1024)
		whole, poll := f.timePage(b)
		f.Process.Kill()
		back := timed(func() {
			check(b, f.Resume(b.Context()))
			f.awaitGauge(b, "rackwake_agent_polls_open", hosts)
		})
		figure(name("writes after a restart"), f.writes(b)-written, "", 0)
		resident("memory after a restart", 1024)
		listing := timed(func() { check(b, f.List(b.Context(), &v1beta1.AgentList{})) })
		row(name("the page's first table, against one list"), whole.Seconds(), listing.Seconds(), "s", 0, noTarget)
		row(name("the page's refresh, against one list"), poll.Seconds(), listing.Seconds(), "s", 0, noTarget)
		row(name("all polling after a restart, against one list"), back.Seconds(), listing.Seconds(), "s", 0, noTarget)
	}
	like := f.anyAgent(b)
	agents.Kill()
	f = f.afresh(b)
	plain := timed(func() {
		inParallel(b, hosts, func(int) error { _, err := sameWrites(b.Context(), f, like); return err })
	})
	row(name("until all are validated"), ours.Seconds(), plain.Seconds(), "s", 1.5, 0)
	return cost
}

func BenchmarkThousandInstalls(b *testing.B) {
	const hosts = 1000
	f, ctx := newFleet(b), b.Context()
	image := agenttest.Serve(b, agenttest.Image(b, 512))
	check(b, f.Add(ctx, "default", rig.ProfileManifest("small", image.URL, image.SHA256, "CloudInit", "None", "")))
	agents := f.simulate(b, hosts)
	ours := timed(func() {
		agents.awaitValidated(b)
		var list v1beta1.AgentList
		check(b, f.List(ctx, &list))
		inParallel(b, hosts, func(i int) error {
			return f.Edit(ctx, &list.Items[i], "{metadata: {annotations: {rackwake.dev/install-profile: small}}, spec: {approved: true}}")
		})
		f.awaitGauge(b, `rackwake_hosts{state="installed"}`, hosts)
	})
	// The baseline makes only the writes that were stored, since lost races are a cost of ours.
	tries, each, like := f.writes(b)/hosts, f.writesWith(b, `20\d`)/hosts, f.anyAgent(b)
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
	figure(fmt.Sprintf("1000 simulated installs: Agent writes a host (of %.1f tries)", tries), each, "", noTarget)
	row("1000 simulated installs: from registration to installed", ours.Seconds(), plain.Seconds(), "s", 0, noTarget)
}

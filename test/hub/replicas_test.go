package hub_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/bmc/bmctest"
	"github.com/rackwake/rackwake/internal/fleet"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/keyring"
	"github.com/rackwake/rackwake/internal/lab/cluster"
	"github.com/rackwake/rackwake/internal/lab/proc"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/peers"
	"github.com/rackwake/rackwake/internal/presence"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

// replica is a hub whose ways to the API server and from its peers can be cut.
type replica struct {
	*rig.Hub
	address         string
	toAPI, fromPeer *rig.Relay
	// service is the address that the replicas share.
	service  *rig.Relay
	isCutOff bool
}

func (r *replica) cutOff() {
	r.toAPI.Point()
	r.fromPeer.Point()
	r.isCutOff = true
}

func (r *replica) reconnect(c *cluster.Cluster) {
	r.toAPI.Point(c.Address())
	r.fromPeer.Point(r.address)
	r.isCutOff = false
}

// startReplicas runs two hubs under the chart's ServiceAccount, behind one address.
func startReplicas(t *testing.T, c *cluster.Cluster, args ...string) (replicas []*replica) {
	t.Helper()
	account := must.Get(os.ReadFile(must.Get(rig.InstallChart(t.Context(), c, t.TempDir()))(t)))(t)
	service := must.Get(rig.NewRelay(t.Context()))(t)
	for _, port := range must.Get(proc.FreePorts(2))(t) {
		r := &replica{service: service, address: "127.0.0.1:" + port, toAPI: must.Get(rig.NewRelay(t.Context(), c.Address()))(t)}
		r.fromPeer = must.Get(rig.NewRelay(t.Context(), r.address))(t)
		path := filepath.Join(t.TempDir(), "kubeconfig")
		must.Succeed(t, os.WriteFile(path, bytes.ReplaceAll(account, []byte(c.Address()), []byte(r.toAPI.Addr().String())), 0o600))
		r.Hub = ownHub(t, rig.Options{Kubeconfig: c.KubeconfigPath(), Account: path, Args: append([]string{
			"--listen", r.address, "--advertise", service.Addr().String(), "--peer-address", r.fromPeer.Addr().String(),
		}, args...)})
		replicas = append(replicas, r)
	}
	service.Point(replicas[0].address, replicas[1].address)
	return replicas
}

// direct turns a URL of the hub into one of this replica.
func (r *replica) direct(url string) string {
	_, path, _ := strings.Cut(strings.TrimPrefix(url, "https://"), "/")
	return "https://" + r.address + "/" + path
}

// sharedInfraEnv returns once every replica's cache has the InfraEnv.
func (s *site) sharedInfraEnv(replicas ...*replica) *v1beta1.InfraEnv {
	s.t.Helper()
	env := s.infraEnv("lab", "")
	for _, r := range replicas {
		s.answers(r.direct(env.Status.ISODownloadURL), http.StatusPartialContent)
	}
	return env
}

func (r *replica) leads(t *testing.T) bool {
	var health fleet.Health
	reply, err := rig.Fetch(t.Context(), r.HTTP, "https://"+r.address+fleet.HealthPath)
	return err == nil && json.Unmarshal(reply.Body, &health) == nil && health.Leader
}

// awaitLeader also plays the kubelet: a replica that has lost the lead ends, and is started again.
func awaitLeader(t *testing.T, replicas []*replica) (leader, follower *replica) {
	t.Helper()
	eventually(t, "one replica leads", func() bool {
		for _, r := range replicas {
			if r.Process.Ended() != nil && !r.isCutOff {
				must.Succeed(t, r.Resume(t.Context()))
			}
		}
		if leader, follower = replicas[0], replicas[1]; follower.leads(t) {
			leader, follower = follower, leader
		}
		return leader.leads(t) && !follower.leads(t)
	})
	return leader, follower
}

// watchForDisconnections reports every Agent that is marked so while it should be running.
func watchForDisconnections(t *testing.T, s *site) {
	ended := make(chan struct{})
	t.Cleanup(func() { <-ended })
	c := s.WithWatch
	go func() {
		defer close(ended)
		for t.Context().Err() == nil {
			changes, err := c.Watch(t.Context(), &v1beta1.AgentList{}, client.InNamespace(s.namespace))
			if err != nil {
				time.Sleep(100 * time.Millisecond)
				continue
			}
			for change := range changes.ResultChan() {
				agent, ok := change.Object.(*v1beta1.Agent)
				if ok && (strings.HasPrefix(string(agent.Status.DebugInfo.State), "disconnected") || agent.Status.DebugInfo.State == v1beta1.StateError) {
					t.Errorf("%s: %s", agent.Name, agent.Status.DebugInfo.StateInfo)
				}
			}
		}
	}()
}

func TestInstallsSurviveADeadLeaderARestartedAPIServerAndACutOffReplica(t *testing.T) {
	t.Parallel()
	hosts := 24
	if testenv.Soak() {
		hosts = 200
	}
	c := ownCluster(t)
	replicas := startReplicas(t, c, "--max-installs", fmt.Sprint(hosts/8))
	s := siteOn(t, replicas[0].Hub)
	s.profile("os", "None", "")
	env := s.sharedInfraEnv(replicas...)
	watchForDisconnections(t, s)
	var machines []*machine
	for i := range hosts + 4 {
		machines = append(machines, s.boot(env, i))
	}
	idle, machines := machines[:4], machines[4:]

	whole := s.fetch(env.Status.ISODownloadURL).Body
	readFromBoth := func() {
		pieces := sha256.New()
		for i, step := 0, len(whole)/16+1; i*step < len(whole); i++ {
			pieces.Write(s.fetch(replicas[i%2].direct(env.Status.ISODownloadURL), "Range", fmt.Sprintf("bytes=%d-%d", i*step, (i+1)*step-1)).Body)
		}
		if want := sha256.Sum256(whole); len(whole) < 1<<16 || !bytes.Equal(pieces.Sum(nil), want[:]) {
			t.Error("ranges from both replicas do not add up to the image")
		}
	}

	// Each blow falls just after one of a quarter of the hosts has begun to write.
	for quarter, strike := range []func(leader, follower *replica){
		func(leader, _ *replica) { leader.Process.Kill() },
		func(_, _ *replica) { c.StopAPIServer() },
		func(_, follower *replica) { follower.cutOff() },
		func(leader, _ *replica) { leader.cutOff() },
	} {
		leader, follower := awaitLeader(t, replicas)
		batch := machines[quarter*hosts/4 : (quarter+1)*hosts/4]
		// One host is held back, so that the blow cannot come too late.
		batch[0].writing.Lock()
		letGo := sync.OnceFunc(batch[0].writing.Unlock)
		t.Cleanup(letGo)
		var approving errgroup.Group
		for _, m := range batch {
			agent := m.agent()
			approving.Go(func() error {
				return s.Edit(t.Context(), agent, "{metadata: {annotations: {rackwake.dev/install-profile: os}}, spec: {approved: true}}")
			})
		}
		must.Succeed(t, approving.Wait())
		eventually(t, "a host writes", func() bool {
			return slices.ContainsFunc(batch, func(m *machine) bool { return m.writes.Load() > 0 })
		})
		strike(leader, follower)
		letGo()
		// Only now, since hosts can finish while the API server has yet to call itself ready.
		if quarter == 1 {
			must.Succeed(t, c.StartAPIServer(t.Context()))
		}
		if follower.isCutOff {
			readFromBoth()
			eventually(t, "the follower sends hosts away", func() bool {
				return s.fetch("https://"+follower.address+wire.HostPath(s.namespace, idle[0].name, wire.ActionDesired)).Status == http.StatusServiceUnavailable
			})
			s.answers(follower.AdminURL+"/readyz?images", http.StatusOK)
		}
		for _, m := range batch {
			eventually(t, "the host has written its disk", func() bool { awaitLeader(t, replicas); return m.hasEnded() })
		}
		leader.reconnect(c)
		follower.reconnect(c)
	}
	awaitLeader(t, replicas)
	for _, m := range machines {
		m.firstBoot()
	}
	for _, m := range machines {
		if m.reaches(v1beta1.StateInstalled); m.writes.Load() != 1 || fmt.Sprint(m.receipts()) != "["+m.record().Attempt.ID+"]" {
			t.Errorf("%s was written %d times, and has the receipts %v", m.name, m.writes.Load(), m.receipts())
		}
	}

	readFromBoth()
	if testenv.Soak() {
		// Only after the limit of silence could the leader take the follower's hosts for lost.
		time.Sleep(host.SilenceLimit + time.Minute)
	}
	for _, m := range idle {
		m.says(v1beta1.ConditionConnected, "True")
	}
}

func TestLeaderKnowsWhichImagesAFollowerServedAndWhichOfItsHostsLive(t *testing.T) {
	t.Parallel()
	leader, follower := awaitLeader(t, startReplicas(t, ownCluster(t)))
	follower.service.Point(follower.address)
	s := siteOn(t, leader.Hub)
	env := s.sharedInfraEnv(leader, follower)
	v := s.server(2, bmctest.Quirks{})
	s.importSite([]*server{v})
	v.says(metal3.ReasonMediaMounted)
	s.answers(follower.direct(v.Seen().Image), http.StatusPartialContent)
	v.says(metal3.ReasonImageFetched)
	// The living host comes first, so that it would be the first to run out of time.
	living := s.boot(env, 0)
	before := v1beta1.FindCondition(living.reaches(v1beta1.StateKnownUnbound).Status.Conditions, v1beta1.ConditionConnected)
	silent := s.boot(env, 1)
	silent.reaches(v1beta1.StateKnownUnbound)
	silent.powerOff()
	time.Sleep(host.SilenceLimit)
	silent.reaches(v1beta1.StateDisconnectedUnbound)
	if after := v1beta1.FindCondition(living.agent().Status.Conditions, v1beta1.ConditionConnected); after.Status != before.Status || !after.LastTransitionTime.Equal(&before.LastTransitionTime) {
		t.Errorf("the living host has gone from %+v to %+v", before, after)
	}
	must.Contain(t, string(s.fetch(leader.AdminURL+"/metrics").Body), "\nrackwake_agent_polls_open 0\n")
}

func TestLeaderHearsOfItsPeersHostsAndJudgesNoneWhileAPeerIsMute(t *testing.T) {
	const limit = 12 * time.Second
	s, log := newSite(t), slog.New(slog.DiscardHandler)
	keys := must.Get(keyring.Load(t.Context(), s, s.namespace, []string{"hub.example.test"}, log))(t)
	listener := must.Get(tls.Listen("tcp", "127.0.0.1:0", &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: keys.Certificate}))(t)
	newReplica := func(address net.Addr) *peers.Replica {
		return &peers.Replica{
			Address: fmt.Sprint(address), Namespace: s.namespace, ServerName: "hub.example.test", CA: func() string { return keys.Active().CA },
			Live: s, Keys: keys, Presence: presence.New(limit, time.Now().Add(-time.Hour)), ImageReads: presence.New(limit, time.Now()), Log: log,
		}
	}
	leader, follower, mux := newReplica(nil), newReplica(listener.Addr()), http.NewServeMux()
	follower.Mount(mux)
	var mute, tellsOfReads atomic.Bool
	server := &http.Server{ReadHeaderTimeout: patience, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if mute.Load() || strings.HasSuffix(r.URL.Path, "/read") && !tellsOfReads.Load() {
			r.Header.Del("Authorization")
		}
		mux.ServeHTTP(w, r)
	})}
	go func() { _ = server.Serve(listener) }()
	defer func() { _ = server.Close() }()
	must.Succeed(t, follower.Renew(t.Context()))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go func() { _ = follower.Announce(ctx) }()
	go func() { _ = leader.Gather(ctx) }()
	becomes := func(name string, want host.Contact) {
		t.Helper()
		eventually(t, fmt.Sprint(name, " has the contact ", want), func() bool {
			follower.Presence.Touch(s.key("heard"), time.Now())
			got, _ := leader.Presence.Contact(s.key(name), time.Now())
			return got == want
		})
	}
	follower.Presence.Touch(s.key("silent"), time.Now().Add(-2*limit))
	becomes("heard", host.ContactRecent)
	becomes("silent", host.ContactLost)

	// Hosts were judged without the reads, and those that were missed meanwhile are caught up with.
	follower.ImageReads.Touch(s.key("image"), time.Now().Add(-time.Minute))
	tellsOfReads.Store(true)
	eventually(t, "the leader knows of the read", func() bool { return len(leader.ImageReads.Since(time.Time{})) == 1 })

	mute.Store(true)
	becomes("silent", host.ContactUnknown)
}

// largeImage returns flags for an image that no socket buffer holds, so that a hub is still sending when it stops.
func largeImage(t *testing.T, drainTimeout time.Duration) []string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "large.iso")
	must.Succeed(t, os.WriteFile(path, must.Get(os.ReadFile(builtInISO))(t), 0o600))
	must.Succeed(t, os.Truncate(path, 64<<20))
	return []string{"--discovery-image", path, "--drain-timeout", drainTimeout.String()}
}

func largeImageHub(t *testing.T, drainTimeout time.Duration) *rig.Hub {
	t.Helper()
	return must.Get(rig.Start(t.Context(), rig.Options{Dir: t.TempDir(), Args: largeImage(t, drainTimeout)}))(t).EndWith(t)
}

func TestAStoppingLeaderHandsOverWhileItsDownloadGoesOn(t *testing.T) {
	t.Parallel()
	leader, follower := awaitLeader(t, startReplicas(t, ownCluster(t), largeImage(t, time.Hour)...))
	s := siteOn(t, leader.Hub)
	url := leader.direct(s.sharedInfraEnv(leader, follower).Status.ISODownloadURL)
	response, err := s.HTTP.Do(must.Get(http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil))(t))
	must.Succeed(t, err)
	defer response.Body.Close()
	leader.Process.Signal(syscall.SIGTERM)
	eventually(t, "the follower leads", func() bool { return follower.leads(t) })
	must.Succeed(t, leader.Process.Ended())
	if size := must.Get(io.Copy(io.Discard, response.Body))(t); size < 64<<20 {
		t.Errorf("the download has %d bytes", size)
	}
	must.Succeed(t, leader.Process.Wait())
}

func TestStalledDownloadsHoldUpNeitherAnotherNorTheHubsEnd(t *testing.T) {
	t.Parallel()
	s := siteOn(t, largeImageHub(t, time.Second))
	url := s.infraEnv("lab", "").Status.ISODownloadURL
	alone := s.fetch(url).Body
	for range 30 {
		response, err := s.HTTP.Do(must.Get(http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil))(t))
		must.Succeed(t, err)
		t.Cleanup(func() { _ = response.Body.Close() })
	}
	if beside := s.fetch(url).Body; !strings.HasPrefix(url, "https:") || len(alone) < 64<<20 || !bytes.Equal(beside, alone) {
		t.Errorf("%s gave %d bytes alone, and %d that may differ beside stalled downloads", url, len(alone), len(beside))
	}
	must.Succeed(t, s.Stop())
}

func TestStoppingHubFinishesDownloadsAndIsNotReadyMeanwhile(t *testing.T) {
	t.Parallel()
	hub := largeImageHub(t, patience)
	s := siteOn(t, hub)
	env := s.infraEnv("lab", "")
	s.boot(env, 0).reaches(v1beta1.StateKnownUnbound)
	whole := s.fetch(env.Status.ISODownloadURL).Body
	response, err := s.HTTP.Do(must.Get(http.NewRequestWithContext(t.Context(), http.MethodGet, env.Status.ISODownloadURL, nil))(t))
	must.Succeed(t, err)
	stopped := make(chan error)
	go func() { stopped <- hub.Stop() }()
	eventually(t, "the hub is not ready", func() bool { return s.fetch(s.AdminURL+"/readyz").Status == http.StatusServiceUnavailable })
	s.answers(s.AdminURL+"/healthz", http.StatusOK)
	var rest bytes.Buffer
	must.Get(rest.ReadFrom(response.Body))(t)
	if must.Succeed(t, response.Body.Close()); !bytes.Equal(rest.Bytes(), whole) {
		t.Errorf("the download has %d of %d bytes", rest.Len(), len(whole))
	}
	must.Succeed(t, <-stopped)
}

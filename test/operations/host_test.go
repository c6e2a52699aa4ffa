package operations_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/agent"
	"github.com/rackwake/rackwake/internal/agent/disk"
	"github.com/rackwake/rackwake/internal/agent/sim"
	"github.com/rackwake/rackwake/internal/firstboot"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/ignition"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

// machine is the real agent on fake hardware that counts the times that it is written.
type machine struct {
	*sim.Machine
	site   *site
	config wire.BootConfig
	name   string
	stop   func()
	// beforeOpen and beforeWrite, if set, hold an install until they are closed.
	beforeOpen, beforeWrite chan struct{}
	writes                  atomic.Int64
}

type countedDisk struct {
	disk.Device
	begin func()
}

func (d countedDisk) WriteAt(p []byte, offset int64) (int, error) {
	d.begin()
	return d.Device.WriteAt(p, offset)
}

func (m *machine) pass(gate chan struct{}) {
	if gate != nil {
		select {
		case <-gate:
		case <-m.site.t.Context().Done():
		}
	}
}

func (m *machine) OpenDisk(d wire.Disk) (disk.Device, error) {
	m.pass(m.beforeOpen)
	device, err := m.Machine.OpenDisk(d)
	return countedDisk{device, sync.OnceFunc(func() { m.writes.Add(1); m.pass(m.beforeWrite) })}, err
}

func (s *site) bootConfig(env *v1beta1.InfraEnv) (config wire.BootConfig) {
	s.t.Helper()
	content := must.Get(ignition.FileIn(s.fetch(env.Status.BootArtifacts.DiscoveryIgnitionURL).Body, wire.BootConfigPath))(s.t)
	must.Succeed(s.t, json.Unmarshal(content, &config))
	return config
}

// newMachine returns a machine that is off, and has an image in its drive.
func (s *site) newMachine(config wire.BootConfig, number int) *machine {
	s.t.Helper()
	inventory := sim.Inventory(namespace, number)
	m := &machine{site: s, config: config, name: must.Get(agent.HostID(inventory))(s.t), stop: func() {}}
	m.Machine = must.Get(sim.NewMachine(inventory, s.t.TempDir()))(s.t)
	s.t.Cleanup(func() { m.stop() })
	return m
}

// reset boots the discovery image, and returns a channel that is closed once the hub has answered.
func (m *machine) reset() <-chan struct{} {
	m.stop()
	ctx, cancel := context.WithCancel(m.site.t.Context())
	registered, ended := make(chan struct{}), make(chan struct{})
	m.stop = func() { cancel(); <-ended }
	announce := sync.OnceFunc(func() { close(registered) })
	go func() {
		defer close(ended)
		_ = agent.Run(ctx, agent.Options{Config: m.config, Machine: m, Simulated: true, Observe: func(status agent.Status) {
			if status.Name != "" {
				announce()
			}
		}})
	}()
	return registered
}

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}

func (m *machine) boot() *machine {
	m.site.t.Helper()
	registered := m.reset()
	eventually(m.site.t, "the host has registered", func() bool { return isClosed(registered) })
	return m
}

func (m *machine) agent() *v1beta1.Agent {
	m.site.t.Helper()
	return await(m.site, m.name, func(*v1beta1.Agent) bool { return true })
}

func (m *machine) record() host.Record {
	m.site.t.Helper()
	return must.Get(hoststore.RecordOf(m.agent()))(m.site.t)
}

func (m *machine) reaches(state v1beta1.HostState) {
	m.site.t.Helper()
	await(m.site, m.name, func(a *v1beta1.Agent) bool { return a.Status.DebugInfo.State == state })
}

func (m *machine) reachesPhase(phase host.Phase) {
	m.site.t.Helper()
	await(m.site, m.name, func(a *v1beta1.Agent) bool {
		record, err := hoststore.RecordOf(a)
		return err == nil && record.Phase() == phase
	})
}

const (
	installChange = "{metadata: {annotations: {rackwake.dev/install-profile: os}}, spec: {approved: true}}"
	unbindChange  = "metadata: {annotations: {rackwake.dev/install-profile: null}}"
)

func (m *machine) edit(change string) {
	m.site.t.Helper()
	must.Succeed(m.site.t, m.site.Edit(m.site.t.Context(), m.agent(), change))
}

// firstBoot waits for the disk, and calls home as the system on it would.
func (m *machine) firstBoot() {
	t := m.site.t
	t.Helper()
	m.reachesPhase(host.PhaseWritten)
	url, token, _ := firstboot.CallHomeIn(must.Get(m.BootFiles())(t)["user-data"])
	eventually(t, "the hub takes the call", func() bool {
		reply, err := rig.Send(t.Context(), trusting(t, m.config.HubCA), http.MethodPost, url, nil, "Authorization", "Bearer "+token)
		return err == nil && reply.Status == http.StatusNoContent
	})
	m.reaches(v1beta1.StateInstalled)
}

func (m *machine) install() {
	m.site.t.Helper()
	m.edit(installChange)
	m.firstBoot()
}

// trusting returns a client that knows one CA, as an image does.
func trusting(t *testing.T, ca string) *http.Client {
	t.Helper()
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM([]byte(ca)) {
		t.Fatal("there is no CA")
	}
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
}

// mounted is an image that a BMC is reading.
type mounted struct {
	url, ca string
	content []byte
}

func (s *site) mount(env *v1beta1.InfraEnv) mounted {
	s.t.Helper()
	reply := s.fetch(env.Status.ISODownloadURL)
	if reply.Status != http.StatusOK {
		s.t.Fatalf("the image's URL gives %d: %s", reply.Status, reply.Body)
	}
	return mounted{env.Status.ISODownloadURL, s.bootConfig(env).HubCA, reply.Body}
}

func (m mounted) stillWorks(t *testing.T) {
	t.Helper()
	var reply rig.Reply
	eventually(t, "the mounted image is served", func() bool {
		reply, _ = rig.Fetch(t.Context(), trusting(t, m.ca), m.url)
		return reply.Status == http.StatusOK
	})
	if string(reply.Body) != string(m.content) {
		t.Error("the mounted URL gives other bytes")
	}
}

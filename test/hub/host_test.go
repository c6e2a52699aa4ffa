package hub_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/agent"
	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/agent/disk"
	"github.com/rackwake/rackwake/internal/agent/logfile"
	"github.com/rackwake/rackwake/internal/agent/sim"
	"github.com/rackwake/rackwake/internal/firstboot"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/ignition"
	"github.com/rackwake/rackwake/internal/lab/proc"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

// machine is the real agent on fake hardware.
type machine struct {
	*sim.Machine
	site      *site
	inventory wire.Inventory
	config    wire.BootConfig
	name      string
	stop      context.CancelFunc
	ended     chan struct{}
	// writes counts the times that a disk was opened and then changed.
	writes atomic.Int64
	// writing can be locked to keep the machine from changing its disk.
	writing sync.Mutex
}

func (m *machine) OpenDisk(d wire.Disk) (disk.Device, error) {
	device, err := m.Machine.OpenDisk(d)
	return watchedDisk{device, sync.OnceFunc(func() {
		m.writing.Lock()
		defer m.writing.Unlock()
		m.writes.Add(1)
	})}, err
}

func (m *machine) EditFiles(device disk.Device, part disk.Partition, edit func(*os.Root) error) error {
	return m.Machine.EditFiles(device.(watchedDisk).Device, part, edit)
}

type watchedDisk struct {
	disk.Device
	changed func()
}

func (d watchedDisk) WriteAt(p []byte, offset int64) (int, error) {
	d.changed()
	return d.Device.WriteAt(p, offset)
}

func (d watchedDisk) Zero(offset, length int64) error {
	d.changed()
	return d.Device.Zero(offset, length)
}

func (m *machine) hasEnded() bool {
	select {
	case <-m.ended:
		return true
	default:
		return false
	}
}

func (s *site) bootConfig(ignitionURL string) (config wire.BootConfig) {
	s.t.Helper()
	content := must.Get(ignition.FileIn(s.fetch(ignitionURL).Body, wire.BootConfigPath))(s.t)
	must.Succeed(s.t, json.Unmarshal(content, &config))
	return config
}

// boot powers on the site's machine with this number, and waits for its Agent.
func (s *site) boot(env *v1beta1.InfraEnv, number int, change ...func(*wire.Inventory)) *machine {
	s.t.Helper()
	m := &machine{site: s, inventory: sim.Inventory(s.namespace, number), config: s.bootConfig(env.Status.BootArtifacts.DiscoveryIgnitionURL)}
	m.inventory.Hostname = s.namespace + "-" + m.inventory.Hostname
	for _, apply := range change {
		apply(&m.inventory)
	}
	m.Machine = must.Get(sim.NewMachine(m.inventory, s.t.TempDir()))(s.t)
	m.powerOn()
	return m
}

func (m *machine) powerOn() {
	t := m.site.t
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	named, ended := make(chan string, 1), make(chan struct{})
	m.stop, m.ended = stop, ended
	log := must.Get(logfile.Open(filepath.Join(t.TempDir(), "log"), wire.MaxLogBytes))(t)
	go func() {
		defer close(ended)
		_ = agent.Run(ctx, agent.Options{Config: m.config, Machine: m, Simulated: true, Logger: slog.New(slog.NewTextHandler(log, nil)), Log: log.Bytes, Observe: func(status agent.Status) {
			if status.Name != "" && len(named) == 0 {
				named <- status.Name
			}
		}})
	}()
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("The log of %s ends:\n%s", m.name, proc.Tail(string(log.Bytes()), 5))
		}
		stop()
		<-ended
		_ = log.Close()
	})
	eventually(t, "the host has registered", func() bool { return len(named) > 0 })
	m.name = <-named
}

func (m *machine) powerOff() {
	m.stop()
	<-m.ended
}

func (m *machine) await(met func(*v1beta1.Agent) bool) *v1beta1.Agent {
	m.site.t.Helper()
	return await(m.site, m.name, met)
}

func (m *machine) agent() *v1beta1.Agent {
	m.site.t.Helper()
	return m.await(func(*v1beta1.Agent) bool { return true })
}

func (m *machine) record() host.Record {
	m.site.t.Helper()
	return must.Get(hoststore.RecordOf(m.agent()))(m.site.t)
}

func (m *machine) reaches(state v1beta1.HostState) *v1beta1.Agent {
	m.site.t.Helper()
	return m.await(func(a *v1beta1.Agent) bool { return a.Status.DebugInfo.State == state })
}

func (m *machine) reachesStage(stage wire.Stage) *v1beta1.Agent {
	m.site.t.Helper()
	return m.await(func(a *v1beta1.Agent) bool { return a.Status.Progress.CurrentStage == string(stage) })
}

// says waits until a condition holds all these texts.
func (m *machine) says(condition string, texts ...string) *v1beta1.Agent {
	m.site.t.Helper()
	return m.await(func(a *v1beta1.Agent) bool { return holdsAll(rig.Condition(a.Status.Conditions, condition), texts) })
}

func (m *machine) edit(change string, args ...any) {
	m.site.t.Helper()
	m.site.edit(m.agent(), change, args...)
}

func (m *machine) install(profile string) {
	m.site.t.Helper()
	m.edit("{metadata: {annotations: {rackwake.dev/install-profile: %s}}, spec: {approved: true}}", profile)
}

// bootFiles waits for the install to end, and returns its first-boot data.
func (m *machine) bootFiles() map[string][]byte {
	m.site.t.Helper()
	m.reachesStage(wire.StageRebooting)
	<-m.ended
	return must.Get(m.BootFiles())(m.site.t)
}

// firstBoot runs the script that the installed system would.
func (m *machine) firstBoot() string {
	t := m.site.t
	t.Helper()
	testenv.Tool(t, "curl")
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	shell := exec.CommandContext(ctx, testenv.Tool(t, "sh"))
	shell.Env = []string{"PATH=/usr/bin:/bin"}
	shell.Stdin = strings.NewReader(string(firstboot.ScriptIn(m.bootFiles()["user-data"])))
	return string(must.Get(shell.CombinedOutput())(t))
}

// profile serves a small disk image under an InstallProfile.
func (s *site) profile(name, join, more string) wire.OSImage {
	s.t.Helper()
	image := agenttest.Serve(s.t, agenttest.Image(s.t, 512))
	s.add(rig.ProfileManifest(name, image.URL, image.SHA256, "CloudInit", join, more))
	return image
}

// receipts counts the disks that hold a complete install.
func (m *machine) receipts() (attempts []string) {
	m.site.t.Helper()
	for _, disk := range must.Get(m.Inventory(m.site.t.Context()))(m.site.t).Disks {
		if disk.Receipt != nil && disk.Receipt.Complete {
			attempts = append(attempts, disk.Receipt.Attempt)
		}
	}
	return attempts
}

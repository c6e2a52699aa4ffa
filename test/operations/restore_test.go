package operations_test

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/lab/proc"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/test/rig"
)

// wipe replaces the hub with a new one at the same address.
func (s *site) wipe() {
	s.t.Helper()
	s.Process.Kill()
	must.Succeed(s.t, os.RemoveAll(filepath.Join(s.Dir, "data")))
	must.Succeed(s.t, s.Resume(s.t.Context()))
}

func (s *site) backUp() string {
	s.t.Helper()
	path := filepath.Join(s.t.TempDir(), "hub.backup")
	s.run("backup", path)
	return path
}

// stage is a point in a host's life: how it gets there, how it goes on, and how often it is written in all.
type stage struct {
	name         string
	reach, leave func(*machine)
	writes       int64
}

func stages() []stage {
	idle := func(*machine) {}
	installed := func(m *machine) { m.boot().install() }
	unbound := func(m *machine) {
		installed(m)
		m.edit(unbindChange)
		m.reaches(v1beta1.StateUnbindingPendingUserAction)
	}
	return []stage{
		{"unknown", idle, installed, 1},
		{"discovered", func(m *machine) { m.boot().reaches(v1beta1.StateKnownUnbound) }, (*machine).install, 1},
		{"approved", func(m *machine) { m.boot().edit("spec: {approved: true}") }, func(m *machine) {
			m.edit("metadata: {annotations: {rackwake.dev/install-profile: os}}")
			m.firstBoot()
		}, 1},
		{"offered", func(m *machine) {
			m.beforeOpen = make(chan struct{})
			m.boot().edit(installChange)
			m.reachesPhase(host.PhaseOffered)
		}, func(m *machine) { close(m.beforeOpen); m.firstBoot() }, 1},
		{"writing", func(m *machine) {
			m.beforeWrite = make(chan struct{})
			m.boot().edit(installChange)
			eventually(m.site.t, "the write has begun", func() bool { return m.writes.Load() > 0 })
		}, func(m *machine) { close(m.beforeWrite); m.firstBoot() }, 1},
		{"written", func(m *machine) { m.boot().edit(installChange); m.reachesPhase(host.PhaseWritten) }, (*machine).firstBoot, 1},
		{"installed", installed, func(m *machine) { m.reaches(v1beta1.StateInstalled) }, 1},
		{"unbound", unbound, installed, 2},
		{"rediscovered", func(m *machine) { unbound(m); m.boot().reaches(v1beta1.StateKnownUnbound) }, (*machine).install, 2},
	}
}

// fleet has one host at each stage.
type fleet map[string]*machine

func (s *site) fleetAtEveryStage(env *v1beta1.InfraEnv) fleet {
	hosts := fleet{}
	for i, stage := range stages() {
		hosts[stage.name] = s.newMachine(s.bootConfig(env), i)
		stage.reach(hosts[stage.name])
	}
	return hosts
}

// finish takes each host on to installed. Those that wait in discovery must keep their boot.
func (f fleet) finish(t *testing.T) {
	for _, stage := range stages() {
		stage.leave(f[stage.name])
	}
	f.checkWrites(t)
}

func (f fleet) checkWrites(t *testing.T) {
	t.Helper()
	for _, stage := range stages() {
		if writes := f[stage.name].writes.Load(); writes != stage.writes {
			t.Errorf("the host that was %s was written %d times, not %d", stage.name, writes, stage.writes)
		}
	}
}

func TestRestoreAtEveryStageReinstallsNothing(t *testing.T) {
	t.Parallel()
	s := startHub(t, rig.Options{})
	first := s.furnish()
	replaced := s.mount(first)
	must.Succeed(t, s.Edit(t.Context(), first, "spec: {additionalNTPSources: [127.0.0.1]}"))
	env := s.imageOtherThan(replaced.url)
	current, hosts := s.mount(env), s.fleetAtEveryStage(env)
	file := s.backUp()

	s.wipe()
	must.Contain(t, s.run("restore", file), "8 Agent")
	replaced.stillWorks(t)
	current.stillWorks(t)
	if again := s.imageOtherThan(""); again.Status.ISODownloadURL != current.url {
		t.Error("the image has a new URL")
	}
	hosts.finish(t)

	// The backup is now older than most installs, and every host boots discovery and is approved by mistake.
	s.wipe()
	s.run("restore", file)
	for _, m := range hosts {
		m.boot().edit(installChange)
	}
	for name, m := range hosts {
		boot := m.record().Boot.ID
		await(s, m.name, func(a *v1beta1.Agent) bool {
			if name == "writing" || name == "written" || name == "installed" {
				return m.record().BootsFromDisk() && m.record().Attempt.BootID != boot
			}
			return strings.Contains(rig.Condition(a.Status.Conditions, v1beta1.ConditionValidated), "holds a finished install")
		})
	}
	hosts.checkWrites(t)
}

func TestBackupMovesAHubToACluster(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	// The cluster's hub starts first, so that its own key is the older one.
	address := "127.0.0.1:" + must.Get(proc.FreePorts(1))(t)[0]
	moved := chartHub(t, c, []string{"--listen", address}, usersOf("admin")...)
	must.Succeed(t, moved.Stop())

	s := startHub(t, rig.Options{Args: []string{"--listen", address, "--hub-namespace", "elsewhere"}, Env: []string{"RACKWAKE_HUB_NAMESPACE=elsewhere"}})
	env := s.furnish()
	image, hosts := s.mount(env), s.fleetAtEveryStage(env)
	file := s.backUp()
	must.Succeed(t, s.Stop())

	must.Succeed(t, moved.Resume(t.Context()))
	admin := moved.as(c, "admin")
	admin.run("restore", file)
	s.Hub = moved.Hub
	image.stillWorks(t)
	if again := s.imageOtherThan(""); again.Status.ISODownloadURL != image.url || must.Get(url.Parse(image.url))(t).Host != address {
		t.Errorf("the image has moved from %s to %s", image.url, again.Status.ISODownloadURL)
	}
	hosts.finish(t)
	home := &corev1.Namespace{}
	if must.Succeed(t, s.Get(t.Context(), client.ObjectKey{Name: namespace}, home)); len(home.Finalizers) > 0 {
		t.Errorf("the namespace has %v, which nothing on a cluster removes", home.Finalizers)
	}
	for _, object := range readBackup(t, admin.backUp()).Objects {
		if strings.HasPrefix(object.Name, "sh.helm.") || object.Name == "kube-root-ca.crt" {
			t.Errorf("a backup from the cluster holds the %s", object)
		}
	}
}

package hub_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/bmc/bmctest"
	"github.com/rackwake/rackwake/internal/fleet"
	"github.com/rackwake/rackwake/internal/lab/cluster"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

// prints runs a command, and checks its exit code and its output.
func (s *site) prints(code int, line string, texts ...string) string {
	s.t.Helper()
	out, err := s.rackwake(strings.Fields(line)...)
	got := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	}
	if must.Contain(s.t, out, texts...); got != code || strings.Contains(out, "\x1b") {
		s.t.Fatalf("%s ended with %d:\n%q", line, got, out)
	}
	return out
}

func TestCommandsTakeAHostThroughItsLife(t *testing.T) {
	s := newSite(t)
	env := s.infraEnv("lab", "")
	m := s.boot(env, 0, func(i *wire.Inventory) { i.Hostname, i.SystemVendor.ProductName = "twin", "\x1b[2Jmodel" })
	s.boot(env, 1, func(i *wire.Inventory) { i.Hostname = "twin" }).reaches(v1beta1.StateKnownUnbound)
	serial := m.inventory.SystemVendor.SerialNumber
	s.prints(0, "hosts -o wide", "known-unbound", serial, "sda 480 GB")
	var rows []fleet.Row
	if must.Succeed(t, json.Unmarshal([]byte(s.prints(0, "hosts -o json "+strings.ToUpper(m.inventory.Interfaces[0].MACAddress))), &rows)); len(rows) != 1 || rows[0].ID != m.name {
		t.Errorf("a MAC finds %+v", rows)
	}
	s.prints(1, "approve twin", "matches 2 hosts", m.name)
	s.prints(2, "approve", "name a host")
	image := agenttest.Serve(t, agenttest.Image(t, 512))
	s.prints(1, "install "+serial+" --profile os", "rackwake profile create")
	s.prints(0, fmt.Sprintf("profile create os --image %s --sha256 %s", image.URL, image.SHA256))
	install := "install " + m.name[:8] + " --profile os --hostname node-1 --disk sdb"
	s.prints(1, install, "ERASES", "/dev/sdb", "nothing was changed")
	s.prints(0, install+" --dry-run --yes", "dry run")
	if m.agent().Spec.Approved {
		t.Fatal("the host was approved without a yes")
	}
	s.prints(0, install+" --yes")
	m.bootFiles()
	s.prints(3, "wait node-1 --timeout 2s", "Rebooting", "the time is up")
	s.prints(3, "wait node-1 --timeout 0", "with 1 host not installed")
	m.firstBoot()
	s.prints(0, "wait node-1", "100% Done")
	s.prints(0, "wait node-1 --timeout 0", "100% Done")
	s.prints(0, "events node-1", "WritingDisk", m.inventory.Disks[1].ID)
	s.prints(0, "logs node-1", "the disk is written")
	s.prints(1, "erase node-1 --disk sdb --yes", "only an unbound host")
	m.powerOn()
	s.prints(1, "unbind node-1", "partition 1", "nothing was changed")
	s.prints(0, "unbind node-1 -y")
	m.reaches(v1beta1.StateKnownUnbound)
	if s.prints(0, "erase node-1 --disk sdb --yes", "Erased 1 disk "); len(m.receipts()) > 0 {
		t.Error("the disk was not erased")
	}
	agent := m.agent()
	m.powerOff()
	s.prints(0, "forget node-1 --yes")
	s.awaitGone(agent)

	path := filepath.Join(t.TempDir(), "lab.iso")
	if s.prints(0, "iso -o "+path); !bytes.Equal(must.Get(os.ReadFile(path))(t), s.fetch(env.Status.ISODownloadURL).Body) {
		t.Error("the download differs")
	}
	if piped := must.Get(s.rackwake("iso", "-o", "-"))(t); piped != string(must.Get(os.ReadFile(path))(t)) {
		t.Error("the pipe gets something else")
	}
	siteOn(t, s.Hub).prints(1, "iso", "has no InfraEnv", "--default-infraenv")
}

func TestImportedClusterTakesHostsAndTheDoctorSeesIt(t *testing.T) {
	t.Parallel()
	c, s := realCluster(t), siteOn(t, ownHub(t, rig.Options{}))
	s.profile("node", "Kubeadm", "")
	s.prints(0, "cluster import edge --profile node --from-kubeconfig "+c.KubeconfigPath())
	m := s.boot(s.infraEnv("lab", ""), 0)
	m.reaches(v1beta1.StateKnownUnbound)
	s.prints(0, "install "+m.name+" --cluster edge --yes")
	m.asNode(c).firstToken().join()
	s.prints(0, "doctor", "is loopback", "for x86_64", "The cluster answers")
	s.add(rig.InfraEnvManifest("bad", "sshAuthorizedKey: x"))
	s.imageSays("bad", "False")
	s.prints(1, "doctor", "failed", "spec.sshAuthorizedKey")
	siteOn(t, s.Hub).prints(0, "doctor")
	bare := s.Command(t.Context(), "hosts", "-A")
	bare.Env = append(bare.Env, "KUBECONFIG=", "HOME="+t.TempDir())
	must.Contain(t, string(must.Get(bare.Output())(t)), "added-to-existing-cluster")
	s.fetch(s.imageOtherThan("lab", "").Status.ISODownloadURL, "Range", "bytes=0-999")
	must.Contain(t, string(s.fetch(s.AdminURL+"/metrics").Body), `rackwake_hosts{state="added-to-existing-cluster"} 1`, `rackwake_hosts{state="known-unbound"} 0`,
		`rackwake_csrs_approved_total{type="serving"} 1`, `rackwake_install_stage_seconds_count{stage="Rebooting"} 1`, "rackwake_image_bytes_served_total 1000\n")
}

func TestWhyNamesTheBlockAndItsFix(t *testing.T) {
	installed := func(m *machine) { m.site.profile("os", "None", ""); m.install("os"); m.bootFiles() }
	for name, c := range map[string]struct {
		stick func(*machine)
		says  []string
	}{
		"unbound": {func(*machine) {}, []string{"Nobody has said what it is for", "--profile PROFILE"}},
		"unapproved": {func(m *machine) {
			m.site.profile("os", "None", "")
			m.edit("metadata: {annotations: {rackwake.dev/install-profile: os}}")
		}, []string{"not approved", "rackwake approve"}},
		"no profile":                {func(m *machine) { m.install("absent") }, []string{"/absent does not exist", "rackwake profile create"}},
		"no cluster":                {(*machine).bind, []string{"/edge does not exist", "rackwake cluster import"}},
		"no Secret":                 {func(m *machine) { m.site.profile("os", "None", "userDataSecretRef: {name: x}"); m.install("os") }, []string{"kubectl create secret"}},
		"only a profile that joins": {func(m *machine) { m.site.profile("node", "Kubeadm", ""); m.install("node") }, []string{"joins a cluster", "--cluster CLUSTER"}},
		"bad user data": {func(m *machine) {
			m.site.add("{apiVersion: v1, kind: Secret, metadata: {name: x}, stringData: {userData: 'a: ['}}")
			m.site.profile("os", "None", "userDataSecretRef: {name: x}")
			m.install("os")
		}, []string{"cannot be used", "--from-file userData=FILE"}},
		"no name":   {func(m *machine) { m.edit("spec: {hostname: localhost}") }, []string{"hostname-valid", `"hostname":"NAME"`}},
		"no disk":   {func(m *machine) { m.edit("spec: {installation_disk_id: /dev/sdz}") }, []string{"/dev/sdz", "--disk DISK"}},
		"too small": {func(m *machine) { m.site.profile("os", "None", "requirements: {cpus: 999}"); m.install("os") }, []string{"999 are needed", "spec.requirements"}},
		"bad image": {func(m *machine) {
			m.site.add(rig.ProfileManifest("os", agenttest.Serve(m.site.t, []byte("x")).URL, strings.Repeat("0", 64), "CloudInit", "None", ""))
			m.install("os")
		}, []string{"Its install failed", "rackwake logs", "release-attempt="}},
		"boot order": {func(m *machine) { installed(m); m.powerOn() }, []string{"not running from it", "booted the discovery image"}},
		"left behind": {func(m *machine) {
			installed(m)
			m.edit("metadata: {annotations: {rackwake.dev/install-profile: null}}")
		}, []string{"still runs its old system", "rackwake iso lab"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			m := s.boot(s.infraEnv("lab", ""), 0)
			c.stick(m)
			m.await(func(a *v1beta1.Agent) bool { return holdsAll(fmt.Sprint(fleet.HostOf(a, nil).Why()), c.says) })
			s.prints(0, "why "+m.name, append(c.says, "To fix it:")...)
		})
	}
	t.Run("absent", func(t *testing.T) {
		s := newSite(t)
		v := s.server(0, bmctest.Quirks{})
		s.importSite([]*server{v})
		v.says("MediaMounted")
		s.prints(0, "hosts", "expected", "MediaMounted")
		s.prints(0, "why "+v.name, "has not appeared", "--http-listen")
		s.prints(0, "why infraenv/site", "no host has registered")
		s.add(rig.InfraEnvManifest("arm", "cpuArchitecture: arm64"))
		s.imageSays("arm", "False")
		s.prints(0, "why infraenv/arm", "rackwake image build --arch ARCH")
		s.add("{apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {name: by-hand, labels: {" + v1beta1.InfraEnvLabel + ": arm}}, spec: {online: true}}")
		(&server{site: s, name: "by-hand"}).says("unmanaged")
		s.prints(0, "why by-hand", "It has no BMC", "rackwake iso arm")
		s.edit(v.says(), "metadata: {labels: {%s: arm}}", v1beta1.InfraEnvLabel)
		v.says("it has no image")
		s.prints(0, "why "+v.name, "It has no image", "rackwake why infraenv/arm")
		s.prints(1, "why nobody", "its console shows")
	})
}

func TestWaitKeepsItsSelectionAsHostsComeAndGo(t *testing.T) {
	s := newSite(t)
	env := s.infraEnv("lab", "")
	m := s.boot(env, 0)
	m.reaches(v1beta1.StateKnownUnbound)
	s.add(fmt.Sprintf(`{apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {name: node-1, labels: {row: "3", %s: lab}}, spec: {online: true, bootMACAddress: %q}}`,
		v1beta1.InfraEnvLabel, m.inventory.Interfaces[0].MACAddress))
	m.await(func(a *v1beta1.Agent) bool { return a.Labels[v1beta1.BareMetalHostLabel] == "node-1" })
	s.prints(3, "wait -l row=3 --timeout 1s", "1 host not installed")

	waiting := s.Command(t.Context(), "wait", "-n", s.namespace, "-l", "row=3", "--timeout", patience.String())
	var complaints strings.Builder
	waiting.Stderr = &complaints
	progress := must.Get(waiting.StdoutPipe())(t)
	must.Succeed(t, waiting.Start())
	must.Get(progress.Read(make([]byte, 1)))(t)
	m.powerOff()
	s.prints(0, "forget -l row=3 --yes")
	if err := waiting.Wait(); err == nil || !strings.Contains(complaints.String(), "no host matches row=3 any more") {
		t.Errorf("with its host gone, wait ends with %v and %q", err, complaints.String())
	}
}

func TestWhyFindsWhatItIsAskedAbout(t *testing.T) {
	s := newSite(t)
	name := "only-in-" + s.namespace
	s.boot(s.infraEnv(name, ""), 0, func(i *wire.Inventory) { i.SystemVendor.SerialNumber = "/7K2M9Q1/CN7475/" }).reaches(v1beta1.StateKnownUnbound)
	s.prints(0, "why /7K2M9Q1/CN7475/", "Nobody has said what it is for")
	s.prints(0, "why -A infraenv/"+name, "it has 1 host")
	s.prints(1, "why -A infraenv/absent", `"absent" not found`)
	s.prints(2, "why pod/absent", "is not one of infraenv")
	other := siteOn(t, s.Hub)
	other.infraEnv(name, "")
	s.prints(1, "why -A "+name, other.namespace, "choose one with -n")
}

func TestAHostThatIsBoundForGoodIsNotUnbound(t *testing.T) {
	s := newSite(t)
	for _, name := range []string{"edge", "core"} {
		s.prints(0, "cluster import "+name+" --from-kubeconfig "+s.KubeconfigPath())
	}
	m := s.boot(s.infraEnv("lab", "clusterRef: {name: edge}"), 0)
	m.await(func(a *v1beta1.Agent) bool { return a.Status.DebugInfo.State != "" })
	s.prints(1, "unbind --yes "+m.name, "/edge for good")
	s.prints(1, "bind --cluster core "+m.name, "/edge for good")
	if cluster := m.agent().Spec.ClusterDeploymentName; cluster == nil || cluster.Name != "edge" {
		t.Errorf("the host is bound to %v", cluster)
	}
	s.prints(0, "bind --cluster edge "+m.name, "Done")
}

func TestEraseTellsTheOutcomeOfEachHost(t *testing.T) {
	s := newSite(t)
	env := s.infraEnv("lab", "")
	free, busy := s.boot(env, 0), s.boot(env, 1, func(i *wire.Inventory) { i.Disks[1].Mounted = true })
	free.reaches(v1beta1.StateKnownUnbound)
	busy.reaches(v1beta1.StateKnownUnbound)
	s.prints(1, "erase --disk sdb --yes "+free.name+" "+busy.name, "Erased 1 disk of "+free.inventory.Hostname, "mounted partition")
}

func TestAProfileThatJoinsStartsNothingWithoutACluster(t *testing.T) {
	s := newSite(t)
	m := s.boot(s.infraEnv("lab", ""), 0)
	m.reaches(v1beta1.StateKnownUnbound)
	s.profile("node", "Kubeadm", "")
	s.prints(0, "bind --profile node "+m.name, "nothing starts until")
	if s.prints(1, "approve "+m.name, "nothing starts until", "The install then ERASES"); m.agent().Spec.Approved {
		t.Error("the host was approved with no yes to its disk")
	}
	if out := s.prints(0, "install --yes "+m.name, "nothing starts until"); strings.Contains(out, "This starts") || m.agent().Spec.InstallationDiskID == "" {
		t.Errorf("the Agent has %+v, after: %s", m.agent().Spec, out)
	}
	s.add(rig.ClusterManifests("edge", nil))
	s.prints(1, "bind --cluster edge "+m.name, "This starts an install", "nothing was changed")
}

func TestInstallPinsADiskThatItsProfileTakes(t *testing.T) {
	s := newSite(t)
	m := s.boot(s.infraEnv("lab", ""), 0)
	must.Contain(t, m.reaches(v1beta1.StateKnownUnbound).Status.DebugInfo.StateInfo, "erases "+m.inventory.Disks[0].ID, "a larger disk")
	s.profile("large", "None", "requirements: {disk: 1T}")
	s.prints(1, "install --yes --profile large --disk sda "+m.name, "too small", "name one of: "+m.inventory.Disks[1].ID)
	s.prints(0, "install --yes --profile large "+m.name, m.inventory.Disks[1].Serial)
	m.isInstalledOn("sdb")
}

func TestProfileCreateSaysWhatASecondRunDropsAndRefusesLargeUserData(t *testing.T) {
	s, file := newSite(t), filepath.Join(t.TempDir(), "user-data")
	create := "profile create os --image http://127.0.0.1/os --sha256 " + strings.Repeat("0", 64)
	must.Succeed(t, os.WriteFile(file, []byte("#!/bin/sh\n"+strings.Repeat("true\n", 120_000)), 0o600))
	s.prints(1, create+" --user-data "+file, "the limit is 524288")
	must.Succeed(t, os.WriteFile(file, []byte("#!/bin/sh\n"), 0o600))
	for range 2 {
		if out := s.prints(0, create+" --user-data "+file); strings.Contains(out, "Warning") {
			t.Error(out)
		}
	}
	s.prints(0, create+" --join Kubeadm", "no longer has spec.userDataSecretRef,")
	s.prints(0, create, "no longer has spec.join: Kubeadm")
	if out := s.prints(0, create+" --join OpenShift"); strings.Contains(out, "Warning") {
		t.Error(out)
	}
}

func TestDoctorServesAUserWithOneNamespace(t *testing.T) {
	t.Parallel()
	c := ownCluster(t)
	s := siteOn(t, ownHub(t, rig.Options{Kubeconfig: c.KubeconfigPath()}))
	s.infraEnv("lab", "")
	path := s.tenant(c, map[string]string{s.namespace: "infraenvs,clusterdeployments", rig.HubNamespace: "configmaps"})
	must.Contain(t, string(must.Get(s.Command(t.Context(), "doctor", "--kubeconfig", path).Output())(t)), "infraenv "+s.namespace+"/lab")
}

// tenant returns the kubeconfig of a user who may read only these kinds, by namespace.
func (s *site) tenant(c *cluster.Cluster, readable map[string]string) string {
	t := s.t
	for namespace, kinds := range readable {
		rig.Kubectl(t, c.KubeconfigPath(), "", "-n", namespace, "create", "role", "tenant", "--verb=get,list", "--resource="+kinds)
		rig.Kubectl(t, c.KubeconfigPath(), "", "-n", namespace, "create", "rolebinding", "tenant", "--role=tenant", "--user=tenant")
	}
	config, path := must.Get(clientcmd.LoadFromFile(c.KubeconfigPath()))(t), filepath.Join(t.TempDir(), "kubeconfig")
	current := config.Contexts[config.CurrentContext]
	current.Namespace, config.AuthInfos[current.AuthInfo].Impersonate = s.namespace, "tenant"
	must.Succeed(t, clientcmd.WriteToFile(*config, path))
	return path
}

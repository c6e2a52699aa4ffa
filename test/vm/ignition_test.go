//go:build vm

package vm_test

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/lab/netns"
	"github.com/rackwake/rackwake/internal/lab/qemu"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/test/rig"
)

// debianIgnition is where Debian's package puts the program.
const debianIgnition = "/usr/lib/dracut/modules.d/30ignition/ignition"

func TestRealIgnitionReadsTheInstallAndFetchesWithOurToken(t *testing.T) {
	l := newLab(t)
	certificate, ca := agenttest.Certificate(t, netns.HostAddress)
	endpoint := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/config/worker" || r.Header.Get("Authorization") != "Bearer sesame" {
			http.Error(w, "no", http.StatusForbidden)
			return
		}
		_, _ = w.Write([]byte(`{"ignition":{"version":"3.2.0"},"systemd":{"units":[{"name":"from-the-cluster.service"}]}}`))
	}))
	must.Succeed(t, endpoint.Listener.Close())
	endpoint.Listener, endpoint.TLS = must.Get(net.Listen("tcp", ":22623"))(t), &tls.Config{Certificates: []tls.Certificate{certificate}}
	endpoint.StartTLS()
	defer endpoint.Close()
	metal := must.Get(rig.CoreOSShapedImage(l.ctx, l.Dir))(t)
	l.add(
		strings.Replace(rig.ClusterManifests("edge", nil), "networking: {}",
			"networking: {}, ignitionEndpoint: {url: 'https://"+netns.HostAddress+":22623/config', caCertificateReference: {name: secrets, namespace: default}}", 1),
		rig.ProfileManifest("edge", must.Get(rig.ServeFile(l.ctx, filepath.Join(l.Dir, "metal.raw")))(t), agenttest.Digest(metal), "Ignition", "OpenShift", "requirements: {cpus: 1, memory: 512Mi, disk: 2G}"),
		fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: secrets}, stringData: {tls.crt: %q, ignition-token: sesame}}", ca))
	system := l.disk("system", 2<<30)
	l.powerOn(qemu.Config{ISO: l.iso(l.infraEnv("").Status.ISODownloadURL), Disks: []qemu.Disk{system}, ExtraArgs: []string{"-no-reboot"}})
	l.discovered()
	l.edit(`spec: {approved: true, hostname: worker-1, clusterDeploymentName: {name: edge}, ignitionEndpointTokenReference: {name: secrets, namespace: default},
		ignitionConfigOverrides: '{"ignition":{"version":"3.1.0"},"storage":{"files":[{"path":"/etc/from-the-agent"}]}}'}`)
	l.await("written", func(a *v1beta1.Agent) bool { return a.Status.Progress.CurrentStage == "Rebooting" })
	l.until("the host reboots", func() bool { return closed(l.vm.Done()) })

	// The image has no system to start, so Ignition's fetch stage runs here, on the file from the guest's disk.
	dir := t.TempDir()
	config := must.Get(exec.CommandContext(l.ctx, testenv.Tool(t, "debugfs"), "-R", "cat /ignition/config.ign", system.Path+"?offset=1048576").Output())(t)
	must.Succeed(t, os.WriteFile(filepath.Join(dir, "config.ign"), config, 0o600))
	ignition := exec.CommandContext(l.ctx, debianIgnition, "-platform", "file", "-stage", "fetch", "-log-to-stdout", "-root", dir, "-config-cache", dir+"/merged.json",
		"-neednet", dir+"/neednet", "-state-file", dir+"/state")
	ignition.Dir, ignition.Env = dir, []string{"IGNITION_CONFIG_FILE=" + dir + "/config.ign", "IGNITION_SYSTEM_CONFIG_DIR=" + dir + "/none"}
	if out, err := ignition.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	merged := string(must.Get(os.ReadFile(dir + "/merged.json"))(t))
	for _, wanted := range []string{"from-the-cluster.service", "/etc/from-the-agent", "/etc/hostname"} {
		if !strings.Contains(merged, wanted) {
			t.Errorf("%s lacks %s", merged, wanted)
		}
	}
}

func closed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

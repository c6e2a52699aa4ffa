package hub_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/iso/isotest"
	"github.com/rackwake/rackwake/internal/lab/proc"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/test/rig"
)

func TestMistakesOnTheCommandLineGetOneMessage(t *testing.T) {
	s := newSite(t)
	taken := must.Get(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer func() { _ = taken.Close() }()
	dir := t.TempDir()
	must.Succeed(t, os.WriteFile(filepath.Join(dir, "junk"), []byte("junk: ["), 0o600))
	up := "up --data-dir " + dir + "/data --listen 127.0.0.1:0 --admin-listen 127.0.0.1:0 "
	netboot := up + "--http-listen 127.0.0.1:0 --netboot-interface absent0 "
	must.Succeed(t, os.WriteFile(filepath.Join(dir, "snponly.efi"), []byte("a program"), 0o600))
	for line, says := range map[string]string{
		"frobnicate":                                         `unknown command "frobnicate"`,
		"up --bogus":                                         "unknown flag: --bogus",
		"up":                                                 "--data-dir is required",
		up + "--listen " + taken.Addr().String():             "already in use; stop the program that listens there, or choose another port with --listen",
		up + "--listen 8443":                                 "give an address like :8443",
		up + "--advertise https://hub":                       "no scheme",
		up + "--controllers -agnet":                          "choose from infraenv",
		up + "--disable-checks connected":                    "--disable-checks names",
		up + "--default-image-type tiny":                     "use minimal-iso or full-iso",
		up + "--tls-cert a":                                  "go together",
		up + "--discovery-image " + dir + "/junk":            "not an ISO 9660 image",
		up + "--tls-cert junk --tls-key junk":                "cannot use --tls-cert and --tls-key",
		up + "--record-store gs://records":                   "takes a directory or s3://",
		up + "--record-store s3://records":                   "needs --s3-endpoint",
		netboot + "--ipxe-dir absent":                        "no undionly.kpxe or snponly.efi in absent",
		netboot + "--ipxe-dir .":                             "there is no such interface",
		"serve" + up[2:] + "--peer-address http://a":         "--peer-address is",
		up + "--data-dir " + s.Dir + "/data":                 "data",
		"serve" + up[2:] + "--kubeconfig " + dir + "/no":     "cannot use the kubeconfig",
		"image build --agent " + dir + "/junk":               "junk",
		"simulate":                                           `"infraenv" not set`,
		"simulate --infraenv default/absent":                 "the InfraEnv default/absent does not exist",
		"simulate --infraenv a --hosts 0":                    "from 1 to 20000",
		"simulate --infraenv a --inventory " + dir + "/junk": "not YAML or JSON",
	} {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		command := s.Command(ctx, strings.Fields(line)...)
		command.Dir = dir
		out, err := command.CombinedOutput()
		if cancel(); err == nil || !strings.Contains(string(out), says) || strings.Count(string(out), "rackwake: ") != 1 || strings.Count(string(out), "\n") > 2 {
			t.Errorf("%s: %v\n%s", line, err, out)
		}
		if _, err := os.Stat(dir + "/data"); err == nil {
			t.Errorf("%s: the mistake was found only after the data directory was made", line)
			must.Succeed(t, os.RemoveAll(dir+"/data"))
		}
	}
}

func TestEnvironmentSetsFlagsAndTheDefaultInfraEnvIsAnnounced(t *testing.T) {
	t.Setenv("RACKWAKE_DEFAULT_INFRAENV", "true")
	t.Setenv("RACKWAKE_CONTROLLERS", "-agent")
	s := &site{Hub: ownHub(t, rig.Options{}), t: t, namespace: "default"}
	env := s.imageOtherThan("default", "")
	eventually(t, "the URL is printed", func() bool {
		return strings.Contains(s.Process.LogTail(), "Boot machines from "+env.Status.ISODownloadURL)
	})
	if s.boot(env, 0).agent().Status.DebugInfo.State != "" {
		t.Error("a controller that is off wrote a status")
	}
	must.Contain(t, string(s.fetch(s.AdminURL+"/metrics").Body), `controller_runtime_reconcile_total{controller="infraenv"`)
	must.Succeed(t, s.Stop())
}

func TestTheDefaultInfraEnvSuitsTheBuiltInImages(t *testing.T) {
	t.Parallel()
	arm := filepath.Join(t.TempDir(), "arm.iso")
	must.Succeed(t, isotest.BuiltInFor("aarch64", arm))
	for want, images := range map[string]string{"aarch64": arm, "x86_64": arm + "," + builtInISO} {
		hub := must.Get(rig.Start(t.Context(), rig.Options{Dir: t.TempDir(), Args: []string{"--default-infraenv", "--discovery-image", images}}))(t).EndWith(t)
		if got := (&site{Hub: hub, t: t, namespace: "default"}).imageOtherThan("default", "").Spec.CPUArchitecture; got != want {
			t.Errorf("with %s, it is for %s", images, got)
		}
	}
}

func TestKubectlAndSimulateTakeHostsToInstalled(t *testing.T) {
	s := newSite(t)
	kubectl := func(input string, args ...string) string {
		return rig.Kubectl(t, s.KubeconfigPath(), input, append([]string{"-n", s.namespace}, args...)...)
	}
	kubectl(rig.InfraEnvManifest("lab", ""), "apply", "-f-")
	kubectl("", "wait", "infraenv/lab", "--for=condition=ImageCreated", "--timeout=90s")
	simulate := func(args ...string) *proc.Process {
		p := must.Get(proc.StartLogged(s.Command(t.Context(), append([]string{"simulate", "--infraenv", s.namespace + "/lab", "--disk-dir", t.TempDir()}, args...)...), filepath.Join(t.TempDir(), "log")))(t)
		t.Cleanup(p.Kill)
		return p
	}
	agents := func(count int) []v1beta1.Agent {
		var list v1beta1.AgentList
		eventually(t, fmt.Sprint("there are ", count, " Agents"), func() bool {
			must.Succeed(t, s.List(t.Context(), &list, client.InNamespace(s.namespace), client.HasLabels{"rackwake.dev/simulated"}))
			return len(list.Items) == count
		})
		return list.Items
	}
	fleet := simulate("--hosts", "3")
	name := agents(3)[0].Name
	s.profile("os", "None", "")
	kubectl("", "annotate", "agent", name, "rackwake.dev/install-profile=os")
	kubectl("", "patch", "agent", name, "--type=merge", `-p={"spec":{"approved":true}}`)
	kubectl("", "wait", "agent", name, "--for=condition=Installed", "--timeout=90s")
	must.Contain(t, kubectl("", "get", "agents"), "APPROVED", "Done")
	eventually(t, "kubectl shows the events", func() bool {
		return holdsAll(kubectl("", "describe", "agent", name), []string{"Events:", "WritingDisk"})
	})
	must.Contain(t, kubectl("", "explain", "installprofile.spec.join"), "Kubeadm")
	must.Contain(t, fleet.LogTail(), "simulated hosts, with no real machine")

	file := filepath.Join(t.TempDir(), "inventory.yaml")
	must.Succeed(t, os.WriteFile(file, []byte("\ufeffhostname: as-given\r\ncpu: {count: 3}\r\nmemory: {physicalBytes: 4000000000}\r\n"+
		"interfaces: [{name: e, macAddress: '3C:00:00:00:55:01', ipV4Addresses: [10.5.0.9/24]}]\r\ndisks: [{id: /dev/vda, name: vda, serial: s, driveType: HDD, sizeBytes: 9000000000}]\r\n"), 0o600))
	simulate("--inventory", file)
	agents(4)
	kubectl("", "wait", "agent", "--all", "--for=condition=Validated", "--timeout=90s")
	must.Contain(t, kubectl("", "get", "agents", "-o", "wide"), "as-given")

	crds := must.Get(s.Command(t.Context(), "crds").Output())(t)
	must.Contain(t, kubectl(string(crds), "apply", "--server-side", "--force-conflicts", "--dry-run=server", "-f-"), "agents.agent-install.openshift.io")
}

package openstack_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/internal/tripleo"
	"github.com/rackwake/rackwake/test/rig"
)

// runRender needs no hub. It returns standard output, and standard error.
func runRender(t *testing.T, input string, args ...string) (string, string, error) {
	var complaints strings.Builder
	command := rig.Options{Dir: t.TempDir()}.Command(t.Context(), append([]string{"openstack", "render"}, args...)...)
	command.Stdin, command.Stderr = strings.NewReader(input), &complaints
	out, err := command.Output()
	return string(out), complaints.String(), err
}

func TestRenderPrintsWhatTheHubsReservationsGive(t *testing.T) {
	t.Parallel()
	s, dir := newSite(t), t.TempDir()
	for _, name := range []string{"baremetalsets.yaml", "controlplane.yaml", "netconfig.yaml"} {
		s.add(example(t, name))
		must.Succeed(t, os.WriteFile(filepath.Join(dir, name), []byte(example(t, name)), 0o600))
	}
	must.Succeed(t, os.WriteFile(filepath.Join(dir, "._netconfig.yaml"), []byte{0, 5, 22, 7}, 0o600))
	s.hostAddresses(6)
	s.planeSays(ospv1.ReasonProvisioned)
	out, complaints, err := runRender(t, "", "-f", dir)
	if err != nil || complaints != "" {
		t.Fatal(err, complaints)
	}
	files, _, err := tripleo.Render(tripleo.Inputs{Objects: *s.overcloudObjects()})
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		must.Contain(t, out, "--- # "+name+"\n"+text)
	}
	must.Contain(t, out, "ComputeCount: 2", "ControllerCount: 1")

	// With the records among the files, an address that only history explains is kept.
	s.edit(&s.overcloudObjects().BaremetalSets[0], "{metadata: {annotations: {"+ospv1.DeleteHostsAnnotation+": compute-0}}, spec: {count: 1}}")
	s.hostAddresses(5)
	kubectl := testenv.Command(t, "kubectl", "get", "osnetconfig,osnet,osmacaddress,osipset,osctlplane,osvmset,osbmset", "-o", "yaml", "-n", s.namespace)
	kubectl.Env = []string{"HOME=" + dir, "KUBECONFIG=" + s.KubeconfigPath()}
	out, complaints, err = runRender(t, string(must.Get(kubectl.Output())(t)), "-f", "-")
	if must.Contain(t, out, "compute-0: compute-1", "192.168.25.13/24"); err != nil || strings.Contains(out, "192.168.25.12") {
		t.Errorf("%v %s\n%s", err, complaints, out)
	}
}

func TestRenderWarnsAndRefusesOnStandardError(t *testing.T) {
	t.Parallel()
	clean := example(t, "netconfig.yaml") + "---\n" + example(t, "baremetalsets.yaml")
	generator := "---\n{apiVersion: " + ospv1.GroupVersion.String() + ", kind: OpenStackConfigGenerator, metadata: {name: g}, spec: {enableFencing: true}}"
	out, complaints, err := runRender(t, clean+generator, "-f", "-", "--show", "fencing.yaml")
	if err != nil || out != "parameter_defaults:\n  EnableFencing: false\n" || !strings.Contains(complaints, "fencing is off") || !strings.Contains(complaints, "no OpenStackControlPlane") {
		t.Errorf("it printed %q and %q: %v", out, complaints, err)
	}
	for cause, c := range map[string]struct{ input, args string }{
		"the pool of the subnet ctlplane":       {strings.Replace(clean, "count: 2", "count: 300", 1), "-f -"},
		"cannot use standard input: document 3": {strings.Replace(clean, "count: 2", "count: [", 1), "-f -"},
		"no OpenStackNetConfig":                 {"", "-f -"},
		"absent.yaml: no such file":             {clean, "-f - absent.yaml"},
		"choose one of fencing.yaml":            {clean, "-f - --show fencing"},
		"is not an IP address":                  {clean, "-f - --openstack-api-service-ip api"},
	} {
		out, complaints, err := runRender(t, c.input, strings.Fields(c.args)...)
		if must.Contain(t, complaints, cause); err == nil || out != "" {
			t.Errorf("%s: it printed %q: %v", cause, out, err)
		}
	}
}

func TestRenderPrintsAGeneratorsOverride(t *testing.T) {
	t.Parallel()
	generator := "{apiVersion: " + ospv1.GroupVersion.String() + ", kind: OpenStackConfigGenerator, metadata: {name: g}, spec: {heatEnvConfigMap: absent, debug: {tripleoDeployConfigOverride: mine}}}\n---\n"
	override := "{apiVersion: v1, kind: ConfigMap, metadata: {name: mine}, data: {" + tripleo.ConfigFile + ": 'parameter_defaults: {ComputeCount: 7}'}}\n---\n"
	for _, networks := range []string{"", example(t, "netconfig.yaml")} {
		out, complaints, err := runRender(t, generator+override+networks, "-f", "-")
		if err != nil || out != "--- # "+tripleo.ConfigFile+"\nparameter_defaults: {ComputeCount: 7}\n" {
			t.Errorf("it printed %q and %q: %v", out, complaints, err)
		}
		out, complaints, err = runRender(t, generator+networks, "-f", "-")
		if must.Contain(t, complaints, "lack the ConfigMap mine, which debug.tripleoDeployConfigOverride names"); err == nil || out != "" {
			t.Errorf("without the ConfigMap it printed %q: %v", out, err)
		}
	}
}

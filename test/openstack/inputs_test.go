package openstack_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/tripleo"
	"github.com/rackwake/rackwake/test/rig"
)

// instanceKind stands in for KubeVirt's, of which the generator reads one field.
const instanceKind = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: virtualmachineinstances.kubevirt.io}, spec: {
  group: kubevirt.io, scope: Namespaced, names: {kind: VirtualMachineInstance, plural: virtualmachineinstances},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`

func (w *workshop) renders(file, text string) map[string]string {
	w.t.Helper()
	return await(w.site, "tripleo-deploy-config-default", func(c *corev1.ConfigMap) bool { return strings.Contains(c.Data[file], text) }).Data
}

// The hub has no template tree, so it renders and runs nothing.
func TestTheRenderedFilesFollowRunningMachinesAndAnOverride(t *testing.T) {
	t.Parallel()
	s := ownSite(t, rig.Options{Args: []string{"--openstack-api-service-ip", "172.30.0.1"}})
	w := &workshop{site: s}
	s.add(example(t, "netconfig.yaml"), example(t, "controlplane.yaml"), "{apiVersion: v1, kind: Secret, metadata: {name: git}, stringData: {git_url: 'https://127.0.0.1:1/a.git'}}")
	s.edit(&ospv1.OpenStackControlPlane{ObjectMeta: w.meta("overcloud")}, "spec: {virtualMachineRoles: {first: {roleName: Controller, roleCount: 3}}}")
	s.add(strings.Replace(generatorManifests("", ""), "enableFencing: false", "enableFencing: true", 1))
	w.reaches("Error/ConfigMapHashError", "--openstack-templates")
	must.Contain(t, w.renders("controller-nic-template.j2", "172.30.0.1/32")[tripleo.FencingFile], "EnableFencing: false")

	s.add(instanceKind)
	eventually(t, "the kind is served", func() bool {
		_, err := s.RESTMapper().RESTMapping(schema.GroupKind{Group: "kubevirt.io", Kind: "VirtualMachineInstance"}, "v1")
		return err == nil
	})
	for i, set := range []string{"controller", "controller", "controller", "other"} {
		s.add(fmt.Sprintf(`{apiVersion: kubevirt.io/v1, kind: VirtualMachineInstance, metadata: {name: vm-%d, labels: {%s: %s}}, status: {interfaces: [{mac: "02:00:00:00:00:0%[1]d"}]}}`,
			i, ospv1.OwnerNameLabel, set))
	}
	w.setSpec("roles: [Controller]") // An edit spares the wait for the next poll.
	fencing := w.renders(tripleo.FencingFile, "EnableFencing: true")[tripleo.FencingFile]
	if must.Contain(t, fencing, "plug: vm-0", "02:00:00:00:00:02", "namespace: "+s.namespace); strings.Contains(fencing, "vm-3") {
		t.Errorf("a machine of another role is fenced:\n%s", fencing)
	}

	s.add("{apiVersion: v1, kind: ConfigMap, metadata: {name: mine}, data: {other.yaml: a}}")
	w.setSpec("debug: {tripleoDeployConfigOverride: mine}")
	w.reaches("Error/RenderEnvFilesError", "mine lacks the key "+tripleo.ConfigFile)
	s.edit(&corev1.ConfigMap{ObjectMeta: w.meta("mine")}, fmt.Sprintf("data: {%s: %s}", tripleo.ConfigFile, quoted(parameters("ComputeCount: 7"))))
	if files := w.renders(tripleo.ConfigFile, "ComputeCount: 7"); len(files) != 2 {
		t.Errorf("the rendered files are %v", files)
	}
}

func TestHeatTakesTheUsersSettingsButNotTheirPort(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	settings := quoted("[DEFAULT]\r\nmax_template_size = 10\r\n[heat_api]\r\nbind_port = 0\r\n")
	manifests := overcloudExample(t) + "\n---\n" + generatorManifests(fmt.Sprintf("ephemeralHeatSettings: {heatOverride: {customServiceConfig: %s}}", settings), "")
	_, err := alone(t, dir, manifests, "--openstack-templates", smallTree, "--output-dir", filepath.Join(dir, "out"))
	must.Contain(t, fmt.Sprint(err), "refused by Heat", "exceeds maximum allowed size (10 bytes)")
}

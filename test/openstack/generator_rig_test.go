package openstack_test

import (
	"archive/tar"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/gitrepo"
	"github.com/rackwake/rackwake/internal/gitrepo/gittest"
	"github.com/rackwake/rackwake/internal/heat"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/test/rig"
)

type generator = ospv1.OpenStackConfigGenerator

var smallTree = rig.Checkout("test/openstack/testdata/templates")

func needHeat(t *testing.T) heat.Python {
	t.Helper()
	python, err := heat.FindPython(t.Context(), "")
	if err != nil {
		testenv.Missing(t, err)
	}
	return python
}

// workshop is a site with the example's overcloud and generator, and a repository.
type workshop struct {
	*site
	git    *gittest.Server
	remote gitrepo.Remote
}

// newWorkshop has a hub of its own, so that whatever a run leaves behind is this test's.
func newWorkshop(t *testing.T, args ...string) *workshop {
	t.Helper()
	t.Parallel()
	needHeat(t)
	return furnish(ownSite(t, rig.Options{Args: append([]string{"--openstack-templates", smallTree}, args...)}))
}

func furnish(s *site) *workshop {
	w := &workshop{site: s, git: gittest.New(s.t)}
	w.remote = w.git.SSH()
	// The host key is left to be pinned.
	s.add(gitSecret(gitrepo.Remote{URL: w.remote.URL, Identity: w.remote.Identity}), overcloudExample(s.t))
	return w
}

// overcloudExample has the networks last, so that a hub gives out all addresses at once, as a run without one does.
func overcloudExample(t *testing.T) string {
	t.Helper()
	return strings.Join([]string{example(t, "controlplane.yaml"), example(t, "baremetalsets.yaml"), example(t, "netconfig.yaml")}, "\n---\n")
}

func quoted(text string) []byte {
	data, _ := json.Marshal(text)
	return data
}

func gitSecret(remote gitrepo.Remote) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: git}\nstringData: {git_url: %s, git_ssh_identity: %s}", quoted(remote.URL), quoted(remote.Identity))
}

// generatorManifests has a generator that waits for no machine, with more of its spec, and its one environment file.
func generatorManifests(spec, environment string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: ConfigMap
metadata: {name: heat-environments}
data: {site.yaml: %s}
---
apiVersion: osp-director.openstack.org/v1beta1
kind: OpenStackConfigGenerator
metadata: {name: default}
spec: {heatEnvConfigMap: heat-environments, gitSecret: git, enableFencing: false, debug: {skipWaiting: true}, %s}`, quoted(environment), spec)
}

func parameters(text string) string { return "parameter_defaults: {" + text + "}\n" }

// tarballManifest has a ConfigMap with one archive of names and contents.
func tarballManifest(t *testing.T, pairs ...string) string {
	t.Helper()
	var out bytes.Buffer
	writer := tar.NewWriter(&out)
	for i := 0; i < len(pairs); i += 2 {
		must.Succeed(t, writer.WriteHeader(&tar.Header{Name: pairs[i], Size: int64(len(pairs[i+1]))}))
		must.Get(writer.Write([]byte(pairs[i+1])))(t)
	}
	must.Succeed(t, writer.Close())
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: tarballs}\nbinaryData: {site.tar: " + base64.StdEncoding.EncodeToString(out.Bytes()) + "}"
}

func (w *workshop) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: w.namespace, Name: name}
}

func (w *workshop) setEnvironment(text string) {
	w.t.Helper()
	w.edit(&corev1.ConfigMap{ObjectMeta: w.meta("heat-environments")}, fmt.Sprintf("data: {site.yaml: %s}", quoted(text)))
}

func (w *workshop) setSpec(change string) {
	w.t.Helper()
	w.edit(&generator{ObjectMeta: w.meta("default")}, "spec: {"+change+"}")
}

func (w *workshop) setBackupState(state string) {
	w.t.Helper()
	request := &ospv1.OpenStackBackupRequest{ObjectMeta: w.meta("backup")}
	must.Succeed(w.t, client.IgnoreAlreadyExists(w.Add(w.t.Context(), w.namespace, "apiVersion: osp-director.openstack.org/v1beta1\nkind: OpenStackBackupRequest\nmetadata: {name: backup}\nspec: {mode: save}")))
	must.Succeed(w.t, w.Status().Patch(w.t.Context(), request, client.RawPatch("application/merge-patch+json", fmt.Appendf(nil, `{"status":{"currentState":%q}}`, state))))
}

// growComputes waits for another controller's answer, by which time the hub has seen every earlier edit.
func (w *workshop) growComputes(count int) {
	w.t.Helper()
	w.edit(&ospv1.OpenStackBaremetalSet{ObjectMeta: w.meta("compute")}, fmt.Sprintf("spec: {count: %d}", count))
	await(w.site, "networks", func(c *ospv1.OpenStackNetConfig) bool {
		return len(c.Status.Hosts[fmt.Sprint("compute-", count-1)].IPAddresses) > 0
	})
}

// reaches waits for "Type/Reason", with a message that has some text.
func (w *workshop) reaches(state, text string) *generator {
	w.t.Helper()
	return await(w.site, "default", func(g *generator) bool {
		now := g.Status.Conditions.Current()
		return now.Type+"/"+now.Reason == state && strings.Contains(now.Message, text) && g.Status.CurrentState == now.Type && g.Status.CurrentReason == now.Message
	})
}

// finishes waits for a version other than the one before.
func (w *workshop) finishes(before string) string {
	w.t.Helper()
	await(w.site, "default", func(g *generator) bool { return g.Status.ConfigHash != before })
	return w.reaches("Finished/JobFinished", "").Status.ConfigHash
}

func (w *workshop) versions() (names []string) {
	w.t.Helper()
	var list ospv1.OpenStackConfigVersionList
	must.Succeed(w.t, w.List(w.t.Context(), &list, client.InNamespace(w.namespace)))
	for _, version := range list.Items {
		names = append(names, version.Name)
	}
	return names
}

func (w *workshop) adminPassword() string {
	w.t.Helper()
	var file struct {
		Parameters struct{ AdminPassword string } `json:"parameter_defaults"`
	}
	must.Succeed(w.t, yaml.Unmarshal(await(w.site, ospv1.PasswordsSecret, func(*corev1.Secret) bool { return true }).Data[ospv1.PasswordsKey], &file))
	if file.Parameters.AdminPassword == "" {
		w.t.Fatal("there is no AdminPassword")
	}
	return file.Parameters.AdminPassword
}

// processesUnder returns the command lines of the processes whose temporary folder is under a folder.
func processesUnder(dir string) (commands []string) {
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range paths {
		if environment, _ := os.ReadFile(path); bytes.Contains(environment, []byte("TMPDIR="+dir)) {
			command, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "cmdline"))
			commands = append(commands, string(command))
		}
	}
	return commands
}

func (w *workshop) scratch() string { return filepath.Join(w.Dir, "data", "openstack") }

func (w *workshop) heatRuns() {
	w.t.Helper()
	w.reaches("Generating/ConfigCreate", "")
	await(w.site, "default", func(record *ospv1.OpenStackEphemeralHeat) bool {
		return record.Status.Active && record.Spec.ConfigHash != "" && record.Status.Conditions[0].Type == ospv1.StateInitializing
	})
	eventually(w.t, "Heat runs", func() bool { return strings.Contains(strings.Join(processesUnder(w.scratch()), " "), "heat.cmd.all") })
}

func (w *workshop) isTidy() {
	w.t.Helper()
	eventually(w.t, "no process, folder or Heat record is left", func() bool {
		left, _ := os.ReadDir(w.scratch())
		return len(left)+len(processesUnder(w.scratch())) == 0 && w.Get(w.t.Context(), w.key("default"), &ospv1.OpenStackEphemeralHeat{}) != nil
	})
}

// hostVariables returns what Ansible makes of an inventory, by host.
func hostVariables(t *testing.T, inventory string) map[string]map[string]any {
	t.Helper()
	command := testenv.Command(t, "ansible-inventory", "--inventory", inventory, "--list")
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "LANG=C.UTF-8", "ANSIBLE_INVENTORY_UNPARSED_FAILED=1"}
	var listed struct {
		Meta struct{ Hostvars map[string]map[string]any } `json:"_meta"`
	}
	must.Succeed(t, json.Unmarshal(must.Get(command.Output())(t), &listed))
	return listed.Meta.Hostvars
}

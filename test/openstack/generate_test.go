package openstack_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/generate"
	"github.com/rackwake/rackwake/internal/gitrepo"
	"github.com/rackwake/rackwake/internal/gitrepo/gittest"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/templatetree"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/test/rig"
)

// alone runs the pipeline with no cluster. The folder takes the manifests and the passwords.
func alone(t *testing.T, dir, manifests string, args ...string) (string, error) {
	t.Helper()
	needHeat(t)
	path, temporary := filepath.Join(dir, "site.yaml"), t.TempDir()
	must.Succeed(t, os.WriteFile(path, []byte(manifests), 0o600))
	args = append([]string{"openstack", "generate", "-f", path, "--passwords", filepath.Join(dir, "passwords")}, args...)
	out, err := rig.Options{Dir: dir, Env: []string{"TMPDIR=" + temporary}}.Command(t.Context(), args...).CombinedOutput()
	if left := must.Get(os.ReadDir(temporary))(t); len(left)+len(processesUnder(temporary)) > 0 {
		t.Errorf("the run left %v and %q", left, processesUnder(temporary))
	}
	if err != nil {
		err = fmt.Errorf("%w: %s", err, out)
	}
	return string(out), err
}

func TestGenerateNeedsNoCluster(t *testing.T) {
	t.Parallel()
	dir, git := t.TempDir(), gittest.New(t)
	overcloud := overcloudExample(t) + "\n---\n" + gitSecret(gitrepo.Remote{URL: git.Dir})
	manifests := overcloud + "\n---\n" + example(t, "generator.yaml")
	for _, bad := range []struct {
		cause, manifests string
		args             []string
	}{
		{"--allow-local-git", manifests, nil},
		{"name its folder with --openstack-templates", manifests, []string{"--openstack-templates="}},
		{"is not an empty directory", manifests, []string{"--output-dir", dir}},
		{"/dev/null: not a directory", manifests, []string{"--output-dir", os.DevNull}},
		{`"/dev/null": permission denied`, manifests, []string{"--allow-local-git", "--openstack-python", os.DevNull}},
		{"no OpenStackConfigGenerator", overcloud, nil},
		{"lack the ConfigMap absent", overcloud + "\n---\n" + generatorManifests("tarballConfigMap: absent", ""), nil},
		{"192.168.25.11", strings.Replace(manifests, "192.168.25.250", "192.168.25.11", 1), nil},
		{"no environment file environments/absent.yaml", overcloud + "\n---\n" + generatorManifests("heatEnvs: [absent.yaml]", ""), []string{"--allow-local-git"}},
	} {
		if _, err := alone(t, dir, bad.manifests, append([]string{"--openstack-templates", smallTree}, bad.args...)...); err == nil || !strings.Contains(err.Error(), bad.cause) {
			t.Errorf("got %v, want an error about %q", err, bad.cause)
		}
	}

	short := manifests + "\n---\n{apiVersion: v1, kind: Secret, metadata: {name: tripleo-passwords}, stringData: {" + ospv1.PasswordsKey + ": 'parameter_defaults: {AdminPassword: chosen}'}}"
	warned, _ := alone(t, dir, short, "--passwords=", "--openstack-templates", smallTree)
	must.Contain(t, warned, "Warning: the Secret tripleo-passwords lacks AdminToken")

	// This interpreter also has a stand-in for TripleO's library.
	venv := filepath.Join(dir, "venv")
	must.Succeed(t, exec.CommandContext(t.Context(), string(needHeat(t)), "-m", "venv", "--without-pip", "--system-site-packages", venv).Run())
	library := templatetree.Tree{"__init__.py": nil, "templates/deployments.yaml": []byte("tasks"), "templates/heat-config.j2": []byte("template")}
	must.Succeed(t, library.Write(filepath.Join(must.Get(filepath.Glob(venv + "/lib/*/site-packages"))(t)[0], "tripleo_common")))
	args := []string{"--openstack-templates", smallTree, "--allow-local-git", "--openstack-python", must.Get(filepath.Rel(must.Get(os.Getwd())(t), venv))(t) + "/bin/python"}
	hash := regexp.MustCompile(`Made the version (\w+)`).FindStringSubmatch(must.Get(alone(t, dir, manifests, args...))(t))[1]
	if got := git.Git("show", hash+":tripleo-ansible/deployments.yaml", hash+":tripleo-ansible/templates/heat-config.j2"); got != "taskstemplate" {
		t.Errorf("the library's files are %q", got)
	}
	// The passwords were kept, so this is the same version.
	must.Contain(t, must.Get(alone(t, dir, manifests, args...))(t), hash+" is in git already")
	if mode := must.Get(os.Stat(filepath.Join(dir, "passwords")))(t).Mode(); mode != 0o600 {
		t.Errorf("the passwords' file has the mode %s", mode)
	}
}

// TestARealTree takes minutes. RACKWAKE_TRIPLEO_RELEASE is the tree's release, if that is not 17.1.
func TestARealTree(t *testing.T) {
	tree, dir := testenv.Folder(t, "RACKWAKE_TRIPLEO_TEMPLATES"), t.TempDir()
	// No image is pulled, so any name will do.
	images, parameter := map[string]string{}, regexp.MustCompile(`(?m)^  ((?:Container|Docker)\w*Image):`)
	must.Succeed(t, filepath.WalkDir(filepath.Join(tree, "deployment"), func(path string, _ fs.DirEntry, err error) error {
		text, _ := os.ReadFile(path) // A folder has none.
		for _, match := range parameter.FindAllSubmatch(text, -1) {
			images[string(match[1])] = "registry.example.com/image:1"
		}
		return err
	}))
	environment := must.Get(json.Marshal(map[string]map[string]string{"parameter_defaults": images}))(t)
	manifests := overcloudExample(t) + "\n---\n" + generatorManifests("", string(environment))
	if release := os.Getenv("RACKWAKE_TRIPLEO_RELEASE"); release != "" {
		manifests = strings.Replace(manifests, `"17.1"`, string(quoted(release)), 1)
	}
	git := gittest.New(t)
	out := must.Get(alone(t, dir, manifests+"\n---\n"+gitSecret(git.SSH()), "--openstack-templates", tree, "--report", filepath.Join(dir, "report")))(t)
	must.Contain(t, out, "CREATE_COMPLETE")
	var report generate.Report
	must.Succeed(t, json.Unmarshal(must.Get(os.ReadFile(filepath.Join(dir, "report")))(t), &report))
	git.Git("--work-tree", dir, "checkout", report.Hash, "--", "tripleo-ansible")
	hosts := hostVariables(t, filepath.Join(dir, "tripleo-ansible", "tripleo-ansible-inventory.yaml"))
	for _, name := range []string{"controller-0", "compute-0", "compute-1"} {
		if host := hosts[name]; !strings.HasPrefix(fmt.Sprint(host["ansible_host"]), "192.168.25.") || !strings.HasPrefix(fmt.Sprint(host["internal_api_ip"]), "172.17.0.") {
			t.Errorf("%s has the addresses %v and %v", name, host["ansible_host"], host["internal_api_ip"])
		}
	}
	own := report.Seconds - report.HeatSeconds - report.ExpanderSeconds
	t.Logf("%.1f s in all: Heat %.1f s and %d MiB, the expander %.1f s, Rackwake %.1f s (%.1f%%); %d playbook files", report.Seconds, report.HeatSeconds, report.HeatPeakBytes>>20,
		report.ExpanderSeconds, own, 100*own/report.Seconds, len(strings.Fields(git.Git("ls-tree", "-r", "--name-only", report.Hash, "tripleo-ansible"))))
}

package openstack_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/gitrepo"
	"github.com/rackwake/rackwake/internal/gitrepo/gittest"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/overcloud"
	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/test/rig"
)

func TestManifestsBecomeVersionsWithDiffs(t *testing.T) {
	w := newWorkshop(t)
	manifests := generatorManifests("heatEnvs: [../stock-greeting.yaml]", parameters("Greeting: first"))
	w.add(manifests)
	first := w.finishes("")
	w.isTidy()
	password := w.adminPassword()

	must.Contain(t, w.git.Git("show", first+":tripleo-ansible/global_vars.yaml"), "greeting: first", "motto: from the stock file", "tenant_mtu: 1500", password)
	must.Contain(t, w.git.Git("ls-tree", "-r", "--name-only", first), "config-custom/site.yaml", "source-templates/overcloud.yaml", "ceph_client_user.json", "tripleo-ansible/Compute/deploy_steps_tasks_step2.yaml")
	if roles := w.git.Git("show", first+":source-templates/roles_data.yaml"); strings.Contains(roles, "CephStorage") {
		t.Errorf("a role with no host is left in:\n%s", roles)
	}
	version := await(w.site, first, func(*ospv1.OpenStackConfigVersion) bool { return true })
	if must.Contain(t, version.Spec.CtlplaneExports, "EndpointMapOverride", "controller-0", password); version.Spec.Diff != "" || version.Spec.ConfigGeneratorName != "default" || version.Spec.Hash != first {
		t.Errorf("the version is %+v", version.Spec)
	}
	await(w.site, "heat-environments", func(c *corev1.ConfigMap) bool { return c.Labels[ospv1.GeneratorInputLabel] == "true" })
	await(w.site, "tripleo-deploy-config-default", func(c *corev1.ConfigMap) bool {
		return strings.Contains(c.Data["rendered-tripleo-config.yaml"], "ComputeCount: 2")
	})
	await(w.site, "git", func(s *corev1.Secret) bool {
		return strings.TrimSpace(string(s.Data[gitrepo.KnownHostsKey])) == w.remote.KnownHosts
	})

	// Branches that no generator made are not versions.
	w.git.Git("branch", "notes", "master")
	w.git.Git("branch", "copy/of", first)
	w.git.Git("tag", "-a", "-m", "deployed", "latest", first)
	w.setEnvironment(parameters("Greeting: second, AdminPassword: my-own-password"))
	second := w.finishes(first)
	diff := await(w.site, second, func(v *ospv1.OpenStackConfigVersion) bool { return v.Spec.Diff != "" }).Spec.Diff
	must.Contain(t, diff, "-greeting: first\n", "+greeting: second\n", "+admin: ********\n")
	if strings.Contains(diff, "bootstrap") {
		t.Errorf("the diff shows Heat's random IDs:\n%s", diff)
	}
	if printed := must.Get(w.run("openstack", "diff", "latest", second[:6], "-n", w.namespace))(t); printed != diff {
		t.Errorf("the command printed:\n%s\nThe version has:\n%s", printed, diff)
	}
	_, err := w.run("openstack", "diff", "latest", "absent", "-n", w.namespace)
	if err == nil {
		t.Error("a version that is not there has a diff")
	}
	var rows []struct {
		Name              string
		Current, Deployed bool
	}
	eventually(t, "the deployed version is marked", func() bool {
		must.Succeed(t, json.Unmarshal([]byte(must.Get(w.run("openstack", "versions", "-n", w.namespace, "-o", "json"))(t)), &rows))
		return fmt.Sprint(rows) == fmt.Sprintf("[{%s false true} {%s true false}]", first, second)
	})
	must.Contain(t, must.Get(w.run("why", "generator/default", "-n", w.namespace))(t), "Nothing blocks it", second)
	shown := diff + string(must.Get(os.ReadFile(w.LogPath()))(t)) + fmt.Sprint(w.reaches("Finished/JobFinished", "").Status)
	if strings.Contains(shown, password) || strings.Contains(shown, "my-own-password") {
		t.Error("a password is in the diff, the log or the status")
	}

	w.git.Git("tag", "-f", "latest", second)
	await(w.site, second, func(v *ospv1.OpenStackConfigVersion) bool { return v.Spec.Diff == "" })
	must.Contain(t, await(w.site, first, func(v *ospv1.OpenStackConfigVersion) bool { return v.Spec.Diff != "" }).Spec.Diff, "-greeting: second\n", "+greeting: first\n")

	// With no cluster, equal inputs give the same version, file for file.
	dir := t.TempDir()
	passwords := await(w.site, ospv1.PasswordsSecret, func(*corev1.Secret) bool { return true }).Data[ospv1.PasswordsKey]
	must.Succeed(t, os.WriteFile(filepath.Join(dir, "passwords"), passwords, 0o600))
	out, err := alone(t, dir, overcloudExample(t)+"\n---\n"+manifests, "--openstack-templates", smallTree, "--output-dir", filepath.Join(dir, "out"))
	must.Succeed(t, err)
	must.Contain(t, out, "Made the version "+first)
	w.git.Git("--work-tree", filepath.Join(dir, "out"), "add", "--all")
	if changed := w.git.Git("diff-index", "--cached", "--name-status", first); changed != "" {
		t.Errorf("a second run differs in:\n%s", changed)
	}
	reserved := await(w.site, "networks", func(*ospv1.OpenStackNetConfig) bool { return true }).Status.Hosts["compute-1"].IPAddresses["ctlplane"]
	if host := hostVariables(t, filepath.Join(dir, "out/tripleo-ansible/tripleo-ansible-inventory.yaml"))["compute-1"]; fmt.Sprint(host["ansible_host"], "/24") != reserved {
		t.Errorf("compute-1 has %s, and Ansible reads %v", reserved, host)
	}

	// A repository that cannot be listed takes no version away. A branch that is gone does.
	w.git.ReplaceHostKey()
	w.reaches("Error/GitSyncError", "is not the one in git_known_hosts")
	if w.git.Git("branch", "-D", first); len(w.versions()) != 2 {
		t.Errorf("the versions are %v", w.versions())
	}
	w.edit(&corev1.Secret{ObjectMeta: w.meta("git")}, "data: {git_known_hosts: null}")
	eventually(t, "only the second version is left", func() bool { return slices.Equal(w.versions(), []string{second}) })

	must.Succeed(t, w.Delete(t.Context(), &generator{ObjectMeta: w.meta("default")}))
	eventually(t, "the rendered files are gone", func() bool {
		return w.Get(t.Context(), w.key("tripleo-deploy-config-default"), &corev1.ConfigMap{}) != nil
	})
	if len(w.versions()) != 1 {
		t.Error("the version went with its generator")
	}
}

func TestAChangeMidRunStartsAgain(t *testing.T) {
	w := newWorkshop(t)
	w.add(generatorManifests("", parameters("Delay: 900")))
	w.heatRuns()
	w.setEnvironment(parameters("Greeting: changed"))
	hash := w.finishes("")
	if w.isTidy(); !slices.Equal(w.versions(), []string{hash}) {
		t.Errorf("the versions are %v", w.versions())
	}
	must.Contain(t, w.git.Git("show", hash+":tripleo-ansible/global_vars.yaml"), "greeting: changed")

	// An MTU is only in network_data.yaml, and Heat's settings are in no file.
	config := await(w.site, "networks", func(*ospv1.OpenStackNetConfig) bool { return true })
	setMTU := func(mtu int) {
		before := config.DeepCopy()
		config.Spec.Networks[5].MTU = mtu
		must.Succeed(t, w.Patch(t.Context(), config, client.MergeFrom(before)))
	}
	w.setEnvironment(parameters("Delay: 900"))
	w.heatRuns()
	slow := await(w.site, "default", func(*ospv1.OpenStackEphemeralHeat) bool { return true })
	setMTU(9000)
	jumbo := await(w.site, "default", func(next *ospv1.OpenStackEphemeralHeat) bool { return next.Spec.ConfigHash != slow.Spec.ConfigHash })
	w.setSpec("ephemeralHeatSettings: {heatEngineReplicas: 1}")
	await(w.site, "default", func(next *ospv1.OpenStackEphemeralHeat) bool {
		return next.UID != jumbo.UID && next.Spec.HeatEngineReplicas == 1
	})

	// Going back to the recorded inputs cancels the run, and so does deleting the generator.
	setMTU(1500)
	w.setEnvironment(parameters("Greeting: changed"))
	w.reaches("Finished/JobFinished", hash)
	w.isTidy()
	w.setBackupState(ospv1.BackupQuiescing)
	w.edit(&ospv1.OpenStackBaremetalSet{ObjectMeta: w.meta("compute")}, "spec: {deploymentSSHSecret: other}")
	await(w.site, "compute", func(set *ospv1.OpenStackBaremetalSet) bool {
		return strings.Contains(set.Status.ProvisioningStatus.Reason, "other")
	})
	w.setEnvironment(parameters("Delay: 900"))
	w.growComputes(3)
	if g := await(w.site, "default", func(*generator) bool { return true }); g.Status.CurrentState != ospv1.StateFinished {
		t.Errorf("while a backup began the status became %+v", g.Status)
	}
	w.setBackupState("Saved")
	w.heatRuns()
	must.Succeed(t, w.Delete(t.Context(), &generator{ObjectMeta: w.meta("default")}))
	w.isTidy()
}

func TestAKilledHubResumes(t *testing.T) {
	w := newWorkshop(t)
	// The hook holds the answer back, so the branch is there and the run has not ended.
	// A post-receive hook would not, since git answers before it runs that.
	w.git.Hook("reference-transaction", `grep -q heads/master && exit; test "$1" = committed || exit 0; touch pushed; for i in $(seq 1200); do test -e pushed || exit; sleep 0.1; done`)
	w.add(generatorManifests("", ""))
	w.heatRuns()
	w.Process.Kill()
	eventually(t, "the run has died with the hub", func() bool { return len(processesUnder(w.scratch())) == 0 })
	must.Succeed(t, w.Resume(t.Context()))

	marker := filepath.Join(w.git.Dir, "pushed")
	eventually(t, "the branch is pushed", func() bool { _, err := os.Stat(marker); return err == nil })
	if g := w.reaches("Generating/ConfigCreate", ""); g.Status.ConfigHash != "" {
		t.Fatal("the hash is recorded before the run has ended")
	}
	w.Process.Kill()
	must.Succeed(t, os.Remove(marker))
	refs := w.git.Git("show-ref")

	// With no Heat, only the branch can give the exports.
	w.Args = append(w.Args, "--openstack-python", "/absent/python")
	must.Succeed(t, w.Resume(t.Context()))
	hash := w.finishes("")
	must.Contain(t, await(w.site, hash, func(*ospv1.OpenStackConfigVersion) bool { return true }).Spec.CtlplaneExports, "EndpointMapOverride")
	if w.isTidy(); w.git.Git("show-ref") != refs {
		t.Error("the refs changed")
	}
	w.setEnvironment(parameters("Greeting: other"))
	w.reaches("Error/JobFailed", "install the package python3-heat")
	must.Contain(t, must.Get(w.run("why", "generator/default", "-n", w.namespace))(t), "--openstack-python PYTHON")
	w.isTidy()
}

func TestFailuresNameTheirCauseAndKeepEarlierVersions(t *testing.T) {
	w := newWorkshop(t)
	w.add(tarballManifest(t, "environments/mine.yaml", parameters("Motto: from the tarball"), "nics/a.j2", "nic", "tools/process-templates.py", "raise SystemExit(1)"))
	w.add(generatorManifests("tarballConfigMap: tarballs, heatEnvs: [mine.yaml]", ""))
	hash := w.finishes("")
	must.Contain(t, w.git.Git("show", hash+":tripleo-ansible/global_vars.yaml", hash+":tripleo-ansible/a.j2"), "motto: from the tarball", "nic")
	fails := func(state, cause string) {
		t.Helper()
		g := w.reaches(state, cause)
		if w.isTidy(); g.Status.ConfigHash != hash || !slices.Equal(w.versions(), []string{hash}) || strings.Contains(g.Status.CurrentReason, w.adminPassword()) {
			t.Errorf("after %q the status is %+v, and the versions are %v", cause, g.Status, w.versions())
		}
	}
	for _, bad := range []struct{ environment, cause string }{
		{"a: [", "site.yaml is not valid YAML"},
		{"resource_registry: {OS::A: 'http://127.0.0.1:1/a.yaml'}", "site.yaml, line 1 names a URL"},
		{parameters("Fail: true"), "the stack failed: Resource CREATE failed"},
		{parameters("Query: $.data.absent()"), "the stack's output RoleConfig failed"},
		// Heat quotes the value.
		{parameters("Delay: " + w.adminPassword()), "Parameter 'Delay' is invalid"},
	} {
		w.setEnvironment(bad.environment)
		fails("Error/JobFailed", bad.cause)
	}
	must.Contain(t, must.Get(w.run("why", "generator/default", "-n", w.namespace))(t), "Its last run failed", "Parameter 'Delay' is invalid")
	w.setSpec(`ephemeralHeatSettings: {heatOverride: {customServiceConfig: "[DEFAULT]\nrpc_response_timeout = lots"}}`)
	fails("Error/JobFailed", "Value for option rpc_response_timeout")
	w.setSpec("ephemeralHeatSettings: null")
	w.git.Hook("pre-receive", "echo the repository is frozen; exit 1")
	w.setEnvironment(parameters("Greeting: refused"))
	fails("Error/GitSyncError", "the repository is frozen")

	must.Succeed(t, w.Delete(t.Context(), &corev1.ConfigMap{ObjectMeta: w.meta("tarballs")}))
	fails("Waiting/ConfigMapNotFound", "tarballs")
	w.add(tarballManifest(t, "../escaped", "x"))
	fails("Error/JobFailed", `the entry "../escaped" leaves the tree`)
	w.edit(&corev1.Secret{ObjectMeta: w.meta("git")}, "stringData: {git_ssh_identity: not a key}")
	fails("Error/GitSyncError", "git_ssh_identity must hold")
	w.edit(&corev1.Secret{ObjectMeta: w.meta("git")}, "stringData: {git_url: "+w.git.Dir+"}")
	fails("Error/GitSyncError", "--allow-local-git")
}

func TestAGeneratorSaysWhatItWaitsFor(t *testing.T) {
	w := newWorkshop(t)
	plane := &ospv1.OpenStackControlPlane{ObjectMeta: w.meta("overcloud")}
	must.Succeed(t, w.Delete(t.Context(), plane))
	w.add(example(t, "generator.yaml"))
	w.reaches("Error/CtlPlaneNotFound", "has no OpenStackControlPlane")
	w.add(example(t, "controlplane.yaml"))
	w.reaches("Initializing/WaitingNodesProvisioned", "OpenStackBaremetalSet/compute")
	w.isTidy()
	must.Contain(t, must.Get(w.run("why", "generator/default", "-n", w.namespace))(t), "waits for the overcloud's machines", "skipWaiting")
	w.setSpec("roles: [Controller]")
	w.reaches("Initializing/WaitingNodesProvisioned", "OpenStackBaremetalSet/controller")
	w.edit(plane, "spec: {caConfigMap: certificates}")
	w.reaches("Waiting/CAConfigMapMissing", "certificates")
	w.setSpec("debug: {openStackRelease: zed}")
	w.reaches("Error/CtlPlaneNotSupportedVersion", "zed")
	w.setSpec("debug: null, enableFencing: true, tarballConfigMap: tarballs")
	w.add("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: certificates}", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: tarballs}\ndata: {site.tar: no archive}")
	w.reaches("Error/CustomRolesNotFound", "site.tar")

	w.setBackupState(ospv1.BackupSaving)
	w.growComputes(3)
	w.setSpec("enableFencing: false, heatEnvConfigMap: absent")
	w.growComputes(4)
	if g := await(w.site, "default", func(*generator) bool { return true }); g.Status.Conditions.Current().Reason != ospv1.ReasonCustomRolesNotFound {
		t.Errorf("during a backup the status became %+v", g.Status)
	}
	w.setBackupState(ospv1.BackupQuiescing) // That holds only a generator that has finished.
	g := w.reaches("Waiting/ConfigMapNotFound", "absent")
	if earlier := slices.IndexFunc(g.Status.Conditions, func(c ospv1.Condition) bool { return c.Type == ospv1.StateError }); g.Status.Conditions[earlier].Status != "False" || g.Status.Conditions[earlier].Message == "" {
		t.Errorf("the conditions are %+v", g.Status.Conditions)
	}
}

func TestAStateFromBeforeASetGrewStartsNoRun(t *testing.T) {
	// With its controller off, a set keeps the status that the test gives it.
	w := newWorkshop(t, "--controllers", "overcloud,openstackconfiggenerator")
	for _, name := range []string{"controller", "compute"} {
		status := `{"status":{"provisioningStatus":{"state":"Provisioned","readyCount":1}}}`
		must.Succeed(t, w.Status().Patch(t.Context(), &ospv1.OpenStackBaremetalSet{ObjectMeta: w.meta(name)}, client.RawPatch("application/merge-patch+json", []byte(status))))
	}
	w.add(example(t, "generator.yaml"))
	w.reaches("Initializing/WaitingNodesProvisioned", "OpenStackBaremetalSet/compute is not provisioned: 1 of its 2 hosts")
}

func TestASetOfSimulatedHostsLeadsToAVersion(t *testing.T) {
	t.Parallel()
	needHeat(t)
	s := ownSite(t, rig.Options{Args: []string{"--openstack-templates", smallTree}})
	w, lab := &workshop{site: s, git: gittest.New(t)}, s.bootableInfraEnv()
	s.addDeploymentKey()
	s.addHostSet("Compute", 2, "")
	s.add(gitSecret(w.git.SSH()), example(t, "netconfig.yaml"), example(t, "controlplane.yaml"), example(t, "generator.yaml"))
	hosts := []*simulatedHost{s.simulate(lab, 0, approvedCompute)}
	hosts[0].callHome()
	hosts = append(hosts, s.simulate(lab, 1, approvedCompute))
	w.reaches("Initializing/WaitingNodesProvisioned", "waiting for compute-1 to be installed")
	if refs := w.git.Git("for-each-ref"); refs != "" {
		t.Fatalf("before the last host has called home, the repository has %s", refs)
	}
	hosts[1].callHome()
	hash := w.finishes("")
	must.Contain(t, await(s, hash, func(*ospv1.OpenStackConfigVersion) bool { return true }).Spec.CtlplaneExports, "compute-0", "compute-1")

	// Ansible is sent to the name and the address that are on each disk.
	inventory := filepath.Join(t.TempDir(), "inventory.yaml")
	must.Succeed(t, os.WriteFile(inventory, []byte(w.git.Git("show", hash+":tripleo-ansible/tripleo-ansible-inventory.yaml")), 0o600))
	variables := hostVariables(t, inventory)
	for i, h := range hosts {
		name, files := fmt.Sprint("compute-", i), must.Get(h.BootFiles())(t)
		must.Contain(t, string(files["meta-data"]), `"local-hostname":"`+name+`"`)
		must.Contain(t, string(files["network-config"]), fmt.Sprintf(`"%s/24"`, variables[name]["ansible_host"]))
	}
}

func TestABranchThatCannotBeReadHoldsUpNoRun(t *testing.T) {
	w, files := newWorkshop(t), t.TempDir()
	must.Succeed(t, os.WriteFile(filepath.Join(files, "version.json"), make([]byte, 33<<20), 0o600))
	w.git.Git("--work-tree", files, "add", "--all")
	w.git.Git("branch", "bulky", w.git.Git("commit-tree", "-m", "Someone's data", w.git.Git("write-tree")))
	w.add(generatorManifests("", ""))
	w.finishes("")
	w.reaches("Finished/JobFinished", "the branch bulky is not mirrored: version.json is larger")
}

func TestAGitServerWhoseErrorsVaryIsNotHammered(t *testing.T) {
	w := newWorkshop(t)
	var calls atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) {
		http.Error(reply, fmt.Sprint("no access; request ", calls.Add(1)), http.StatusForbidden)
	}))
	defer server.Close()
	w.add(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: trusted}, data: {ca.pem: %q}}", usertext.EncodeCertificates(server.Certificate())))
	w.edit(&ospv1.OpenStackControlPlane{ObjectMeta: w.meta("overcloud")}, "spec: {caConfigMap: trusted}")
	w.edit(&corev1.Secret{ObjectMeta: w.meta("git")}, "stringData: {git_url: "+server.URL+"/a.git}")
	w.add(generatorManifests("", ""))
	w.reaches("Error/GitSyncError", "no access; request")
	before := calls.Load()
	if time.Sleep(3 * time.Second); calls.Load() > before+3 {
		t.Errorf("the server had %d more calls", calls.Load()-before)
	}
}

func TestAGeneratorWaitsForPasswordsThatWereLost(t *testing.T) {
	w := newWorkshop(t)
	await(w.site, "overcloud", func(plane *ospv1.OpenStackControlPlane) bool {
		return slices.Contains(overcloud.Records(plane), overcloud.PasswordsRecord)
	})
	w.edit(&corev1.Secret{ObjectMeta: w.meta(ospv1.PasswordsSecret)}, fmt.Sprintf("stringData: {%s: 'parameter_defaults: {AdminPassword: mine}'}", ospv1.PasswordsKey))
	w.add(generatorManifests("", ""))
	w.reaches("Waiting/SecretMissing", "no longer has")
	must.Contain(t, must.Get(w.run("why", "generator/default", "-n", w.namespace))(t), "A Secret is missing or incomplete", ospv1.PasswordsSecret)
}

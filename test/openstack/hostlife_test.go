package openstack_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/lab/cluster"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/test/rig"
)

// operate runs a command on the site's hub that must succeed.
func (s *site) operate(args ...string) string {
	s.t.Helper()
	out, err := s.run(append(args, "--kubeconfig", s.KubeconfigPath())...)
	if err != nil {
		s.t.Fatalf("%v: %v: %s", args, err, out)
	}
	return out
}

func TestASetThatIsDeletedDuringAPauseErasesNoMoreHosts(t *testing.T) {
	t.Parallel()
	s := ownSite(t, rig.Options{})
	lab := s.bootableInfraEnv()
	set := func() *ospv1.OpenStackBaremetalSet {
		return await(s, "compute", func(*ospv1.OpenStackBaremetalSet) bool { return true })
	}
	installed := s.provisionedSet(lab, 1)[0]
	// A mistake in its spec keeps the second host from its install, as the cap on installs would.
	queued := s.simulate(lab, 1, approvedCompute)
	s.edit(queued.agent(), "spec: {installerArgs: 'not a list'}")
	s.edit(set(), "spec: {count: 2}")
	await(s, queued.name, func(a *v1beta1.Agent) bool { return a.Annotations[v1alpha1.InstallProfileAnnotation] != "" })

	s.operate("pause")
	s.edit(queued.agent(), "spec: {installerArgs: null}")
	must.Succeed(t, s.Delete(t.Context(), set()))
	await(s, queued.name, func(a *v1beta1.Agent) bool { return a.Annotations[v1alpha1.InstallProfileAnnotation] == "" })
	s.hostSetSays("compute", ospv1.ReasonPaused)
	installed.staysInstalledAs("compute-0")
	s.operate("resume")
	installed.isReleased()
	await(s, queued.name, func(a *v1beta1.Agent) bool { return a.Labels[ospv1.HostnameLabel] == "" })
	queued.staysUntouched(t)
}

func TestAnOvercloudOutlivesItsHubAndNeedsOnlyTheChartsRights(t *testing.T) {
	testenv.Tool(t, "helm")
	if err := cluster.Available(); err != nil {
		testenv.Missing(t, err)
	}
	c := must.Get(cluster.Start(t.Context(), cluster.Options{}))(t)
	t.Cleanup(c.Stop)
	account := must.Get(rig.InstallChart(t.Context(), c, t.TempDir()))(t)
	s := ownSite(t, rig.Options{Kubeconfig: c.KubeconfigPath(), Account: account, Args: []string{"--advertise", "127.0.0.1"}})
	hosts := s.provisionedSet(s.bootableInfraEnv(), 2)
	s.add(example(t, "controlplane.yaml"))
	plane, addresses := s.planeSays(ospv1.ReasonProvisioned), s.hostAddresses(5)
	set, file := s.hostSetSays("compute", ospv1.ReasonProvisioned), filepath.Join(t.TempDir(), "backup")
	s.operate("backup", file)

	restored := ownSite(t, rig.Options{})
	if told := restored.operate("restore", file, "--yes"); strings.Contains(told, "ERASE") {
		t.Errorf("the set has its size, and restore says: %s", told)
	}
	restored.planeSays(ospv1.ReasonProvisioned)
	if got := restored.hostSetSays("compute", ospv1.ReasonProvisioned).Status.BaremetalHosts; !reflect.DeepEqual(got, set.Status.BaremetalHosts) {
		t.Errorf("the restored set has %v", got)
	}
	if !reflect.DeepEqual(restored.hostAddresses(5), addresses) || !reflect.DeepEqual(restored.passwordsSecret().Data, s.passwordsSecret().Data) {
		t.Error("the restored addresses, MACs or passwords differ")
	}

	s.operate("pause")
	must.Succeed(t, s.Edit(t.Context(), set, "spec: {count: 3}"))
	s.operate("backup", file)
	must.Succeed(t, s.Delete(t.Context(), set))
	s.hostSetSays("compute", ospv1.ReasonPaused)
	hosts[0].staysInstalledAs("compute-0")
	s.operate("resume")
	hosts[0].isReleased()
	must.Succeed(t, s.Delete(t.Context(), plane))
	must.Succeed(t, s.Delete(t.Context(), &s.overcloudObjects().NetConfigs[0]))
	eventually(t, "every object is gone", func() bool { return len(s.overcloudObjects().All()) == 0 })
	must.Contain(t, s.operate("restore", file, "--dry-run"), "another size of 1 set,")
	for line := range strings.Lines(string(must.Get(os.ReadFile(s.LogPath()))(t))) {
		if strings.Contains(line, "forbidden") {
			t.Errorf("the chart's role lacks a right: %s", line)
		}
	}
}

package hub_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/lab/proc"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

func TestExamplesApplyAndWorkTogether(t *testing.T) {
	t.Parallel()
	// These two controllers would call the addresses in the examples.
	s := siteOn(t, ownHub(t, rig.Options{Args: []string{"--controllers=-baseimage,-baremetalhost"}}))
	for _, path := range must.Get(filepath.Glob(rig.Checkout("examples/*.yaml")))(t) {
		s.add(string(must.Get(os.ReadFile(path))(t)))
	}
	env := await(s, "rack-1", func(e *v1beta1.InfraEnv) bool { return e.Status.DebugInfo.StaticNetworkDownloadURL != "" })
	must.Contain(t, string(s.fetch(env.Status.DebugInfo.StaticNetworkDownloadURL).Body), "192.0.2.11/24")
	await(s, "node-2", func(i *metal3.PreprovisioningImage) bool { return i.Status.ImageURL != "" })
	m := s.boot(env, 0, func(i *wire.Inventory) { i.Memory.PhysicalBytes = 1 << 40 })
	m.await(func(a *v1beta1.Agent) bool {
		return a.Labels["rack"] == "1" && a.Labels["agentclassification.agent-install.openshift.io/memory"] == "much"
	})
	s.prints(0, "why hco/kubevirt-hyperconverged", "edge-admin-kubeconfig", "rackwake cluster import")
	s.prints(1, "doctor", "hco "+s.namespace+"/kubevirt-hyperconverged", "Error while reconciling")
	diff := s.Command(t.Context(), "virt", "diff", "-f", "-")
	diff.Env, diff.Stdin = append(diff.Env, "KUBECONFIG=", "HOME="+t.TempDir()), strings.NewReader("{apiVersion: hco.kubevirt.io/v1, kind: HyperConverged, metadata: {name: own}}")
	must.Contain(t, string(must.Get(diff.CombinedOutput())(t)), "0 of 0 operands would change")
}

func TestTheAPIServerTakesTheExampleOfEachKindsPage(t *testing.T) {
	s, examples := newSite(t), 0
	for _, path := range must.Get(filepath.Glob(rig.Checkout("docs/kinds/*.md")))(t) {
		for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(must.Get(os.ReadFile(path))(t), -1) {
			for _, object := range must.Get(rig.Objects(s.namespace, string(block[1])))(t) {
				object.SetNamespace(s.namespace)
				if err := s.Create(t.Context(), object, client.DryRunAll, client.FieldValidation("Strict")); err != nil {
					t.Errorf("%s: %v", filepath.Base(path), err)
				}
				examples++
			}
		}
	}
	if examples < 17 {
		t.Errorf("only %d examples were found", examples)
	}
}

func TestPrometheusLoadsTheAlertsAndAnswersTheDashboard(t *testing.T) {
	s, dir := newSite(t), t.TempDir()
	s.boot(s.infraEnv("lab", ""), 0).reaches(v1beta1.StateKnownUnbound)
	alerts, address := rig.Checkout("examples/monitoring/alerts.yaml"), "127.0.0.1:"+must.Get(proc.FreePorts(1))(t)[0]
	config := fmt.Sprintf("{global: {scrape_interval: 1s}, rule_files: [%q], scrape_configs: [{job_name: hub, static_configs: [{targets: [%q]}]}]}", alerts, strings.TrimPrefix(s.AdminURL, "http://"))
	must.Succeed(t, os.WriteFile(filepath.Join(dir, "config"), []byte(config), 0o600))
	server := must.Get(proc.Start(exec.Command(testenv.Tool(t, "prometheus"), "--config.file", filepath.Join(dir, "config"), "--storage.tsdb.path", filepath.Join(dir, "data"), "--web.listen-address", address)))(t)
	t.Cleanup(server.Kill)
	ask := func(path string) string {
		must.Succeed(t, server.Ended())
		reply, _ := rig.Fetch(t.Context(), http.DefaultClient, "http://"+address+"/api/v1/"+path) // It may not listen yet.
		return string(reply.Body)
	}
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	text := must.Get(os.ReadFile(rig.Checkout("examples/monitoring/dashboard.json")))(t)
	must.Succeed(t, json.Unmarshal(text, &dashboard))
	eventually(t, "the first panel shows a host", func() bool {
		return strings.Contains(ask("query?query="+url.QueryEscape(dashboard.Panels[0].Targets[0].Expr)), "known-unbound")
	})
	for _, panel := range dashboard.Panels {
		must.Contain(t, ask("query?query="+url.QueryEscape(panel.Targets[0].Expr)), `"status":"success"`)
	}
	must.Contain(t, ask("rules"), "RackwakeInstallFailed", "RackwakePaused")
	manual := string(must.Get(os.ReadFile(rig.Checkout("docs/monitoring.md")))(t))
	for _, name := range regexp.MustCompile(`rackwake_[a-z_]+`).FindAllString(string(text)+string(must.Get(os.ReadFile(alerts))(t)), -1) {
		must.Contain(t, manual, strings.TrimSuffix(name, "_bucket"))
	}
}

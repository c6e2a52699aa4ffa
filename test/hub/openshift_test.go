package hub_test

import (
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	hiveext "github.com/rackwake/rackwake/api/hiveextensions/v1beta1"
	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/agent/sim"
	"github.com/rackwake/rackwake/internal/ignition"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

// update writes a whole Agent under optimistic locking, as cluster-api-provider-agent does.
func (m *machine) update(change func(*v1beta1.Agent)) {
	m.site.t.Helper()
	must.Succeed(m.site.t, retry.RetryOnConflict(retry.DefaultRetry, func() error {
		agent := m.agent()
		change(agent)
		return m.site.Update(m.site.t.Context(), agent)
	}))
}

func (n *node) bootstrapperRequest() request {
	r := n.clientRequest()
	r.user = "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper"
	return r
}

func TestHyperShiftsProviderCanPickInstallAndReleaseAHost(t *testing.T) {
	testenv.Tool(t, "sgdisk")
	testenv.Tool(t, "mke2fs")
	s, c := newSite(t), realCluster(t)
	hosted := siteOn(t, s.Hub)
	certificate, ca := agenttest.Certificate(t, "127.0.0.1")
	var fetched atomic.Int32
	endpoint := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/ignition" || r.Header.Get("Authorization") != "Bearer rotated" || r.Header.Get("NodePool") != "pool-1" {
			http.Error(w, "no", http.StatusUnauthorized)
			return
		}
		fetched.Add(1)
		_, _ = w.Write([]byte(`{"ignition":{"version":"3.2.0"}}`))
	}))
	endpoint.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	endpoint.StartTLS()
	defer endpoint.Close()
	image := agenttest.Serve(t, must.Get(rig.CoreOSShapedImage(t.Context(), t.TempDir()))(t))
	hosted.add(
		strings.Replace(rig.ClusterManifests("edge", c.Kubeconfig()), "networking: {}",
			fmt.Sprintf("networking: {userManagedNetworking: true}, ignitionEndpoint: {url: %q, caCertificateReference: {name: ca, namespace: %s}}", endpoint.URL, hosted.namespace), 1),
		rig.ProfileManifest("edge", image.URL, image.SHA256, "Ignition", "OpenShift", ""),
		fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: ca}, stringData: {tls.crt: %q}}", ca),
		"{apiVersion: v1, kind: Secret, metadata: {name: agent-token}, stringData: {ignition-token: expired}}")

	n := s.boot(s.infraEnv("lab", "agentApproval: {autoApprove: true}"), 0).asNode(c)
	n.says(v1beta1.ConditionConnected, "True")
	n.says(v1beta1.ConditionValidated, "True")
	n.says(v1beta1.ConditionBound, "False")
	n.update(func(a *v1beta1.Agent) {
		a.Labels["agentMachineRef"], a.Annotations["agentMachineRefNamespace"] = "machine-1", hosted.namespace
		a.Spec.ClusterDeploymentName = &v1beta1.ClusterReference{Name: "edge", Namespace: hosted.namespace}
		a.Spec.MachineConfigPool, a.Spec.IgnitionEndpointHTTPHeaders = "ignition", map[string]string{"NodePool": "pool-1"}
		a.Spec.IgnitionEndpointTokenReference = &v1beta1.NamespacedReference{Name: "agent-token", Namespace: hosted.namespace}
		a.Spec.InstallerArgs, a.Spec.IgnitionConfigOverrides = `["--append-karg","nosmt"]`, `{"ignition":{"version":"3.1.0"},"storage":{"files":[{"path":"/etc/mine","contents":{"source":"data:,x"}}]}}`
	})
	if agent := n.says(v1beta1.ConditionValidated, "False", "cannot fetch its Ignition config", "401"); strings.Contains(fmt.Sprint(agent), "expired") || len(n.receipts()) > 0 {
		t.Fatal("the token is shown, or the disk was written")
	}
	hosted.edit(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: hosted.namespace, Name: "agent-token"}}, "stringData: {ignition-token: rotated}")
	files := n.bootFiles()
	config := files[wire.IgnitionFile]
	must.Contain(t, string(config), `"version":"3.2.0"`, `"source":"`+endpoint.URL+`/ignition"`, "Bearer rotated", "pool-1", "/etc/mine", base64.StdEncoding.EncodeToString([]byte(ca)))
	if name := must.Get(ignition.FileIn(config, "/etc/hostname"))(t); string(name) != n.nodeName+"\n" || fetched.Load() == 0 || !strings.Contains(fmt.Sprintf("%s", files), "options rw nosmt") {
		t.Errorf("the disk has %s", files)
	}

	n.ask(t, n.bootstrapperRequest())
	n.register(corev1.ConditionTrue, "boot")
	n.ask(t, n.servingRequest())
	for _, kind := range []string{v1beta1.ConditionInstalled, v1beta1.ConditionSpecSynced, v1beta1.ConditionValidated, v1beta1.ConditionRequirementsMet} {
		n.says(kind, "True")
	}
	if nic := n.agent().Status.Inventory.Interfaces[0]; !nic.HasCarrier || !strings.Contains(nic.IPv4Addresses[0], "/") || len(n.agent().Status.CSRStatus.ApprovedCSRs) != 2 {
		t.Errorf("the status is %+v", n.agent().Status)
	}
	n.update(func(a *v1beta1.Agent) {
		delete(a.Labels, "agentMachineRef")
		a.Spec.ClusterDeploymentName, a.Spec.MachineConfigPool, a.Spec.IgnitionEndpointHTTPHeaders, a.Spec.IgnitionEndpointTokenReference = nil, "", nil, nil
	})
	n.reaches(v1beta1.StateReclaimingRebooting)
	n.powerOn()
	n.reaches(v1beta1.StateKnownUnbound)
}

func TestCoreOSHostWithNoProfileUsesItsOwnInstaller(t *testing.T) {
	s, c := newSite(t), realCluster(t)
	s.add(strings.Replace(rig.ClusterManifests("edge", c.Kubeconfig()), "rackwake.dev/install-profile: edge", "", 1),
		"{apiVersion: v1, kind: Secret, metadata: {name: token}, stringData: {ignition-token: hunter2}}")
	inventory := sim.Inventory(s.namespace, 0)
	inventory.Hostname = s.namespace
	p := s.speaker(s.bootConfig(s.infraEnv("lab", "").Status.BootArtifacts.DiscoveryIgnitionURL), inventory)
	p.registration.Features = []wire.Feature{wire.FeatureCoreOSInstaller}
	n := must.Get(p.register())(t).asNode(c)
	endpoint := func() rig.Reply { return p.send(http.MethodGet, p.host, wire.ActionEndpoint, p.secret, nil) }
	n.edit("spec: {clusterDeploymentName: {name: edge}, ignitionEndpointTokenReference: {name: token, namespace: default}}")
	n.says(v1beta1.ConditionSpecSynced, "keep the Secret beside the Agent")
	n.edit("{metadata: {labels: {%s: node}}, spec: {installerArgs: '[\"-n\"]', ignitionEndpointTokenReference: {namespace: %s}}}", v1beta1.BareMetalHostLabel, s.namespace)
	n.await(func(a *v1beta1.Agent) bool {
		return rig.Condition(a.Status.Conditions, v1beta1.ConditionSpecSynced) == "True/SyncOK: The spec is applied."
	})
	if reply := endpoint(); reply.Status != http.StatusConflict {
		t.Fatalf("an unapproved host is told %s", reply.Body)
	}
	n.edit("spec: {approved: true}")
	n.says(v1beta1.ConditionValidated, "has not tried")
	must.Contain(t, string(endpoint().Body), "http://api.edge.example.test:22624/config/worker", "Bearer hunter2")
	p.send(http.MethodPost, p.host, wire.ActionEndpointResult, p.secret, strings.NewReader(fmt.Sprintf(`{"test":%q}`, n.record().Endpoint.ID)))
	offer := p.offer()
	if !offer.CoreOSInstaller || offer.FirstBoot != wire.FirstBootIgnition || !slices.Equal(offer.InstallerArgs, []string{"-n"}) {
		t.Fatalf("the offer is %+v", offer)
	}
	must.Get(p.Claim(t.Context(), p.host, wire.Claim{Attempt: offer.Attempt, BootID: p.registration.BootID, Disk: offer.Disk}))(t)
	must.Succeed(t, p.Report(t.Context(), p.host, wire.Progress{Attempt: offer.Attempt, Stage: wire.StageRebooting}))

	// A host with a BareMetalHost and a Machine is the cluster's own to approve.
	machineAPI(t, c)
	rig.Kubectl(t, c.KubeconfigPath(), `{apiVersion: v1, kind: Namespace, metadata: {name: openshift-machine-api}}
---
{apiVersion: machine.openshift.io/v1beta1, kind: Machine, metadata: {name: a, namespace: openshift-machine-api}, spec: {}}`, "apply", "-f-")
	rig.Kubectl(t, c.KubeconfigPath(), "", "-n", "openshift-machine-api", "patch", "machine/a", "--subresource=status", "--type=merge", `-p={"status":{"addresses":[{"type":"InternalDNS","address":"`+n.nodeName+`"}]}}`)
	made, stranger := n.ask(t, n.bootstrapperRequest()), n.bootstrapperRequest()
	n.says(v1beta1.ConditionInstalled, made.Name+" is left to the cluster's own approver")

	// That wait hides no flaw. The approval comes last, so a hub that shows it has seen every request.
	stranger.user = "system:serviceaccount:default:default"
	flawed, later := n.ask(t, stranger), n.ask(t, n.bootstrapperRequest())
	rig.Kubectl(t, c.KubeconfigPath(), "", "certificate", "approve", made.Name)
	if n.says(v1beta1.ConditionInstalled, "Configuring", flawed.Name+" was left pending"); n.approved(t, later) {
		t.Fatal("the hub approved what the cluster would have")
	}
	s.edit(await(s, "edge", func(*hiveext.AgentClusterInstall) bool { return true }), "spec: {networking: {userManagedNetworking: true}}")
	eventually(t, "the hub approves", func() bool { return n.approved(t, later) })
}

package hub_test

import (
	"fmt"
	"net"
	"net/url"
	"strings"
	"testing"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	hiveext "github.com/rackwake/rackwake/api/hiveextensions/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/lab/cluster"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

func TestHostJoinsAndItsTimelineTellsTheStory(t *testing.T) {
	s, c := newSite(t), realCluster(t)
	s.importCluster(c)
	n := s.written(c, s.infraEnv("lab", ""), 0)
	await(s, "edge", func(i *hiveext.AgentClusterInstall) bool {
		return i.Status.DebugInfo.State == "adding-hosts" && len(i.Status.Conditions) == 6
	})
	n.ask(t, n.clientRequest())
	n.reachesStage(wire.StageConfiguring)
	n.register(corev1.ConditionFalse, "first")
	n.reachesStage(wire.StageJoined)
	n.await(func(a *v1beta1.Agent) bool { return strings.Contains(a.Status.Progress.ProgressInfo, "network plugin") })
	// The Node is made before it has a status, so the stage can come before the boot ID.
	eventually(t, "the first boot is on record", func() bool { return n.record().Attempt.NodeBootID == "first" })
	n.register(corev1.ConditionTrue, "second")
	n.ask(t, n.servingRequest())
	done := n.reaches(v1beta1.StateAddedToExistingCluster)
	if approved := done.Status.CSRStatus.ApprovedCSRs; len(approved) != 2 || n.object().Labels["rack"] != "r7" || done.Labels[v1beta1.ClusterNamespaceLabel] != s.namespace {
		t.Errorf("approved %v; the Node has %v", approved, n.object().Labels)
	}
	eventually(t, "the token is gone", func() bool {
		_, err := n.admin.CoreV1().Secrets("kube-system").Get(t.Context(), "bootstrap-token-"+n.token[:6], metav1.GetOptions{})
		return apierrors.IsNotFound(err)
	})
	var timeline string
	eventually(t, "the timeline is whole", func() bool {
		timeline = string(s.fetch(done.Status.DebugInfo.EventsURL).Body)
		return strings.Contains(timeline, `"Installed"`)
	})
	must.Contain(t, timeline, `"Registered"`, `"WritingDisk"`, "showed 2 boot IDs", `from the client \"hub.test\"`, n.inventory.SystemVendor.SerialNumber)
	var events eventsv1.EventList
	eventually(t, "the Events are there", func() bool {
		must.Succeed(t, s.List(t.Context(), &events, client.InNamespace(s.namespace)))
		return len(events.Items) == 5 // Approved, Bound, WritingDisk, RebootsCounted, Installed.
	})
	if told := fmt.Sprint(done, events, timeline, string(s.fetch(done.Status.DebugInfo.LogsURL).Body)); strings.Contains(told, n.token[7:]) {
		t.Error("the join token is shown")
	}
}

func TestEachCSRRuleRefusesAlone(t *testing.T) {
	s, c := newSite(t), realCluster(t)
	s.importCluster(c)
	env := s.infraEnv("lab", "")
	early := s.boot(env, 0).asNode(c)
	early.powerOff()
	unapproved := []*certificatesv1.CertificateSigningRequest{early.ask(t, early.servingRequest())}
	time.Sleep(1100 * time.Millisecond) // Times in the API are whole seconds.
	n, other := s.written(c, env, 0), s.written(c, env, 1)
	refused := func(r request, says string) {
		t.Helper()
		made := n.ask(t, r)
		n.await(func(a *v1beta1.Agent) bool {
			return holdsAll(a.Status.Progress.ProgressInfo, []string{made.Name, says})
		})
		if n.approved(t, made) {
			t.Errorf("approved although %s", says)
		}
		must.Succeed(t, n.admin.CertificatesV1().CertificateSigningRequests().Delete(t.Context(), made.Name, metav1.DeleteOptions{}))
	}
	for says, spoil := range map[string]func(*request){
		"not from this install": func(r *request) { r.token = other.token },
		"is in the groups": func(r *request) {
			r.token, r.user, r.groups = "", "system:bootstrap:"+n.token[:6], []string{"elsewhere"}
		},
		"asks for the groups": func(r *request) { r.Subject.Organization = []string{"system:nodes", "admins"} },
		"names hosts":         func(r *request) { r.DNSNames = []string{n.nodeName} },
		"e-mail":              func(r *request) { r.EmailAddresses = []string{"a@example.test"} },
		"or a URI":            func(r *request) { r.URIs = []*url.URL{{Scheme: "spiffe", Host: "example.test"}} },
		"asks for the usages": func(r *request) { r.usages = append(r.usages, "server auth") },
		"asks for the signer": func(r *request) { r.signer = certificatesv1.KubeAPIServerClientSignerName },
	} {
		r := n.clientRequest()
		spoil(&r)
		refused(r, says)
	}
	forAnother := n.clientRequest()
	forAnother.Subject.CommonName = "system:node:" + other.nodeName
	unapproved = append(unapproved, n.ask(t, forAnother))
	other.await(func(a *v1beta1.Agent) bool {
		return strings.Contains(a.Status.Progress.ProgressInfo, "not from this install")
	})
	// With no Node, a serving request waits. Once denied, it is never approved.
	denied := n.ask(t, n.servingRequest())
	denied.Status.Conditions = []certificatesv1.CertificateSigningRequestCondition{{Type: certificatesv1.CertificateDenied, Status: corev1.ConditionTrue}}
	must.Get(n.admin.CertificatesV1().CertificateSigningRequests().UpdateApproval(t.Context(), denied.Name, denied, metav1.UpdateOptions{}))(t)
	refused(n.servingRequest(), "Node does not exist")

	n.register(corev1.ConditionFalse, "boot", "10.96.0.1")
	for says, spoil := range map[string]func(*request){
		"not from the node":      func(r *request) { r.user = "someone" },
		"is in the groups":       func(r *request) { r.groups = []string{"elsewhere"} },
		"not the host's name":    func(r *request) { r.DNSNames = append(r.DNSNames, "KUBERNETES.default.svc") },
		"the host did not have":  func(r *request) { r.IPAddresses = append(r.IPAddresses, net.ParseIP("10.96.0.1")) },
		`asks for the usages ["`: func(r *request) { r.usages = []certificatesv1.KeyUsage{"digital signature", "client auth"} },
	} {
		r := n.servingRequest()
		spoil(&r)
		refused(r, says)
	}
	unlisted := n.object()
	unlisted.Status.Addresses = unlisted.Status.Addresses[:1]
	unlisted.ResourceVersion, unlisted.Status.NodeInfo.BootID = "", "unlisted"
	must.Get(n.admin.CoreV1().Nodes().UpdateStatus(t.Context(), unlisted, metav1.UpdateOptions{}))(t)
	// Nodes and requests come by separate watches.
	eventually(t, "the hub has seen the change", func() bool { return n.record().Attempt.NodeBootID == "unlisted" })
	refused(n.servingRequest(), "its Node does not list")

	n.join()
	for _, made := range append(unapproved, denied) {
		if n.approved(t, made) {
			t.Errorf("%s from %s was approved", made.Name, made.Spec.Username)
		}
	}
}

func TestStockClusterApprovesTheClientItselfOnAHubThatServes(t *testing.T) {
	t.Parallel()
	realCluster(t)
	c := must.Get(cluster.Start(t.Context(), cluster.Options{AutoApprove: true}))(t)
	t.Cleanup(c.Stop)
	s := siteOn(t, ownHub(t, rig.Options{Kubeconfig: c.KubeconfigPath()}))
	s.importCluster(c)
	env := s.infraEnv("lab", "")
	n := s.written(c, env, 0)
	must.Succeed(t, s.Stop())
	made := n.ask(t, n.clientRequest())
	eventually(t, "the cluster approves", func() bool { return n.approved(t, made) })
	must.Succeed(t, s.Resume(t.Context()))
	n.register(corev1.ConditionTrue, "boot")
	n.ask(t, n.servingRequest())
	must.Contain(t, fmt.Sprint(n.reaches(v1beta1.StateAddedToExistingCluster).Status.CSRStatus), made.Name+" client", "serving")

	// Under "serve", a cluster admits only its own namespace until it says otherwise.
	tenant := siteOn(t, s.Hub)
	m := tenant.boot(tenant.infraEnv("lab", ""), 0)
	m.edit("spec: {clusterDeploymentName: {name: edge, namespace: %s}}", s.namespace)
	m.says(v1beta1.ConditionSpecSynced, "False/InputError", "rackwake.dev/agent-namespaces")
	s.edit(await(s, "edge", func(*hivev1.ClusterDeployment) bool { return true }), "metadata: {annotations: {rackwake.dev/agent-namespaces: %s}}", tenant.namespace)
	m.says(v1beta1.ConditionBound, "True")
}

func TestAJoinThatTheHubNoLongerHelpsSaysWhy(t *testing.T) {
	s, c := newSite(t), realCluster(t)
	s.importCluster(c)
	n := s.written(c, s.infraEnv("lab", ""), 0)
	n.reachesStage(wire.StageRebooting)
	n.edit("spec: {approved: false}")
	n.says(v1beta1.ConditionInstalled, "no longer approved")
	s.prints(0, "why "+n.name, "rackwake approve")
	record := n.record()
	record.Attempt.ClaimedAt = record.Attempt.ClaimedAt.Add(-25 * time.Hour)
	n.edit("{metadata: {annotations: {%s: %q}}, spec: {approved: true}}", v1alpha1.RecordAnnotation, must.Get(record.Encode())(t))
	n.says(v1beta1.ConditionInstalled, "join token is over a day old")
	s.prints(0, "why "+n.name, "kubeadm token create")
}

func TestNameThatIsTakenBlocksTheInstall(t *testing.T) {
	s, c := newSite(t), realCluster(t)
	s.importCluster(c)
	env := s.infraEnv("lab", "")
	n, rival := s.boot(env, 0).asNode(c), s.boot(env, 1)
	n.register(corev1.ConditionTrue, "old")
	n.bind()
	n.says(v1beta1.ConditionValidated, "False", "also used by a Node of the cluster")
	rival.edit("spec: {hostname: %s, clusterDeploymentName: {name: edge}}", n.nodeName)
	n.says(v1beta1.ConditionValidated, "False", "also used by the Agent "+rival.name)
	must.Succeed(t, n.admin.CoreV1().Nodes().Delete(t.Context(), n.nodeName, metav1.DeleteOptions{}))
	if len(n.receipts()) > 0 {
		t.Fatal("the disk was written")
	}
	rival.edit("spec: {hostname: null}")
	n.reachesStage(wire.StageRebooting)
}

func TestClusterThatCannotBeUsedSaysWhy(t *testing.T) {
	const kubeconfig = `{clusters: [{name: a, cluster: {server: "https://127.0.0.1:1"}}], contexts: [{name: a, context: {cluster: a, user: a}}], users: [{name: a, user: {%s}}]}`
	for says, user := range map[string]string{
		"runs a credential plugin": "exec: {command: /bin/false}",
		"names files":              "tokenFile: /nonexistent",
		"cannot be reached":        "token: hunter2",
	} {
		t.Run(says, func(t *testing.T) {
			s := newSite(t)
			s.add(rig.ClusterManifests("edge", fmt.Appendf(nil, kubeconfig, user)))
			s.profile("edge", "Kubeadm", "")
			m := s.boot(s.infraEnv("lab", ""), 0)
			m.bind()
			agent := m.says(v1beta1.ConditionSpecSynced, "False", says)
			await(s, "edge", func(d *hivev1.ClusterDeployment) bool { return strings.Contains(fmt.Sprint(d.Status), says) })
			if m.record().Attempt != nil || strings.Contains(fmt.Sprint(agent), "hunter2") {
				t.Errorf("the Agent is %+v", agent)
			}
		})
	}
	t.Run("not installed", func(t *testing.T) {
		s := newSite(t)
		s.add(strings.Replace(rig.ClusterManifests("edge", nil), "installed: true", "", 1))
		const says = "creating clusters is not supported; to add hosts to a running cluster, set spec.installed to true"
		await(s, "edge", func(d *hivev1.ClusterDeployment) bool { return strings.Contains(fmt.Sprint(d.Status), says) })
		await(s, "edge", func(i *hiveext.AgentClusterInstall) bool { return strings.Contains(fmt.Sprint(i.Status), says) })
		m := s.boot(s.infraEnv("lab", ""), 0)
		m.bind()
		m.says(v1beta1.ConditionSpecSynced, "False", says)
	})
}

func TestSilentClusterDelaysNoOther(t *testing.T) {
	s, c := newSite(t), realCluster(t)
	silent := must.Get(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer func() { _ = silent.Close() }()
	dead := siteOn(t, s.Hub)
	dead.add(rig.ClusterManifests("edge", []byte(strings.Replace(string(c.Kubeconfig()), c.Address(), silent.Addr().String(), 1))))
	dead.profile("edge", "Kubeadm", "")
	// There are more of these than the controller has workers, and none ever gets an answer.
	env := dead.infraEnv("lab", "clusterRef: {name: edge}, agentApproval: {autoApprove: true}")
	var stuck *machine
	for i := range 20 {
		stuck = dead.boot(env, i)
	}
	s.importCluster(c)
	s.written(c, s.infraEnv("lab", ""), 0).join()
	stuck.says(v1beta1.ConditionSpecSynced, "cannot be reached")
}

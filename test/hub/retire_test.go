package hub_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	hiveext "github.com/rackwake/rackwake/api/hiveextensions/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/lab/cluster"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/spoke"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

func joinedNode(t *testing.T) (*site, *node) {
	t.Helper()
	s, c := newSite(t), realCluster(t)
	s.importCluster(c)
	n := s.written(c, s.infraEnv("lab", ""), 0)
	n.join()
	return s, n
}

func (n *node) reclaimPod() *corev1.Pod {
	pod, err := n.admin.CoreV1().Pods(spoke.ReclaimNamespace).Get(n.site.t.Context(), "reclaim-"+n.nodeName, metav1.GetOptions{})
	if must.Succeed(n.site.t, client.IgnoreNotFound(err)); err != nil {
		return nil
	}
	return pod
}

// guardedPod puts a running pod on the node, under a budget that allows no disruption.
func (n *node) guardedPod() (release func()) {
	t, namespace := n.site.t, n.site.namespace
	core, meta := n.admin.CoreV1(), metav1.ObjectMeta{Name: "database", Labels: map[string]string{"app": "database"}}
	must.Get(core.Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, metav1.CreateOptions{}))(t)
	must.Get(core.ServiceAccounts(namespace).Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: meta}, metav1.CreateOptions{}))(t)
	pod := must.Get(core.Pods(namespace).Create(t.Context(), &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{
		NodeName: n.nodeName, ServiceAccountName: meta.Name, TerminationGracePeriodSeconds: new(int64(0)), Containers: []corev1.Container{{Name: "a", Image: "a"}},
	}}, metav1.CreateOptions{}))(t)
	pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
	must.Get(core.Pods(namespace).UpdateStatus(t.Context(), pod, metav1.UpdateOptions{}))(t)
	budgets := n.admin.PolicyV1().PodDisruptionBudgets(namespace)
	must.Get(budgets.Create(t.Context(), &policyv1.PodDisruptionBudget{ObjectMeta: meta, Spec: policyv1.PodDisruptionBudgetSpec{
		MinAvailable: new(intstr.FromInt32(1)), Selector: &metav1.LabelSelector{MatchLabels: meta.Labels},
	}}, metav1.CreateOptions{}))(t)
	return func() { must.Succeed(t, budgets.Delete(t.Context(), meta.Name, metav1.DeleteOptions{})) }
}

func TestReclaimDrainsFirstAndTheHostCanJoinAgain(t *testing.T) {
	s, n := joinedNode(t)
	first, oldEvents := n.receipts(), n.agent().Status.DebugInfo.EventsURL
	release := n.guardedPod()
	n.edit("spec: {clusterDeploymentName: null}")
	n.says(v1beta1.ConditionBound, "False/Unbinding", "database (held by a PodDisruptionBudget)")
	if !n.object().Spec.Unschedulable || n.reclaimPod() != nil {
		t.Fatal("the Node is not cordoned, or the pod did not wait for the drain")
	}
	release()
	n.reaches(v1beta1.StateReclaimingRebooting)
	eventually(t, "there is a pod", func() bool { return n.reclaimPod() != nil })
	var order wire.Reclaim
	must.Succeed(t, json.Unmarshal(must.Get(n.admin.CoreV1().Secrets(spoke.ReclaimNamespace).Get(t.Context(), n.reclaimPod().Name, metav1.GetOptions{}))(t).Data[wire.ReclaimVariable], &order))
	if pod := n.reclaimPod(); pod.Spec.NodeName != n.nodeName || strings.Contains(fmt.Sprint(pod), "/images/") || !strings.HasPrefix(order.Initrd.URL, "https://") || s.fetch(order.Initrd.URL).Status != http.StatusOK {
		t.Errorf("the pod is %+v, and its order %+v", pod.Spec, order)
	}
	n.powerOn()
	n.await(func(a *v1beta1.Agent) bool {
		return a.Status.DebugInfo.State == v1beta1.StateKnownUnbound && a.Status.DeprovisionInfo == nil
	})
	if n.object() != nil || n.reclaimPod() != nil || !slices.Equal(n.receipts(), first) {
		t.Error("the Node or the pod remains, or the disk changed")
	}
	s.answers(oldEvents, http.StatusNotFound)
	n.bind()
	if n.bootFiles(); slices.Equal(n.receipts(), first) {
		t.Error("the host was not installed again")
	}
}

func TestADrainOutlastsAnOutageAndAPodThatIsRefused(t *testing.T) {
	s, n := joinedNode(t)
	release := n.guardedPod()
	// The API server evicts no pod that has two budgets. The second pod is listed after that one.
	pods, budgets := n.admin.CoreV1().Pods(s.namespace), n.admin.PolicyV1().PodDisruptionBudgets(s.namespace)
	must.Get(budgets.Create(t.Context(), &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Name: "all"}, Spec: policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}}}, metav1.CreateOptions{}))(t)
	spec := must.Get(pods.Get(t.Context(), "database", metav1.GetOptions{}))(t).Spec
	must.Get(pods.Create(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: spec}, metav1.CreateOptions{}))(t)
	n.edit("spec: {clusterDeploymentName: null}")
	n.says(v1beta1.ConditionBound, "1 pod left", "database (not evicted", "more than one PodDisruptionBudget")

	access := s.loseAccess()
	n.says(v1beta1.ConditionBound, "is being drained", "has no kubeconfig")
	n.register(corev1.ConditionFalse, "boot")
	must.Succeed(t, s.Create(t.Context(), access))
	n.says(v1beta1.ConditionBound, "is being drained", "not ready")
	n.register(corev1.ConditionTrue, "boot")
	must.Succeed(t, budgets.Delete(t.Context(), "all", metav1.DeleteOptions{}))
	release()
	n.reaches(v1beta1.StateReclaimingRebooting)
}

func TestANodeThatIsLetGoKeepsNoReclaimPod(t *testing.T) {
	for _, kind := range []string{"cluster", "Agent"} {
		t.Run(kind, func(t *testing.T) {
			s, n := joinedNode(t)
			n.edit("spec: {clusterDeploymentName: null}")
			eventually(t, "there is a pod", func() bool { return n.reclaimPod() != nil })
			var going client.Object = await(s, "edge", func(*hivev1.ClusterDeployment) bool { return true })
			if kind == "Agent" {
				going = n.agent()
				n.edit("metadata: {annotations: {%s: 'true'}}", v1beta1.SkipSpokeCleanupAnnotation)
			}
			s.remove(going)
			if s.awaitGone(going); n.reclaimPod() != nil || n.object() == nil {
				t.Error("the pod remains, or the Node does not")
			}
		})
	}
}

func TestAClusterThatWaitsForAHostNamesIt(t *testing.T) {
	s, n := joinedNode(t)
	n.edit("spec: {clusterDeploymentName: {name: mistyped}}")
	n.says(v1beta1.ConditionSpecSynced, "False", "mistyped")
	deployment := await(s, "edge", func(*hivev1.ClusterDeployment) bool { return true })
	s.remove(deployment)
	await(s, "edge", func(i *hiveext.AgentClusterInstall) bool {
		return strings.Contains(i.Status.DebugInfo.StateInfo, n.name)
	})
	n.edit("spec: {clusterDeploymentName: null}")
	s.awaitGone(deployment)
}

func TestFailedReclaimNamesTheCauseAndLeavesNoPod(t *testing.T) {
	_, n := joinedNode(t)
	n.edit("spec: {clusterDeploymentName: null}")
	eventually(t, "there is a pod", func() bool { return n.reclaimPod() != nil })
	pod := n.reclaimPod()
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "reclaim", State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, Message: "noise\nkexec is locked down\n"}}}}
	must.Get(n.admin.CoreV1().Pods(pod.Namespace).UpdateStatus(t.Context(), pod, metav1.UpdateOptions{}))(t)
	n.says(v1beta1.ConditionBound, "False/UnbindingPendingUserAction", "could not be reclaimed: kexec is locked down")
	eventually(t, "the pod is gone", func() bool { return n.reclaimPod() == nil })
	if info := n.agent().Status.DeprovisionInfo; n.object() == nil || info == nil || info.NodeName != n.nodeName {
		t.Errorf("a Node that still runs was removed, or is forgotten: %+v", info)
	}
}

func TestDeletingAClusterReclaimsNothingAndKeepsItsNodes(t *testing.T) {
	s, n := joinedNode(t)
	script := s.infraEnv("pxe", "ipxeScriptType: BootOrderControl").Status.BootArtifacts.IPXEScript + "?mac="
	deployment := await(s, "edge", func(*hivev1.ClusterDeployment) bool { return true })
	s.remove(deployment)
	s.awaitGone(deployment)
	s.awaitGone(&hiveext.AgentClusterInstall{ObjectMeta: deployment.ObjectMeta})
	agent := n.reaches(v1beta1.StateUnbindingPendingUserAction)
	if object := n.object(); agent.Spec.ClusterDeploymentName != nil || object == nil || object.Spec.Unschedulable || n.record().Reclaim != nil {
		t.Errorf("the Node is %v and the record %+v", object, n.record())
	}
	// A node that reboots from the network goes on to its disk.
	s.answers(script+"02:00:00:00:ff:ff", http.StatusPartialContent)
	s.answers(script+n.inventory.Interfaces[0].MACAddress, http.StatusNotFound)
}

func TestPreservedClusterAndDeletedInfraEnvTakeTheAgentButNotTheNode(t *testing.T) {
	for _, kind := range []string{"cluster", "InfraEnv"} {
		t.Run(kind, func(t *testing.T) {
			s, n := joinedNode(t)
			s.add(racked("a", s.namespace+"/edge"))
			n.edit("metadata: {labels: {%s: a}}", v1beta1.BareMetalHostLabel)
			agent := n.agent()
			if deployment := await(s, "edge", func(*hivev1.ClusterDeployment) bool { return true }); kind == "cluster" {
				s.edit(deployment, "spec: {preserveOnDelete: true}")
				s.remove(deployment)
			} else {
				s.remove(s.imageOtherThan("lab", ""))
			}
			if s.awaitGone(agent); n.object() == nil {
				t.Error("the Node was removed")
			}
			if await(s, "a", func(*bareMetalHost) bool { return true }).Annotations[metal3.ClusterAnnotation] == "" {
				t.Error("the BareMetalHost was told to unbind its host")
			}
		})
	}
}

func TestDeletionRemovesTheRecordedNodeOrNamesTheBlocker(t *testing.T) {
	s, n := joinedNode(t)
	other := s.written(n.cluster, s.imageOtherThan("lab", ""), 1)
	other.join()
	n.edit("spec: {hostname: %s}", other.nodeName)
	renamed := n.says(v1beta1.ConditionSpecSynced, "False", "spec.hostname changed after the install began")
	s.remove(renamed)
	if s.awaitGone(renamed); n.object() != nil || other.object() == nil {
		t.Fatal("the wrong Node was removed")
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "edge-admin-kubeconfig"}}
	s.edit(secret, "stringData: {kubeconfig: %q}", strings.Replace(string(n.cluster.Kubeconfig()), n.cluster.Address(), "127.0.0.1:1", 1))
	await(s, "edge", func(d *hivev1.ClusterDeployment) bool {
		return strings.Contains(fmt.Sprint(d.Status), "cannot be reached")
	})
	s.remove(other.agent())
	blocked := other.says(v1beta1.ConditionCleanup, "False/CleanupFailed", "cannot be reached", v1beta1.SkipSpokeCleanupAnnotation)
	s.edit(blocked, "metadata: {annotations: {%s: 'true'}}", v1beta1.SkipSpokeCleanupAnnotation)
	if s.awaitGone(blocked); other.object() == nil {
		t.Error("the Node was removed despite the annotation")
	}
}

// machineAPI gives a cluster OpenShift's kinds, with none of their controllers.
func machineAPI(t *testing.T, c *cluster.Cluster) {
	t.Helper()
	for _, name := range []string{"machine.openshift.io_machines", "machine.openshift.io_machinesets", "metal3.io_baremetalhosts"} {
		file := "-f=" + filepath.Join(testenv.ConformanceData(t), "hosts", "crds", name+".yaml")
		rig.Kubectl(t, c.KubeconfigPath(), "", "apply", "--server-side", file)
		rig.Kubectl(t, c.KubeconfigPath(), "", "wait", "--for=condition=Established", file)
	}
}

func TestDeletionLeavesAMachineSetToScaleDown(t *testing.T) {
	s, n := joinedNode(t)
	machineAPI(t, n.cluster)
	rig.Kubectl(t, n.cluster.KubeconfigPath(), "", "create", "namespace", s.namespace)
	rig.Kubectl(t, n.cluster.KubeconfigPath(), fmt.Sprintf(`
{apiVersion: machine.openshift.io/v1beta1, kind: MachineSet, metadata: {name: set}, spec: {}}
---
{apiVersion: machine.openshift.io/v1beta1, kind: Machine, metadata: {name: one, labels: {machine.openshift.io/cluster-api-machineset: set}, annotations: {metal3.io/BareMetalHost: %s/one}}, spec: {}}
---
{apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {name: one, finalizers: [example.test/theirs]}, spec: {online: true}}`, s.namespace), "-n", s.namespace, "create", "-f-")
	must.Get(n.admin.CoreV1().Nodes().Patch(t.Context(), n.nodeName, types.MergePatchType,
		fmt.Appendf(nil, `{"metadata":{"annotations":{"machine.openshift.io/machine":"%s/one"}}}`, s.namespace), metav1.PatchOptions{}))(t)
	agent := n.agent()
	s.remove(agent)
	s.awaitGone(agent)
	must.Contain(t, rig.Kubectl(t, n.cluster.KubeconfigPath(), "", "-n", s.namespace, "get", "machine,machineset,baremetalhost", "-o", "yaml"),
		`delete-machine: "true"`, `exclude-node-draining: "true"`, `autoscale-to-hosts: "true"`, "deletionTimestamp", "example.test/theirs")
	if _, err := n.admin.CoreV1().Nodes().Get(t.Context(), n.nodeName, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		t.Error("the Node was taken from under its Machine")
	}
}

func TestConfirmedErasureClearsTheNamedDiskAndLeavesARecord(t *testing.T) {
	s := newSite(t)
	m := s.boot(s.infraEnv("lab", ""), 0)
	s.profile("os", "None", "")
	m.install("os")
	m.firstBoot()
	disk := m.reaches(v1beta1.StateInstalled).Status.InstallationDiskID
	m.powerOn()
	m.edit("metadata: {annotations: {%s: %q}}", v1alpha1.EraseDisksAnnotation, disk)
	m.says(v1alpha1.ConditionDisksErased, "False/EraseRefused", "unbind it first")
	m.edit("metadata: {annotations: {rackwake.dev/install-profile: null, %s: 'yes'}}", v1alpha1.ConfirmEraseAnnotation)
	proposal := rig.Condition(m.says(v1alpha1.ConditionDisksErased, "False/EraseUnconfirmed", disk).Status.Conditions, v1alpha1.ConditionDisksErased)
	if len(m.receipts()) != 1 {
		t.Fatal("the disk was erased before the confirmation")
	}
	m.edit("metadata: {annotations: {%s: %q}}", v1alpha1.ConfirmEraseAnnotation, proposal[strings.LastIndex(proposal, "=")+1:])
	m.says(v1alpha1.ConditionDisksErased, "True/Erased", disk)
	if len(m.receipts()) != 0 {
		t.Error("the disk still holds its install")
	}
	m.edit("metadata: {annotations: {%s: null}}", v1alpha1.EraseDisksAnnotation)
	eventually(t, "the request is forgotten", func() bool { return m.record().Erasure.Request == "" })
	timeline := m.says(v1alpha1.ConditionDisksErased, "True/Erased").Status.DebugInfo.EventsURL
	eventually(t, "the timeline tells", func() bool { return strings.Contains(string(s.fetch(timeline).Body), "Erased "+disk) })
}

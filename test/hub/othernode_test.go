package hub_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/must"
)

// shows changes what the Node's kubelet says of its machine.
func (n *node) shows(change func(*corev1.NodeSystemInfo)) {
	object := n.object()
	change(&object.Status.NodeInfo)
	must.Get(n.admin.CoreV1().Nodes().UpdateStatus(n.site.t.Context(), object, metav1.UpdateOptions{}))(n.site.t)
}

func anotherMachine(info *corev1.NodeSystemInfo) { info.MachineID, info.SystemUUID = "other", "other" }

func (n *node) wantUntouched() {
	n.site.t.Helper()
	if object := n.object(); object == nil || object.Spec.Unschedulable || n.reclaimPod() != nil {
		n.site.t.Fatalf("the Node is %+v", object)
	}
}

func TestAnotherMachineUnderTheNodesNameIsNeitherReclaimedNorRemoved(t *testing.T) {
	s, n := joinedNode(t)
	n.shows(anotherMachine)
	n.edit("spec: {clusterDeploymentName: null}")
	agent := n.says(v1beta1.ConditionBound, "is now another machine's")
	s.remove(agent)
	s.awaitGone(agent)
	n.wantUntouched()
}

func TestAnotherMachineUnderTheNodesNameIsNotDrained(t *testing.T) {
	s, v, n := joinedServer(t)
	agent := n.agent()
	n.shows(anotherMachine)
	s.edit(v.says(), "metadata: {annotations: {%s: 'true'}}", metal3.RemoveOnDeleteAnnotation)
	s.remove(v.says())
	s.awaitGone(agent)
	n.wantUntouched()
}

func TestANodeWithANewBoardIsStillTheHosts(t *testing.T) {
	s, n := joinedNode(t)
	n.shows(func(info *corev1.NodeSystemInfo) { info.SystemUUID = "other" })
	agent := n.agent()
	s.remove(agent)
	if s.awaitGone(agent); n.object() != nil {
		t.Error("the Node remains")
	}
}

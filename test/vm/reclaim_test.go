//go:build vm

package vm_test

import (
	"fmt"
	"path/filepath"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/lab/cluster"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/test/rig"
)

const agentImage = "example.test/rackwake-agent:1"

// containerImages returns a profile's field for user data that imports the agent's image.
func (l *lab) containerImages() string {
	l.t.Helper()
	agent := filepath.Join(l.Dir, "agent.tar")
	must.Succeed(l.t, l.Command(l.ctx, "image", "container", "-o", agent, "--tag", agentImage).Run())
	script := "#!/bin/sh\n" + must.Get(rig.ImportImages(l.ctx, l.Dir, agent))(l.t)
	l.add(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: images}, stringData: {userData: %q}}", script))
	return "userDataSecretRef: {name: images}"
}

func (l *lab) reclaim(target *cluster.Cluster) {
	l.t.Helper()
	l.edit("spec: {clusterDeploymentName: null}")
	l.reaches(v1beta1.StateReclaimingRebooting)
	agent := l.await("back", func(a *v1beta1.Agent) bool {
		state := a.Status.DebugInfo.State
		return state == v1beta1.StateUnbindingPendingUserAction || state == v1beta1.StateKnownUnbound && a.Status.DeprovisionInfo == nil
	})
	_, err := target.Client().CoreV1().Nodes().Get(l.ctx, nodeName, metav1.GetOptions{})
	if agent.Status.DebugInfo.State != v1beta1.StateKnownUnbound || !apierrors.IsNotFound(err) {
		l.t.Errorf("the host has %+v, and its Node gives %v", agent.Status.DebugInfo, err)
	}
}

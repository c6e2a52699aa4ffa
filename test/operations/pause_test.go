package operations_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	hiveext "github.com/rackwake/rackwake/api/hiveextensions/v1beta1"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/test/rig"
)

func TestPauseSaysWhenANamespaceHasNoHub(t *testing.T) {
	t.Parallel()
	s := startHub(t, rig.Options{Args: []string{"--hub-namespace", "elsewhere"}})
	s.refuses("--hub-namespace", "pause")
	must.Succeed(t, s.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: rig.HubNamespace}}))
	must.Contain(t, s.run("pause"), "No hub has run in the namespace rackwake-system", "--hub-namespace")
	var forALaterHub corev1.ConfigMap
	must.Succeed(t, s.Get(t.Context(), client.ObjectKey{Namespace: rig.HubNamespace, Name: "rackwake-brakes"}, &forALaterHub))
	must.Contain(t, forALaterHub.Data["paused"], "true")
	awaitPaused := func(value string) {
		t.Helper()
		eventually(t, "the hub heeds its switch", func() bool {
			return strings.Contains(string(s.fetch(s.AdminURL+"/metrics").Body), "\nrackwake_paused "+value)
		})
	}
	must.Contain(t, s.run("pause", "--hub-namespace", "elsewhere", "-n", "default"), "The hub is paused.")
	awaitPaused("1")
	// A hub that could not describe itself is known by its keys.
	must.Succeed(t, s.Delete(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "elsewhere", Name: "rackwake-hub"}}))
	s.Env = []string{"RACKWAKE_HUB_NAMESPACE=elsewhere"}
	must.Contain(t, s.run("resume"), "The hub is not paused.")
	awaitPaused("0")
}

func TestPauseKeepsTheHostsOfADeletedInfraEnvOrCluster(t *testing.T) {
	t.Parallel()
	s := startHub(t, rig.Options{})
	env := s.furnish()
	ofEnv := s.newMachine(s.bootConfig(env), 0).boot()
	ofEnv.install()
	s.add(rig.InfraEnvManifest("other", ""), rig.ClusterManifests("edge", nil))
	ofCluster := s.newMachine(s.bootConfig(await(s, "other", func(e *v1beta1.InfraEnv) bool { return e.Status.ISODownloadURL != "" })), 1).boot()
	ofCluster.edit("spec: {clusterDeploymentName: {name: edge}}")
	deployment := await(s, "edge", func(d *hivev1.ClusterDeployment) bool { return len(d.Finalizers) > 0 })
	must.Succeed(t, s.Edit(t.Context(), deployment, "spec: {preserveOnDelete: true}"))
	await(s, "edge", func(i *hiveext.AgentClusterInstall) bool { return len(i.Finalizers) > 0 })

	agents := []*v1beta1.Agent{ofEnv.agent(), ofCluster.agent()}
	s.run("pause", "--reason", "wrong file")
	must.Succeed(t, s.Delete(t.Context(), deployment), s.Delete(t.Context(), env))
	await(s, "lab", func(e *v1beta1.InfraEnv) bool {
		return strings.Contains(rig.Condition(e.Status.Conditions, v1beta1.ConditionImageCreated), "The hub is paused (wrong file)")
	})
	await(s, "edge", func(i *hiveext.AgentClusterInstall) bool {
		return strings.Contains(fmt.Sprint(i.Status), "The hub is paused (wrong file)")
	})
	for _, before := range agents {
		if now := await(s, before.Name, func(*v1beta1.Agent) bool { return true }); now.DeletionTimestamp != nil || now.UID != before.UID {
			t.Errorf("%s was deleted during the pause", now.Name)
		}
	}
	s.run("resume")
	s.awaitGone(env, deployment, agents[0], agents[1])
}

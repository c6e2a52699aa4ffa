package hub_test

import (
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

// backUp returns the hub's objects as Velero does: with no status, UID or owner.
func (s *site) backUp() (objects []*unstructured.Unstructured) {
	s.t.Helper()
	for _, kind := range [][2]string{
		{"v1", "Secret"}, {"agent-install.openshift.io/v1beta1", "Agent"}, {"agent-install.openshift.io/v1beta1", "InfraEnv"}, {"rackwake.dev/v1alpha1", "InstallProfile"},
		{"metal3.io/v1alpha1", "BareMetalHost"}, {"hive.openshift.io/v1", "ClusterDeployment"}, {"extensions.hive.openshift.io/v1beta1", "AgentClusterInstall"},
	} {
		list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": kind[0], "kind": kind[1] + "List"}}
		must.Succeed(s.t, s.List(s.t.Context(), list))
		for _, object := range list.Items {
			delete(object.Object, "status")
			for _, field := range []string{"uid", "resourceVersion", "creationTimestamp", "generation", "managedFields", "ownerReferences"} {
				unstructured.RemoveNestedField(object.Object, "metadata", field)
			}
			objects = append(objects, &object)
		}
	}
	return objects
}

// wipe replaces the hub with a new one at the same address.
func (s *site) wipe() {
	s.t.Helper()
	s.Process.Kill()
	must.Succeed(s.t, os.RemoveAll(filepath.Join(s.Dir, "data")))
	must.Succeed(s.t, s.Resume(s.t.Context()))
}

// restore gives a new hub the objects in a seeded order.
func (s *site) restore(objects []*unstructured.Unstructured, seed uint64) {
	s.t.Helper()
	s.wipe()
	s.add("{apiVersion: v1, kind: Namespace, metadata: {name: " + s.namespace + "}}")
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
	for _, object := range objects {
		must.Succeed(s.t, client.IgnoreAlreadyExists(s.Create(s.t.Context(), object.DeepCopy())))
		time.Sleep(100 * time.Millisecond) // Each half-restored state gets its pass.
	}
}

func TestRestoreLosesNoHostAndReinstallsNone(t *testing.T) {
	t.Parallel()
	c, s := realCluster(t), siteOn(t, ownHub(t, rig.Options{}))
	s.importCluster(c)
	env := s.infraEnv("lab", "")
	joined, joining, waiting := s.written(c, env, 0), s.written(c, env, 1), s.boot(env, 2)
	joined.join()
	// This host is approved in the backup, and installed only after it.
	late := s.boot(env, 3)
	late.install("os")
	late.says(v1beta1.ConditionSpecSynced, "False")
	backup := s.backUp()
	s.profile("os", "None", "")
	late.firstBoot()
	for _, object := range s.backUp() {
		if object.GetKind() == "InstallProfile" && object.GetName() == "os" {
			backup = append(backup, object)
		}
	}
	receipts := slices.Concat(joined.receipts(), joining.receipts(), late.receipts())

	for seed := range uint64(2) {
		s.restore(backup, seed)
		await(s, "lab", func(e *v1beta1.InfraEnv) bool { return e.Status.ISODownloadURL == env.Status.ISODownloadURL })
		s.answers(env.Status.ISODownloadURL, http.StatusPartialContent)
		if agent := joined.reaches(v1beta1.StateAddedToExistingCluster); len(agent.Status.Inventory.Disks) == 0 || joined.object() == nil {
			t.Fatalf("the joined host has %+v", agent.Status)
		}
		joining.reachesStage(wire.StageRebooting)
	}
	joining.join()
	waiting.reaches(v1beta1.StateKnownUnbound)
	late.powerOn()
	late.says(v1beta1.ConditionValidated, "False", "holds a finished install")
	joined.powerOn()
	joined.reaches(v1beta1.StateInstallingPendingUserAction)
	if after := slices.Concat(joined.receipts(), joining.receipts(), late.receipts()); !slices.Equal(after, receipts) {
		t.Errorf("the receipts were %v and are %v", receipts, after)
	}
}

func TestAgentThatUpstreamInstalledIsAdopted(t *testing.T) {
	s := newSite(t)
	env := s.infraEnv("lab", "")
	s.add(rig.ClusterManifests("edge", nil))
	s.profile("edge", "Kubeadm", "")
	s.add(`
apiVersion: agent-install.openshift.io/v1beta1
kind: Agent
metadata:
  name: theirs
  labels: {infraenvs.agent-install.openshift.io: lab}
  ownerReferences: [{apiVersion: agent-install.openshift.io/v1beta1, kind: InfraEnv, name: lab, uid: `+string(env.UID)+`}]
  annotations:
    agent.agent-install.openshift.io/state: added-to-existing-cluster
    agent.agent-install.openshift.io/inventory: '{"hostname":"old-1","cpu":{"count":4},"memory":{"physical_bytes":17179869184},"interfaces":[{"name":"eno1","mac_address":"3c:00:00:00:77:01"}]}'
spec: {approved: true, role: worker, clusterDeploymentName: {name: edge}}`,
		`{apiVersion: agent-install.openshift.io/v1beta1, kind: Agent, metadata: {name: unknown}, spec: {approved: true, role: ""}}`,
		`{apiVersion: agent-install.openshift.io/v1beta1, kind: Agent, metadata: {name: newer, annotations: {rackwake.dev/record: '{"version":99}'}}, spec: {approved: true, role: ""}}`)
	if agent := (&machine{site: s, name: "theirs"}).says(v1beta1.ConditionInstalled, "True", "Node old-1"); len(agent.OwnerReferences) > 0 || agent.Status.Inventory.CPU.Count != 4 {
		t.Errorf("the adopted Agent is %+v", agent)
	}
	(&machine{site: s, name: "unknown"}).says(v1beta1.ConditionSpecSynced, "False", "no host has registered")
	if held := (&machine{site: s, name: "newer"}).says(v1beta1.ConditionSpecSynced, "False", "upgrade the hub"); held.Annotations["rackwake.dev/record"] != `{"version":99}` {
		t.Error("a newer record was rewritten")
	}
}

// restoreAllBut gives a new hub every object but those of some kinds or names, and returns what makes one of those later.
func (s *site) restoreAllBut(objects []*unstructured.Unstructured, late ...string) (bring func(string)) {
	s.t.Helper()
	is := func(object *unstructured.Unstructured, words ...string) bool {
		return slices.Contains(words, object.GetKind()) || slices.Contains(words, object.GetName())
	}
	s.restore(slices.DeleteFunc(slices.Clone(objects), func(o *unstructured.Unstructured) bool { return is(o, late...) }), 0)
	return func(word string) {
		s.t.Helper()
		must.Succeed(s.t, s.Create(s.t.Context(), objects[slices.IndexFunc(objects, func(o *unstructured.Unstructured) bool { return is(o, word) })].DeepCopy()))
	}
}

func TestReclaimAndCleanUpWaitForAClusterThatIsRestoredLast(t *testing.T) {
	t.Parallel()
	c, s := realCluster(t), siteOn(t, ownHub(t, rig.Options{Args: []string{"--agent-image", "example.test/agent"}}))
	s.importCluster(c)
	env := s.infraEnv("lab", "")
	owing, draining := s.written(c, env, 0), s.written(c, env, 1)
	owing.join()
	draining.join()
	release := draining.guardedPod()
	for _, n := range []*node{owing, draining} {
		n.edit("spec: {clusterDeploymentName: null}")
	}
	draining.says(v1beta1.ConditionBound, "PodDisruptionBudget")
	owing.reaches(v1beta1.StateReclaimingRebooting)
	s.prints(0, "pause") // It keeps the clean-up owed, and is not in this backup.
	owing.powerOn()
	owing.reaches(v1beta1.StateKnownUnbound)
	owing.powerOff()
	time.Sleep(time.Second) // An Agent's age is in whole seconds, and tells that it was restored.

	const kubeconfig = "edge-admin-kubeconfig"
	bring := s.restoreAllBut(s.backUp(), "ClusterDeployment", kubeconfig)
	bothWaitFor := func(what string) {
		t.Helper()
		draining.says(v1beta1.ConditionBound, "waits for "+what)
		owing.await(func(a *v1beta1.Agent) bool {
			return a.Status.DeprovisionInfo != nil && strings.Contains(a.Status.DeprovisionInfo.Message, "waits for "+what)
		})
	}
	bothWaitFor("the cluster " + s.key("edge").String())
	bring("ClusterDeployment")
	bothWaitFor("the Secret " + s.key(kubeconfig).String())
	bring(kubeconfig)
	eventually(t, "the old Node is gone", func() bool { return owing.object() == nil })
	release()
	draining.reaches(v1beta1.StateReclaimingRebooting)
}

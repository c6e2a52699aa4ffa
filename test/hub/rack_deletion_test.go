package hub_test

import (
	"testing"
	"time"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/bmc/bmctest"
	"github.com/rackwake/rackwake/internal/lab/cluster"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/test/rig"
)

func TestAHostThatIsDeletedBetweenMountAndStartKeepsNoImage(t *testing.T) {
	for name, withInfraEnv := range map[string]bool{"alone": false, "with its InfraEnv": true} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			v := s.server(0, bmctest.Quirks{})
			reached, release := v.HoldOverride()
			defer release()
			s.importSite([]*server{v})
			eventually(t, "the image is mounted", reached)
			if withInfraEnv {
				s.remove(s.imageOtherThan("site", ""))
				await(s, v.name, func(i *hostImage) bool { return i.Status.ImageURL == "" })
			}
			m := v.says()
			s.remove(m)
			release()
			if s.awaitGone(m); v.Seen().Inserted || len(v.Seen().Boots) > 0 {
				t.Errorf("the BMC has seen %+v", v.Seen())
			}
		})
	}
}

// The BMC has one short try, and a machine that runs matters more than its drive.
func TestARemovedHostIsTurnedOffBeforeItsImageIsEjected(t *testing.T) {
	s := newSite(t)
	v := s.server(0, bmctest.Quirks{})
	s.importSite([]*server{v})
	m := v.run()
	s.edit(v.says(m.name), "metadata: {annotations: {%s: 'true'}}", metal3.RemoveOnDeleteAnnotation)
	removed := v.says()
	s.remove(removed)
	s.awaitGone(removed)
	if seen := v.Seen(); seen.On || seen.Inserted || seen.EjectedWhileOn {
		t.Errorf("the BMC has seen %+v", seen)
	}
}

func TestAPauseThatBeginsDuringARemovalKeepsTheMachineRunning(t *testing.T) {
	t.Parallel()
	s := siteOn(t, ownHub(t, rig.Options{PlainHTTP: true}))
	v := s.server(0, bmctest.Quirks{})
	s.importSite([]*server{v})
	m := v.run()
	s.edit(v.says(m.name), "metadata: {annotations: {%s: 'true'}}", metal3.RemoveOnDeleteAnnotation)
	// The last look at a machine that has just started must not be taken for the removal's.
	time.Sleep(7 * time.Second)
	reached, release := v.HoldAll()
	defer release()
	removed := v.says()
	s.remove(removed)
	eventually(t, "the BMC is called", reached)
	s.prints(0, "pause")
	release()
	if v.says("The hub is paused"); !v.Seen().On {
		t.Fatal("the machine was powered off during the pause")
	}
	s.prints(0, "resume")
	if s.awaitGone(removed); v.Seen().On {
		t.Error("the machine runs")
	}
}

func TestDeletingANamesakeLeavesTheImageOfTheMachinesOwner(t *testing.T) {
	s := newSite(t)
	other := siteOn(t, s.Hub)
	v := s.server(0, bmctest.Quirks{})
	s.importSite([]*server{v})
	v.run().await(func(a *v1beta1.Agent) bool { return a.Spec.Approved })
	namesake := &server{BMC: v.BMC, site: other, name: v.name}
	other.importSite([]*server{namesake})
	m := namesake.says(inUse)
	other.prints(0, "why "+v.name, "Its BareMetalHost has an error", "delete this object")
	other.remove(m)
	if other.awaitGone(m); !v.Seen().Inserted {
		t.Error("the image was ejected")
	}
}

// joinedServer is joinedNode for a host with a BMC.
func joinedServer(t *testing.T) (*site, *server, *node) {
	t.Helper()
	s, c := newSite(t), realCluster(t)
	s.importCluster(c)
	v := s.server(0, bmctest.Quirks{})
	s.importSite([]*server{v}, "--cluster", "edge")
	return s, v, v.joins(c)
}

// joins takes a machine that is bound to a cluster from its start to its Node.
func (v *server) joins(c *cluster.Cluster) *node {
	v.site.t.Helper()
	n := v.run().asNode(c)
	n.nodeName = v.name
	n.firstToken().join()
	return n
}

func TestDeletedHostIsDrainedPoweredOffAndRemoved(t *testing.T) {
	s, v, n := joinedServer(t)
	n.guardedPod()
	agent := n.agent()
	s.edit(v.says(), "metadata: {annotations: {%s: 'true'}}", metal3.RemoveOnDeleteAnnotation)
	access := s.loseAccess()
	s.remove(v.says())
	v.says("not drained", "has no kubeconfig")
	must.Succeed(t, s.Create(t.Context(), access))
	if blocked := v.says("PodDisruptionBudget", metal3.DrainTimeoutAnnotation); blocked.Annotations[metal3.DrainStatusAnnotation] != "draining in progress" || !v.Seen().On {
		t.Fatalf("while draining: %v", blocked.Annotations)
	}
	s.prints(0, "why "+v.name, "its Node is not drained", metal3.DrainTimeoutAnnotation+"=1s")
	s.edit(v.says(), "metadata: {annotations: {%s: '300'}}", metal3.DrainTimeoutAnnotation)
	s.edit(v.says(`"300" is not a duration`), "metadata: {annotations: {%s: 1s}}", metal3.DrainTimeoutAnnotation)
	if s.awaitGone(agent); n.object() != nil || v.Seen().On {
		t.Error("the Node remains, or the machine runs")
	}
}

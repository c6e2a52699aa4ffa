package hub_test

import (
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/bmc/bmctest"
	"github.com/rackwake/rackwake/internal/brakes"
	"github.com/rackwake/rackwake/test/rig"
)

func oneRemovalAMinute(t *testing.T) *site {
	t.Helper()
	t.Parallel()
	return siteOn(t, ownHub(t, rig.Options{PlainHTTP: true, Args: []string{"--max-removals", "1", "--power-on-interval", "0"}}))
}

// awaitGoneOutOfTurn is awaitGone for an object that must not wait for the cap. A host in discovery may register anew.
func (s *site) awaitGoneOutOfTurn(object client.Object) {
	s.t.Helper()
	eventually(s.t, object.GetName()+" is gone", func() bool {
		now := object.DeepCopyObject().(client.Object)
		err := s.Get(s.t.Context(), client.ObjectKeyFromObject(object), now)
		if strings.Contains(fmt.Sprint(now), brakes.RemovalText) {
			s.t.Fatalf("%s waits for a turn", object.GetName())
		}
		return apierrors.IsNotFound(err) || now.GetUID() != object.GetUID()
	})
}

func TestAReplacementWaitsForItsTurnAmongTheRemovals(t *testing.T) {
	s, c := oneRemovalAMinute(t), realCluster(t)
	s.importCluster(c)
	env := s.infraEnv("lab", "")
	first, old, spare := s.written(c, env, 0), s.written(c, env, 1), s.boot(env, 2)
	first.join()
	old.join()
	spare.reaches(v1beta1.StateKnownUnbound)
	for _, agent := range []*v1beta1.Agent{s.boot(env, 3).reaches(v1beta1.StateKnownUnbound), first.agent()} {
		s.remove(agent)
		s.awaitGoneOutOfTurn(agent)
	}
	done := make(chan string, 1)
	go func() { out, _ := s.rackwake(replacing(old.machine, spare, "--yes")...); done <- out }()
	if old.says(v1beta1.ConditionCleanup, "--max-removals is 1 a minute"); first.object() != nil || old.object() == nil {
		t.Fatal("the Nodes did not go in turn")
	}
	if out := <-done; !strings.Contains(out, "Done.") || old.object() != nil {
		t.Errorf("the old Node is %v, and the command said: %s", old.object(), out)
	}
}

func TestHostsThatWaitToBeRemovedCanBeSaved(t *testing.T) {
	s, c := oneRemovalAMinute(t), realCluster(t)
	s.importCluster(c)
	first, saved, idle := s.server(0, bmctest.Quirks{}), s.server(1, bmctest.Quirks{}), s.server(2, bmctest.Quirks{})
	s.importSite([]*server{first, saved}, "--cluster", "edge")
	s.importSite([]*server{idle})
	removed, kept := first.joins(c), saved.joins(c)
	for v, agent := range map[*server]string{first: removed.name, saved: kept.name, idle: idle.run().name} {
		s.edit(v.says(agent), "metadata: {annotations: {%s: 'true'}}", metal3.RemoveOnDeleteAnnotation)
	}
	unused, inTurn, itsAgent := idle.says(), first.says(), removed.agent()
	for _, machine := range []*bareMetalHost{unused, inTurn} {
		s.remove(machine)
		s.awaitGoneOutOfTurn(machine)
	}
	s.awaitGoneOutOfTurn(itsAgent)
	agent := kept.agent()
	s.prints(0, "forget --yes "+saved.name)
	waiting := saved.says("--max-removals is 1 a minute")
	s.prints(0, "why "+saved.name, "It is being deleted, and waits", "rackwake pause")
	s.prints(0, "pause")
	if first.Seen().On || idle.Seen().On || removed.object() != nil {
		t.Error("a host that had its turn, or needed none, is still there")
	}

	s.edit(waiting, "metadata: {annotations: {%s: drain succeeded, %s: '2026-01-01T00:00:00Z'}}", metal3.DrainStatusAnnotation, metal3.DrainStartedAnnotation)
	file := s.backUpToFile()
	s.prints(0, "forget --keep-node --yes "+saved.name)
	s.awaitGone(waiting)
	s.awaitGone(agent)
	s.restoreFile(file, "--yes")
	s.prints(0, "resume")
	back := saved.says(kept.name, "provisioned")
	if back.Annotations[metal3.DrainStatusAnnotation]+back.Annotations[metal3.DrainStartedAnnotation] != "" {
		t.Errorf("its next deletion would have no drain: %v", back.Annotations)
	}
	if kept.reaches(v1beta1.StateAddedToExistingCluster); !saved.Seen().On || len(saved.Seen().Boots) > 1 || kept.object().Spec.Unschedulable {
		t.Errorf("the BMC of the host that was saved has seen %+v", saved.Seen())
	}
}

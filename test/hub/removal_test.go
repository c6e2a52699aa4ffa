package hub_test

import (
	"testing"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/bmc/bmctest"
	"github.com/rackwake/rackwake/test/rig"
)

func oneRemovalAMinute(t *testing.T) *site {
	t.Helper()
	t.Parallel()
	return siteOn(t, ownHub(t, rig.Options{PlainHTTP: true, Args: []string{"--max-removals", "1", "--power-on-interval", "0"}}))
}

func TestDeletedAgentsPastTheCapKeepTheirNodesAndCanBeSaved(t *testing.T) {
	s, c := oneRemovalAMinute(t), realCluster(t)
	s.importCluster(c)
	env := s.infraEnv("lab", "")
	first, saved, last := s.written(c, env, 0), s.written(c, env, 1), s.written(c, env, 2)
	for _, n := range []*node{first, saved, last} {
		n.join()
	}
	idle := s.boot(env, 3).reaches(v1beta1.StateKnownUnbound)
	removed := first.agent()
	s.remove(removed)
	s.awaitGone(removed)
	for _, n := range []*node{saved, last} {
		s.remove(n.agent())
		n.says(v1beta1.ConditionCleanup, "--max-removals is 1 a minute")
	}
	s.prints(0, "why "+last.name, "It waits for its turn")
	s.remove(idle)
	await(s, idle.Name, func(again *v1beta1.Agent) bool { return again.UID != idle.UID })
	rescued, waiting := saved.agent(), last.agent()
	s.edit(rescued, "metadata: {annotations: {%s: 'true'}}", v1beta1.SkipSpokeCleanupAnnotation)
	if s.awaitGone(rescued); first.object() != nil || last.object() == nil {
		t.Fatal("the Nodes did not go in turn")
	}
	if s.awaitGone(waiting); last.object() != nil || saved.object() == nil {
		t.Error("the last Node remains, or the one that was saved has gone")
	}
}

func TestDeletedBareMetalHostsPastTheCapKeepRunningAndCanBeSaved(t *testing.T) {
	s, c := oneRemovalAMinute(t), realCluster(t)
	s.importCluster(c)
	first, saved, idle := s.server(0, bmctest.Quirks{}), s.server(1, bmctest.Quirks{}), s.server(2, bmctest.Quirks{})
	s.importSite([]*server{first, saved}, "--cluster", "edge")
	s.importSite([]*server{idle})
	nodes := map[*server]*node{first: first.joins(c), saved: saved.joins(c)}
	for v, agent := range map[*server]string{first: nodes[first].name, saved: nodes[saved].name, idle: idle.run().name} {
		s.edit(v.says(agent), "metadata: {annotations: {%s: 'true'}}", metal3.RemoveOnDeleteAnnotation)
	}
	removed := nodes[first].agent()
	s.remove(first.says())
	s.awaitGone(removed)
	s.remove(saved.says())
	waiting := saved.says("--max-removals is 1 a minute")
	s.prints(0, "why "+saved.name, "It waits for its turn")
	unused := idle.says()
	s.remove(unused)
	s.awaitGone(unused)
	s.edit(waiting, "metadata: {annotations: {%s: null}}", metal3.RemoveOnDeleteAnnotation)
	if s.awaitGone(waiting); first.Seen().On || idle.Seen().On || nodes[first].object() != nil {
		t.Error("a host that had its turn, or needed none, is still there")
	}
	if kept := nodes[saved]; !saved.Seen().On || kept.object().Spec.Unschedulable || kept.agent().DeletionTimestamp != nil {
		t.Error("the host that was saved has been touched")
	}
}

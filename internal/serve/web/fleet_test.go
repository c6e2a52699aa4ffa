package web

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
)

func TestOverlappingPollsMissNoChange(t *testing.T) {
	var shared table
	agent := &v1beta1.Agent{ObjectMeta: metav1.ObjectMeta{Namespace: "lab", Name: "one"}}
	read := func() snapshot {
		return shared.snapshot(func() []*v1beta1.Agent { return []*v1beta1.Agent{agent} }, func() []*metal3.BareMetalHost { return nil })
	}
	slow := read()
	agent = agent.DeepCopy()
	agent.Spec.Approved = true
	shared.view(read(), "", "")
	stale := shared.view(slow, "", "")
	next := shared.view(read(), stale.Revision, stale.Members)
	if next.Whole || len(next.Rows) != 1 || !next.Rows[0].Approved {
		t.Errorf("after a poll that was overtaken, the next gives %+v", next)
	}
	if settled := shared.view(read(), next.Revision, next.Members); len(settled.Rows) > 0 {
		t.Errorf("with no change, a poll gives %+v", settled)
	}
}

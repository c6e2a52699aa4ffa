package classification

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
)

func TestEitherOfTwoRulesGivesTheLabelThatTheyShare(t *testing.T) {
	const label = v1beta1.ClassificationLabelPrefix + "size"
	rule := func(name, query string) *classification {
		made := &classification{ObjectMeta: metav1.ObjectMeta{Name: name, Finalizers: []string{v1beta1.ClassificationFinalizer}}}
		made.Spec.LabelKey, made.Spec.LabelValue, made.Spec.Query = "size", "large", query
		return made
	}
	agent := &v1beta1.Agent{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{label: "large"}}}
	agent.Status.Inventory.Interfaces = []v1beta1.HostInterface{{Name: "eth0"}}
	for queries, want := range map[[2]string]string{{"true", "false"}: "large", {"false", "true"}: "large", {"false", "false"}: ""} {
		if got := new(classifier).labelsFor(t.Context(), agent, []*classification{rule("a", queries[0]), rule("b", queries[1])})[label]; got != want {
			t.Errorf("the queries %q give the label %q", queries, got)
		}
	}
}

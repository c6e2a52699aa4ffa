package cli

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
)

func TestAUserWhoSeesNoAgentsBindsOnlyNewRows(t *testing.T) {
	for storedName, want := range map[string]string{"": "lab/edge", "node-1": ""} {
		wanted := &metal3.BareMetalHost{ObjectMeta: metav1.ObjectMeta{Name: "node-1", Annotations: map[string]string{metal3.ClusterAnnotation: "lab/edge"}}}
		knownAgents(nil).keepDecisions(wanted, &metal3.BareMetalHost{ObjectMeta: metav1.ObjectMeta{Name: storedName}}, nil)
		if got := wanted.Annotations[metal3.ClusterAnnotation]; got != want {
			t.Errorf("with %q stored, the row is bound to %q", storedName, got)
		}
	}
}

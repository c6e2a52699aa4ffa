package fleet

import (
	"errors"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
	"github.com/rackwake/rackwake/internal/operand"
)

func TestEachBlockOfAStackHasItsOwnFix(t *testing.T) {
	uniform := func(reason string) []metav1.Condition {
		return operand.Uniform(reason, "the cause", [5]metav1.ConditionStatus{"False", "Unknown", "Unknown", "Unknown", "Unknown"})
	}
	degraded := operand.Complaint{Kind: operand.CDI, Types: []string{hcov1.ConditionDegraded}, Reason: "CDIDegraded", Message: "CDI is degraded"}
	for fix, conditions := range map[string][]metav1.Condition{
		"rackwake doctor":                uniform(hcov1.ReasonUnreachable),
		"kubectl delete hco own -n edge": uniform(hcov1.ReasonInvalidRequest),
		"kubectl get virtualmachines":    uniform(hcov1.ReasonBlocked),
		"kubectl edit hco own -n edge":   operand.Findings{Failure: errors.New("spec.certConfig.ca.duration: bad")}.Conditions(),
		"kubectl apply -f OPERATOR.yaml": operand.Findings{Complaints: []operand.Complaint{operand.NotInstalled(operand.CDI)}}.Conditions(),
		"kubectl get pods -n kubevirt ":  operand.Findings{Complaints: []operand.Complaint{degraded}}.Conditions(),
	} {
		stack := &hcov1.HyperConverged{ObjectMeta: metav1.ObjectMeta{Namespace: "edge", Name: "own", Annotations: map[string]string{hcov1.NamespaceAnnotation: "kubevirt"}}}
		stack.Status.Conditions = conditions
		if why := whyHyperConverged(stack); !why.Blocked || !strings.HasPrefix(why.Fixes[0], fix) {
			t.Errorf("wanted %q, got %+v", fix, why)
		}
	}
	if why := whyHyperConverged(&hcov1.HyperConverged{Status: hcov1.Status{Conditions: operand.Findings{}.Conditions()}}); why.Blocked {
		t.Errorf("a healthy stack gives %+v", why)
	}
}

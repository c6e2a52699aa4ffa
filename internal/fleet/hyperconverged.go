package fleet

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
	"github.com/rackwake/rackwake/internal/operand"
)

func whyHyperConverged(stack *hcov1.HyperConverged) Explanation {
	if len(stack.Status.Conditions) == 0 {
		return blocked("No controller has looked at it.", nil, "rackwake doctor")
	}
	var evidence []string
	for _, c := range stack.Status.Conditions {
		if bad := c.Type == hcov1.ConditionDegraded || c.Type == hcov1.ConditionProgressing; (c.Status == metav1.ConditionTrue) == bad && c.Type != hcov1.ConditionTainted {
			evidence = append(evidence, c.Type+" is "+string(c.Status)+" ("+c.Reason+"): "+c.Message)
		}
	}
	if evidence == nil {
		return Explanation{Summary: "Nothing blocks it. Every operand is available."}
	}
	const there = "    # on the cluster that runs the operands"
	last := cmp.Or(meta.FindStatusCondition(stack.Status.Conditions, hcov1.ConditionReconcileComplete), &metav1.Condition{})
	switch failed := last.Reason == hcov1.ReasonFailed; {
	case last.Reason == hcov1.ReasonUnreachable:
		return blocked("Its cluster does not answer.", evidence, "rackwake doctor")
	case last.Reason == hcov1.ReasonInvalidRequest:
		return blocked("Another HyperConverged has its cluster.", evidence, kubectl(stack, "delete", "hco", ""))
	case last.Reason == hcov1.ReasonBlocked:
		return blocked("Workloads block its uninstall.", evidence, "kubectl get virtualmachines,virtualmachineinstances,datavolumes -A"+there,
			kubectl(stack, "patch", "hco", `--type merge -p '{"spec":{"deployment":{"uninstallStrategy":"RemoveWorkloads"}}}'    # only to DELETE them all`))
	case failed && (strings.Contains(last.Message, "kubeconfig") || strings.Contains(last.Message, "the ClusterDeployment")):
		return blocked("The hub has no access to its cluster.", evidence, "rackwake cluster import NAME -n "+stack.Namespace+" --from-kubeconfig FILE")
	case failed:
		return blocked("What was asked of it cannot be done.", evidence, kubectl(stack, "edit", "hco", ""))
	case strings.Contains(strings.Join(evidence, " "), "is not served"):
		return blocked("An operator is not installed.", evidence, "kubectl apply -f OPERATOR.yaml"+there)
	}
	return blocked("The stack is not as it should be.", evidence, "kubectl get pods -n "+operand.Identify(stack).Site.Namespace+there)
}

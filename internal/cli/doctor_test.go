package cli

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestTheDoctorJudgesAStackByItsHealthToo(t *testing.T) {
	for given, want := range map[string]string{
		"":                        "failed " + unseen,
		"ReconcileComplete=False": "failed ReconcileComplete",
		"ReconcileComplete=True Available=False Degraded=True":  "failed Degraded",
		"ReconcileComplete=True Available=False Degraded=False": "warning Available",
		"ReconcileComplete=True Available=True Degraded=False":  "ok ReconcileComplete",
	} {
		var conditions []metav1.Condition
		for _, pair := range strings.Fields(given) {
			kind, status, _ := strings.Cut(pair, "=")
			conditions = append(conditions, metav1.Condition{Type: kind, Status: metav1.ConditionStatus(status), Message: kind})
		}
		if result, message := judgeStack(conditions); result+" "+message != want {
			t.Errorf("%q gives %s: %s", given, result, message)
		}
	}
}

package operand

import (
	"errors"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
)

func TestStandingsGiveEachOperandItsOwnComplaint(t *testing.T) {
	missing := NotInstalled(CDI)
	status := &hcov1.Status{
		RelatedObjects: []corev1.ObjectReference{{Kind: "PriorityClass"}, {Kind: "KubeVirt"}, {Kind: "NetworkAddonsConfig"}, {Kind: "SSP"}},
		Conditions: Findings{Complaints: []Complaint{
			complain(KubeVirt, "Progressing", "KubeVirt is progressing: one; two", progressing, upgradeable), missing,
			complain(SSP, "NotAvailable", `missing "Available" condition`, available),
		}}.Conditions(),
	}
	want := []Standing{
		{"KubeVirt", "warning", "KubeVirt is progressing: one; two"}, {"CDI", "error", missing.Message},
		{"NetworkAddonsConfig", "healthy", ""}, {"SSP", "error", `missing "Available" condition`},
	}
	if got := Standings(status); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAFailedPassCallsNoOperandHealthy(t *testing.T) {
	missing := NotInstalled(CDI)
	status := &hcov1.Status{
		RelatedObjects: []corev1.ObjectReference{{Kind: "KubeVirt"}},
		Conditions:     Findings{Complaints: []Complaint{missing}, Failure: errors.New("KubeVirt may not be read")}.Conditions(),
	}
	if got := Standings(status); !slices.Equal(got, []Standing{{"KubeVirt", "unknown", ""}, {"CDI", "error", missing.Message}}) {
		t.Errorf("got %q", got)
	}
}

package fleet

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/rack"
)

const machineErrorText = "Its BareMetalHost has an error."

// whyMachine explains a BareMetalHost that has an error, or no Agent.
func (h *Host) whyMachine() Explanation {
	m := h.Machine
	step := cmp.Or(meta.FindStatusCondition(m.Status.Conditions, metal3.ConditionDiscovered), &metav1.Condition{Message: "No controller has reported on it."})
	evidence := []string{"Last step: " + cmp.Or(step.Reason, "none") + ". " + step.Message}
	infraEnv := "INFRAENV -n " + m.Namespace
	if name := m.Labels[v1beta1.InfraEnvLabel]; name != "" {
		infraEnv = name + " -n " + m.Namespace
	}
	braked, isBraked := whyBraked(evidence)
	switch {
	case h.machineFails():
		return whyMachineFails(m, append(evidence, m.Status.ErrorMessage))
	case h.HasBMC() && !m.Spec.Online && !rack.LeftAlone(m):
		return blocked("It is meant to be off.", evidence, h.rackwake("power on", "")).asRoutine()
	case h.RunsASystem():
		return Explanation{Summary: "Nothing blocks it. It runs a system of its own, and has no Agent.", Evidence: evidence}
	case !h.HasBMC():
		return blocked("It has no BMC, and has not been booted.", evidence, "rackwake iso "+infraEnv+"    # then boot the host from it").asRoutine()
	case rack.LeftAlone(m):
		lift := kubectl(m, "annotate", "bmh", metal3.PausedAnnotation+"- "+metal3.DetachedAnnotation+"-")
		return blocked("Its BareMetalHost is paused or detached.", evidence, lift+"    # RESETS it into discovery, and ERASES it if it is bound").asRoutine()
	case rack.HeldBy(m) != "":
		return blocked("An annotation keeps it off.", evidence, kubectl(m, "annotate", "bmh", rack.HeldBy(m)+"-")).asRoutine()
	case isBraked:
		return braked
	case strings.Contains(step.Message, "it has no image"):
		return blocked("It has no image.", evidence, "rackwake why infraenv/"+infraEnv, kubectl(m, "describe", "preprovisioningimage", ""))
	case step.Reason == metal3.ReasonImageFetched:
		return blocked("It fetched its image and has not reached the hub.", evidence, "kubectl get nmstateconfigs -n "+m.Namespace, "rackwake doctor").asRoutine()
	}
	return blocked("It has not appeared.", evidence, "rackwake doctor", h.rackwake("power cycle", "")).asRoutine()
}

func (h *Host) machineFails() bool { return h.Machine != nil && h.Machine.Status.ErrorMessage != "" }

// whyMachineStays explains a BareMetalHost that is being deleted. One that is Metal3's shows only that it is being drained.
func whyMachineStays(m *metal3.BareMetalHost) Explanation {
	failure, evidence := m.Status.ErrorMessage, []string{"Its finalizers: " + strings.Join(m.Finalizers, ", ") + "."}
	for _, told := range []string{m.Annotations[metal3.DrainStatusAnnotation], failure} {
		if told != "" {
			evidence = append(evidence, told)
		}
	}
	if why, braked := whyBraked(evidence); braked {
		return why
	}
	if failure != "" && !mentions(failure, "not drained") {
		return whyMachineFails(m, evidence)
	}
	if failure != "" && (mentions(failure, "PodDisruptionBudget") || !mentions(failure, "left, such as")) {
		limit := kubectl(m, "annotate", "bmh", "--overwrite "+metal3.DrainTimeoutAnnotation+"=1s")
		return blocked("It is being deleted, and its Node is not drained.", evidence, limit+"    # POWERS IT OFF with its pods running")
	}
	return Explanation{Summary: "It is being deleted. If that lasts, look for a pause of the hub, at its --max-removals, and for pods on its Node.", Evidence: evidence}
}

func whyMachineFails(m *metal3.BareMetalHost, evidence []string) Explanation {
	edit := kubectl(m, "edit", "bmh", "")
	switch failure := m.Status.ErrorMessage; {
	case mentions(failure, "password") || mentions(failure, "spec.bmc.credentialsName"):
		return blocked("The hub cannot log in to its BMC.", evidence,
			fmt.Sprintf("kubectl create secret generic SECRET -n %s --from-literal username=USER --from-file password=FILE --dry-run=client -o yaml | kubectl apply -f -", m.Namespace))
	case mentions(failure, "BMC") || mentions(failure, "spec.bmc.address"):
		return blocked("Its BMC cannot be used.", evidence, edit, "rackwake site check FILE.csv")
	}
	return blocked(machineErrorText, evidence, edit)
}

package fleet

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/brakes"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/usertext"
)

// Explanation says what holds something up.
type Explanation struct {
	// Blocked is false when nothing needs a person.
	Blocked  bool     `json:"blocked"`
	Summary  string   `json:"summary"`
	Evidence []string `json:"evidence,omitempty"`
	// Fixes are commands. Words in capitals are for the reader to fill in; no text from a host is in them.
	Fixes []string `json:"fixes,omitempty"`

	// routine is set for a block that is no fault, such as a host that nobody has approved yet.
	routine bool
}

func (e Explanation) asRoutine() Explanation {
	e.routine = true
	return e
}

func blocked(summary string, evidence []string, fixes ...string) Explanation {
	return Explanation{Blocked: true, Summary: summary, Evidence: evidence, Fixes: fixes}
}

func (h *Host) failing(kind string) []string {
	if c := v1beta1.FindCondition(h.Agent.Status.Conditions, kind); c != nil && c.Status == metav1.ConditionFalse {
		return []string{c.Message}
	}
	return nil
}

// HasFailed reports whether the host's install has failed, with no next try that only the brakes hold back.
func (h *Host) HasFailed() bool {
	if h.Agent == nil || h.Agent.Status.DebugInfo.State != v1beta1.StateError {
		return false
	}
	_, braked := whyBraked([]string{h.Agent.Status.DebugInfo.StateInfo})
	return !braked
}

func whyBraked(evidence []string) (why Explanation, braked bool) {
	switch text := strings.Join(evidence, " "); {
	case strings.Contains(text, brakes.PausedText) || strings.Contains(text, "started: the hub is paused"):
		return blocked("The hub is paused.", evidence, "rackwake resume").asRoutine(), true
	case strings.Contains(text, brakes.RemovalText):
		return Explanation{Summary: "It is being deleted, and waits for its turn to lose its Node or its power.", Evidence: evidence, Fixes: []string{"rackwake pause    # only if that is a mistake"}}, true
	case strings.Contains(text, brakes.TurnText):
		return Explanation{Summary: "It waits for its turn.", Evidence: evidence}, true
	}
	return Explanation{}, false
}

// Why explains a host.
func (h *Host) Why() Explanation {
	if h.Machine != nil && h.Machine.DeletionTimestamp != nil {
		return whyMachineStays(h.Machine)
	}
	if h.Agent == nil {
		return h.whyMachine()
	}
	agent, state := h.Agent, h.Agent.Status.DebugInfo.State
	info := []string{agent.Status.DebugInfo.StateInfo}
	evidence := slices.Concat(info, h.failing(v1beta1.ConditionSpecSynced), h.failing(v1beta1.ConditionCleanup))
	erased := v1beta1.FindCondition(agent.Status.Conditions, v1alpha1.ConditionDisksErased)
	if why, braked := whyBraked(evidence); braked {
		return why
	}
	lost, unbinding := state == v1beta1.StateDisconnected || state == v1beta1.StateDisconnectedUnbound, state == v1beta1.StateUnbindingPendingUserAction
	switch {
	case agent.DeletionTimestamp != nil && h.failing(v1beta1.ConditionCleanup) == nil:
		return Explanation{Summary: "It is being deleted."}
	case agent.DeletionTimestamp != nil:
		return blocked("It is being deleted, and its cluster has not been cleaned.", h.failing(v1beta1.ConditionCleanup), kubectl(agent, "annotate", "agent", v1beta1.SkipSpokeCleanupAnnotation+"=true"))
	case len(agent.Status.Conditions) == 0:
		return blocked("No controller has looked at it.", nil, "rackwake doctor").asRoutine()
	case (lost || unbinding) && h.machineFails():
		// A reset that is asked for now would come whenever the BMC next works.
		return whyMachineFails(h.Machine, append(info, h.Machine.Status.ErrorMessage))
	case lost:
		return blocked("The hub has lost contact with it.", info, h.powerCycle()...)
	case erased != nil && erased.Reason == v1alpha1.ReasonErasing:
		return Explanation{Summary: "Its disks are being erased, or are about to be.", Evidence: []string{erased.Message}}
	case h.Record.Underway() && strings.Contains(info[0], host.UnapprovedText):
		return blocked("Its approval was withdrawn before it had joined.", info, h.rackwake("approve", ""))
	case h.Record.Underway() && strings.Contains(info[0], host.OldTokenText):
		return blocked("It did not join in time.", info, "kubeadm token create --print-join-command    # on that cluster, and run its output on the host")
	case h.Record.Underway() && (strings.Contains(info[0], "was left pending") || strings.Contains(info[0], "has not joined") || strings.Contains(info[0], "has an older Node")):
		return blocked("Its cluster does not take it.", info, "kubectl get nodes,certificatesigningrequests    # on that cluster")
	case h.Record.Phase() == host.PhaseWritten && h.Record.Binding.Cluster != "" && (mentions(info[0], "kubeconfig") || mentions(info[0], "does not accept hosts")):
		return blocked("The hub cannot follow it into its cluster.", info, "rackwake doctor")
	case state == v1beta1.StateError && h.Record.Phase() == host.PhaseFailed && h.failing(v1beta1.ConditionSpecSynced) != nil:
		return blocked("Its install failed.", info, append(h.attemptFixes(), h.specFix())...)
	case state == v1beta1.StateError && h.Record.Attempt != nil:
		return blocked("Its install failed.", slices.Concat(info, h.failing(v1beta1.ConditionSpecSynced)), h.attemptFixes()...)
	case state == v1beta1.StateInstallingPendingUserAction && h.Record.Attempt != nil:
		return blocked("Its disk is written, and it is not running from it.", info, h.attemptFixes()...)
	case unbinding:
		return h.whyNotBack(info)
	case strings.HasPrefix(string(state), "insufficient"):
		return h.whyInsufficient()
	case h.failing(v1beta1.ConditionSpecSynced) != nil:
		return blocked("What was asked of it cannot be done.", h.failing(v1beta1.ConditionSpecSynced), h.specFix())
	}
	return h.whyWaiting(info, evidence)
}

// whyNotBack explains an unbound host that is not in discovery.
func (h *Host) whyNotBack(info []string) Explanation {
	switch driven := h.PowerRefusal("cycle") == nil; {
	case driven && !h.Machine.Spec.Online:
		return blocked("It is unbound, and is meant to be off.", info, h.rackwake("power on", ""))
	case driven && !h.onlyPowered() && !h.Record.LeftRunning:
		return blocked("It is unbound, and has not come back from the reset that the hub gives it.", info, "rackwake doctor", h.powerCycle()[0]+"; only if its console shows no boot")
	}
	return blocked("It is unbound, and still runs its old system.", info, h.powerCycle()...)
}

// whyWaiting explains a host that has no fault of its own.
func (h *Host) whyWaiting(info, evidence []string) Explanation {
	switch agent, state := h.Agent, h.Agent.Status.DebugInfo.State; {
	case strings.Contains(info[0], "another Agent that cannot be read"):
		return blocked("Its BareMetalHost also matches an Agent that cannot be read.", info, "kubectl delete agent NAME -n "+agent.Namespace+"    # the other one")
	case h.machineFails():
		return h.whyMachine()
	case strings.HasPrefix(info[0], "The host waits for a mistake"):
		return blocked(machineErrorText, info, "kubectl edit bmh NAME -n "+agent.Namespace)
	case strings.HasPrefix(info[0], "The host waits for the InfraEnv"):
		return blocked("Its InfraEnv is missing.", info, "kubectl apply -f INFRAENV.yaml -n "+agent.Namespace)
	case strings.Contains(info[0], "old Node to be removed") && agent.Status.DeprovisionInfo != nil && agent.Status.DeprovisionInfo.Message != "":
		return blocked("Its old Node cannot be removed.", evidence, "rackwake doctor")
	case state != v1beta1.StateKnown && state != v1beta1.StateKnownUnbound:
		return Explanation{Summary: "Nothing blocks it. It is " + string(state) + ".", Evidence: info}
	case !h.Record.Binding.Bound() && agent.Annotations[v1alpha1.InstallProfileAnnotation] != "":
		return blocked("Its profile joins a cluster, and it is bound to none.", info, h.rackwake("install", "--cluster CLUSTER")).asRoutine()
	case !h.Record.Binding.Bound():
		return blocked("Nobody has said what it is for.", info, h.rackwake("install", "--profile PROFILE"), h.rackwake("install", "--cluster CLUSTER")).asRoutine()
	case !agent.Spec.Approved:
		return blocked("It is not approved.", info, h.rackwake("approve", "")).asRoutine()
	}
	return Explanation{Summary: "Its install is about to start.", Evidence: info}
}

func (h *Host) whyInsufficient() Explanation {
	out, results := blocked("It fails a check.", nil), h.Agent.Status.ValidationsInfo
	for _, category := range slices.Sorted(maps.Keys(results)) {
		for _, result := range results[category] {
			if result.Status == "success" || result.Status == "disabled" || !host.Blocks(result.ID) {
				continue
			}
			out.Evidence = append(out.Evidence, result.ID+": "+result.Message)
			if fix := h.checkFix(result); !slices.Contains(out.Fixes, fix) {
				out.Fixes = append(out.Fixes, fix)
			}
		}
	}
	return out
}

// WhyInfraEnv explains an InfraEnv that has this many hosts.
func WhyInfraEnv(env *v1beta1.InfraEnv, hosts int) Explanation {
	created := v1beta1.FindCondition(env.Status.Conditions, v1beta1.ConditionImageCreated)
	switch {
	case created == nil:
		return blocked("No controller has looked at it.", nil, "rackwake doctor")
	case created.Status != metav1.ConditionTrue && strings.Contains(created.Message, "rackwake image build"):
		return blocked("The hub has nothing to make its image from.", []string{created.Message}, "rackwake image build --arch ARCH -o FILE", "rackwake up --discovery-image FILE …")
	case created.Status != metav1.ConditionTrue:
		return blocked("It has no image.", []string{created.Message}, kubectl(env, "edit", "infraenv", ""))
	case hosts == 0:
		return blocked("Its image is ready, and no host has registered with it.", []string{created.Message, "A host that has booted shows its addresses and its last error on its console."},
			fmt.Sprintf("rackwake iso %s -n %s", env.Name, env.Namespace), "rackwake doctor")
	}
	return Explanation{Summary: fmt.Sprintf("Nothing blocks it. Its image is ready, and it has %s.", usertext.Count(hosts, "host")), Evidence: []string{created.Message}}
}

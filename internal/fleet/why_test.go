package fleet

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/host"
)

func hostIn(state v1beta1.HostState, info string) *Host {
	h := hostWithID("lab", "one")
	h.Agent.Status.Conditions = []v1beta1.Condition{{Type: v1beta1.ConditionConnected, Status: metav1.ConditionTrue}}
	h.Agent.Status.DebugInfo.State, h.Agent.Status.DebugInfo.StateInfo = state, info
	return h
}

func TestAReleaseIsOfferedOnlyWhereItWorks(t *testing.T) {
	for _, c := range []struct {
		phase   host.Phase
		state   v1beta1.HostState
		info    string
		offered bool
	}{
		{host.PhaseFailed, v1beta1.StateError, "", true},
		{host.PhaseOffered, v1beta1.StateError, "overdue", true},
		{host.PhaseWritten, v1beta1.StateError, "overdue", false},
		{host.PhaseWritten, v1beta1.StateInstallingPendingUserAction, "not heard from", false},
		{host.PhaseWritten, v1beta1.StateInstallingPendingUserAction, "annotate the Agent with " + v1alpha1.ReleaseAttemptAnnotation, true},
	} {
		h := hostIn(c.state, c.info)
		h.Record.Attempt = &host.Attempt{ID: "a1", Phase: c.phase}
		if fixes := h.Why().Fixes; len(fixes) == 0 || strings.Contains(strings.Join(fixes, " "), "release-attempt=a1") != c.offered {
			t.Errorf("%+v has the fixes %q", c, fixes)
		}
	}
}

func machineWith(annotation, value string) *metal3.BareMetalHost {
	return &metal3.BareMetalHost{
		ObjectMeta: metav1.ObjectMeta{Namespace: "lab", Name: "node-1", Annotations: map[string]string{annotation: value}},
		Spec:       metal3.BareMetalHostSpec{Online: true},
	}
}

func TestAFixSuitsWhatTheHostAlreadyHas(t *testing.T) {
	earlier := strings.Repeat("e", 32)
	lost := hostIn(v1beta1.StateError, "")
	lost.Record.Attempt, lost.Agent.Annotations = &host.Attempt{ID: "a1", Phase: host.PhaseLost}, map[string]string{v1alpha1.ReleaseAttemptAnnotation: earlier + ", $(id)"}
	misnamed := hostIn(v1beta1.StateInsufficient, "")
	misnamed.Machine = machineWith(metal3.HostnameAnnotation, "twin")
	misnamed.Agent.Status.ValidationsInfo = map[string][]v1beta1.ValidationResult{"hardware": {{ID: "hostname-unique", Status: "failure"}}}
	joining := hostIn(v1beta1.StateKnown, "")
	joining.Agent.Spec.ClusterDeploymentName = &v1beta1.ClusterReference{Namespace: "clusters", Name: "edge"}
	joining.Agent.Status.Conditions[0] = v1beta1.Condition{Type: v1beta1.ConditionSpecSynced, Status: metav1.ConditionFalse, Message: "the InstallProfile clusters/node does not exist; create it, or correct"}
	for want, h := range map[string]*Host{
		"release-attempt=" + earlier + ",a1    # only to ERASE": lost,
		"kubectl annotate bmh node-1":                           misnamed,
		"profile create NAME -n clusters --join JOIN":           joining,
	} {
		if got := fmt.Sprint(h.Why().Fixes); !strings.Contains(got, want) {
			t.Errorf("the fixes %s lack %q", got, want)
		}
	}
}

func TestANameInAMessageChoosesNoFix(t *testing.T) {
	for _, name := range []string{"lab/disk", "lab/big-disk", "disk-a", "lab/edge-kubeconfig", "a.disk"} {
		h := hostIn(v1beta1.StateKnown, "")
		h.Agent.Status.Conditions[0] = v1beta1.Condition{Type: v1beta1.ConditionSpecSynced, Status: metav1.ConditionFalse, Message: "the InstallProfile " + name + " has join: None"}
		if fixes := h.Why().Fixes; len(fixes) != 1 || !strings.HasPrefix(fixes[0], "kubectl edit agent") {
			t.Errorf("%s leads to %q", name, fixes)
		}
	}
}

func TestAnInstalledHostWithNoAgentIsNotToBeReset(t *testing.T) {
	for _, c := range []struct {
		record, env string
		runs        bool
	}{{`{"version":1,"installed":"a1"}`, "lab", true}, {`{"version":1}`, "", true}, {"{", "lab", true}, {`{"version":1}`, "lab", false}} {
		h := &Host{Machine: machineWith(v1alpha1.BMCRecordAnnotation, c.record)}
		h.Machine.Labels = map[string]string{v1beta1.InfraEnvLabel: c.env}
		if why := h.Why(); h.RunsASystem() != c.runs || why.Blocked == c.runs || (len(why.Fixes) == 0) != c.runs {
			t.Errorf("%+v is explained as %+v", c, why)
		}
	}
}

func TestAWaitThatNeedsAPersonIsABlock(t *testing.T) {
	uncleaned := hostIn(v1beta1.StateKnown, "The host waits for its old Node to be removed. No.")
	uncleaned.Agent.Status.DeprovisionInfo = &v1beta1.DeprovisionInfo{Message: "No."}
	refused := hostIn(v1beta1.StateInstallingPendingUserAction, "It is overdue: the certificate request a was left pending: no")
	refused.Record.Attempt = &host.Attempt{Phase: host.PhaseWritten}
	for want, h := range map[string]*Host{
		"Its old Node cannot be removed.": uncleaned,
		"Its InfraEnv is missing.":        hostIn(v1beta1.StateKnown, "The host waits for the InfraEnv lab, which gives it its keys and network."),
		"Its cluster does not take it.":   refused,
		"Its BareMetalHost has an error.": hostIn(v1beta1.StateKnown, "The host waits for a mistake in the BareMetalHost a to be put right: no."),
	} {
		if why := h.Why(); !why.Blocked || why.Summary != want {
			t.Errorf("got %+v, want %q", why, want)
		}
	}
	refused.Agent.Status.DebugInfo.StateInfo = "The host has not joined: the certificate request a is left to the cluster's own approver"
	if why := refused.Why(); why.Summary != "Its cluster does not take it." {
		t.Errorf("a request that nobody approves is explained as %+v", why)
	}
	if why := hostIn(v1beta1.StateAddedToExistingCluster, "The host has joined: the certificate request a was left pending: no").Why(); why.Blocked {
		t.Errorf("a host that has joined is explained as %+v", why)
	}
}

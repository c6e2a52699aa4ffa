package fleet

import (
	"fmt"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/rack"
	"github.com/rackwake/rackwake/internal/usertext"
)

// kubectl and rackwake return commands on an object.
func kubectl(object metav1.Object, verb, kind, rest string) string {
	return strings.TrimSpace(fmt.Sprintf("kubectl %s %s %s -n %s %s", verb, kind, object.GetName(), object.GetNamespace(), rest))
}

func (h *Host) rackwake(verb, rest string) string {
	return strings.TrimSpace(fmt.Sprintf("rackwake %s %s -n %s %s", verb, h.ID(), h.Object().GetNamespace(), rest))
}

// mentions reports whether a message has the words, other than as part of a name such as lab/disk-a.
func mentions(message, words string) bool {
	parts := strings.Split(message, words)
	for i := 1; i < len(parts); i++ {
		if !endsInName.MatchString(parts[i-1]) && !startsInName.MatchString(parts[i]) {
			return true
		}
	}
	return false
}

var endsInName, startsInName = regexp.MustCompile(`[\w/.-]$`), regexp.MustCompile(`^[\w/-]`)

func (h *Host) powerCycle() []string {
	switch {
	case h.PowerRefusal("cycle") != nil:
		return []string{"rackwake iso " + h.Record.InfraEnv + " -n " + h.Agent.Namespace + "    # then boot the host from it"}
	case h.RunsASystem():
		return []string{h.rackwake("power cycle", "") + "    # STOPS what it runs"}
	}
	return []string{h.rackwake("power cycle", "")}
}

var attemptID = regexp.MustCompile(`^[0-9a-fA-F]{32}$`)

// release is a command that lacks only an attempt's ID. What was released before stays so.
func (h *Host) release() string {
	release := kubectl(h.Agent, "annotate", "agent", "--overwrite "+v1alpha1.ReleaseAttemptAnnotation+"=")
	for _, id := range usertext.List(h.Agent.Annotations[v1alpha1.ReleaseAttemptAnnotation]) {
		if attemptID.MatchString(id) {
			release += id + ","
		}
	}
	return release
}

// attemptFixes offers a release only where it works. One that waited would erase the disk at any later boot of discovery.
func (h *Host) attemptFixes() []string {
	logs, release := h.rackwake("logs", ""), h.release()
	switch phase := h.Record.Phase(); {
	case !h.Record.Committed():
		return []string{logs, release + h.Record.Attempt.ID}
	case phase != host.PhaseWritten && phase != host.PhaseDone || strings.Contains(h.Agent.Status.DebugInfo.StateInfo, v1alpha1.ReleaseAttemptAnnotation):
		return []string{logs, release + h.Record.Attempt.ID + "    # only to ERASE it and install again"}
	}
	return []string{logs, h.rackwake("events", "")}
}

// specFix goes by what the message names, since one reason covers many causes.
func (h *Host) specFix() string {
	message, namespace := h.failing(v1beta1.ConditionSpecSynced)[0], " -n "+h.Agent.Namespace
	clustersNamespace, join := namespace, ""
	if cluster := host.WantedCluster(h.Agent); cluster != "" {
		if join = " --join JOIN"; len(validation.IsDNS1123Label(kube.ParseKey(cluster).Namespace)) == 0 {
			clustersNamespace = " -n " + kube.ParseKey(cluster).Namespace
		}
	}
	lastValue := message[strings.LastIndex(message, "=")+1:]
	switch has := func(text string) bool { return mentions(message, text) }; {
	case has("InstallProfile") && has("does not exist; create it, or correct"):
		if host.ProfileOf(h.Agent) == "" {
			namespace = clustersNamespace
		}
		return "rackwake profile create NAME" + namespace + join + " --image URL --sha256 DIGEST"
	case has("nothing says what to install"):
		return h.rackwake("install", "--profile PROFILE")
	case has("ClusterDeployment") && has("does not exist"), has("kubeconfig"):
		return "rackwake cluster import NAME" + clustersNamespace + " --from-kubeconfig FILE"
	case has("the Secret") && has("does not exist"):
		return "kubectl create secret generic NAME" + namespace + " --from-file KEY=FILE"
	case has("the user data in the Secret"):
		return "kubectl create secret generic NAME" + namespace + " --from-file userData=FILE --dry-run=client -o yaml | kubectl apply -f -"
	case has(v1alpha1.ReleaseAttemptAnnotation) && attemptID.MatchString(lastValue):
		return h.release() + lastValue
	case has("disk") && !h.Record.Committed() && h.Machine != nil && rack.HasHints(h.Machine):
		return kubectl(h.Machine, "edit", "bmh", "") + "    # spec.rootDeviceHints"
	case has("disk") && !h.Record.Committed():
		return h.rackwake("install", "--disk DISK")
	}
	return kubectl(h.Agent, "edit", "agent", "")
}

func (h *Host) checkFix(result v1beta1.ValidationResult) string {
	switch {
	case strings.HasPrefix(result.ID, "hostname") && h.Machine != nil && metav1.HasAnnotation(h.Machine.ObjectMeta, metal3.HostnameAnnotation):
		return kubectl(h.Machine, "annotate", "bmh", "--overwrite "+metal3.HostnameAnnotation+"=NAME")
	case strings.HasPrefix(result.ID, "hostname"):
		return kubectl(h.Agent, "patch", "agent", `--type merge -p '{"spec":{"hostname":"NAME"}}'`)
	case strings.Contains(result.Message, host.JoinPathsText):
		return "kubectl edit infraenv " + h.Record.InfraEnv + " -n " + h.Agent.Namespace + "    # spec.kernelArguments"
	case strings.HasSuffix(result.ID, "-for-role"), result.ID == "has-min-valid-disks":
		return "kubectl edit installprofile -n " + h.Agent.Namespace + "    # lower spec.requirements"
	case result.ID == "no-earlier-install":
		return h.release() + "ATTEMPT    # only to ERASE it and install again"
	}
	return "rackwake up --disable-checks " + result.ID + " …    # if the host is right as it is"
}

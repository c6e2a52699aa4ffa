package host

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/internal/wire"
)

// Wishes are the parts of an Agent that shape its install.
type Wishes struct {
	Hostname      string            `json:"hostname,omitempty"`
	Role          string            `json:"role,omitempty"`
	Disk          string            `json:"disk,omitempty"`
	NodeLabels    map[string]string `json:"nodeLabels,omitempty"`
	Profile       string            `json:"profile,omitempty"`
	Pool          string            `json:"pool,omitempty"`
	InstallerArgs []string          `json:"installerArgs,omitempty"`
	// Overrides and Headers are digests, since their text may be long or secret.
	Overrides string `json:"overrides,omitempty"`
	Headers   string `json:"headers,omitempty"`
}

// WishesOf reads an Agent's spec and annotations.
func WishesOf(agent *v1beta1.Agent) Wishes {
	wishes := Wishes{
		Hostname: agent.Spec.Hostname,
		Role:     agent.Spec.Role,
		Disk:     cmp.Or(agent.Spec.InstallationDiskID, agent.Spec.InstallationDiskPath),
		Profile:  ProfileOf(agent),
	}
	wishes.Pool, wishes.Overrides, wishes.Headers = agent.Spec.MachineConfigPool, overridesDigest(&agent.Spec), headersDigest(&agent.Spec)
	wishes.InstallerArgs, _ = installerArgs(agent.Spec.InstallerArgs) // specFault reports the error.
	if len(agent.Spec.NodeLabels) > 0 {
		wishes.NodeLabels = maps.Clone(agent.Spec.NodeLabels)
	}
	return wishes
}

// changesFrom names the fields that differ.
func (w Wishes) changesFrom(old Wishes) []string {
	var changed []string
	for _, field := range []struct {
		name string
		same bool
	}{
		{"spec.hostname", w.Hostname == old.Hostname},
		{"spec.role", w.effectiveRole() == old.effectiveRole()},
		{"spec.installation_disk_id", w.Disk == old.Disk},
		{"spec.nodeLabels", maps.Equal(w.NodeLabels, old.NodeLabels)},
		{"spec.machineConfigPool", w.Pool == old.Pool},
		{"spec.installerArgs", slices.Equal(w.InstallerArgs, old.InstallerArgs)},
		{"spec.ignitionConfigOverrides", w.Overrides == old.Overrides},
		{"spec.ignitionEndpointHTTPHeaders", w.Headers == old.Headers},
		{"the annotation " + v1alpha1.InstallProfileAnnotation, w.Profile == old.Profile},
	} {
		if !field.same {
			changed = append(changed, field.name)
		}
	}
	return changed
}

func (w Wishes) effectiveRole() string {
	if w.Role == "" || w.Role == "auto-assign" {
		return "worker"
	}
	return w.Role
}

// WantedCluster returns the namespace/name in the Agent's spec, or "".
func WantedCluster(agent *v1beta1.Agent) string {
	return ClusterKey(agent.Spec.ClusterDeploymentName, agent.Namespace)
}

// ClusterKey returns a reference as namespace/name, or "" for none.
func ClusterKey(ref *v1beta1.ClusterReference, ownNamespace string) string {
	if ref == nil || ref.Name == "" {
		return ""
	}
	return cmp.Or(ref.Namespace, ownNamespace) + "/" + ref.Name
}

// releasedByUser returns the attempts that the Agent's annotation lists.
func releasedByUser(agent *v1beta1.Agent) []string {
	return usertext.List(strings.ToLower(agent.Annotations[v1alpha1.ReleaseAttemptAnnotation]))
}

// NodeName returns the one name of the host and its Node. It is fixed once
// the install has been claimed.
func NodeName(agent *v1beta1.Agent, record Record, inventory *wire.Inventory) string {
	if record.Committed() {
		return record.Attempt.Plan.NodeName
	}
	return cmp.Or(agent.Spec.Hostname, strings.TrimSuffix(strings.ToLower(inventory.Hostname), "."))
}

var localhostName = regexp.MustCompile(`^localhost[46]?(\.localdomain[46]?)?$`)

// HostnameFlaw says what is wrong with a name, or "".
func HostnameFlaw(name string) string {
	switch {
	case name == "":
		return "the host has no name"
	case localhostName.MatchString(name):
		return fmt.Sprintf("the name %q is not the host's own", name)
	case len(name) > 63:
		return fmt.Sprintf("the name has %d characters and at most 63 are allowed", len(name))
	case len(validation.IsDNS1123Subdomain(name)) > 0:
		return fmt.Sprintf("the name %q may hold only lower-case letters, digits, dots and dashes, and each part must start and end with a letter or digit", name)
	}
	return ""
}

// specFault finds what is wrong with the spec taken alone.
func specFault(spec *v1beta1.AgentSpec) *Fault {
	if flaw := HostnameFlaw(spec.Hostname); flaw != "" && spec.Hostname != "" {
		return Invalid("spec.hostname: %s; choose another", flaw)
	}
	if !slices.Contains([]string{"", "auto-assign", "worker", "master", "arbiter"}, spec.Role) {
		return Invalid("spec.role is %q; use worker, master, arbiter or auto-assign", usertext.Printable(spec.Role, 64))
	}
	if spec.InstallationDiskID != "" && spec.InstallationDiskPath != "" {
		return Invalid("both spec.installation_disk_id and spec.installation_disk_path are set; clear one")
	}
	if err := CheckLabels(spec.NodeLabels); err != nil {
		return Invalid("spec.nodeLabels: %v", err)
	}
	return ignitionFault(spec)
}

// CheckLabels reports the first label that Kubernetes would refuse.
func CheckLabels(labels map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if flaws := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(labels[key])...); len(flaws) > 0 {
			return fmt.Errorf("the label %q is not valid: %s", usertext.Printable(key, 320), flaws[0])
		}
	}
	return nil
}

// Fault is a reason why a spec cannot be carried out. It shows on SpecSynced.
type Fault struct {
	Reason  string
	Message string
}

// Invalid is a fault that lasts until someone edits an object.
func Invalid(format string, args ...any) *Fault {
	return &Fault{Reason: v1beta1.ReasonInputError, Message: fmt.Sprintf(format, args...)}
}

// Unavailable is a fault that ends when something arrives or recovers.
func Unavailable(format string, args ...any) *Fault {
	return &Fault{Reason: v1beta1.ReasonBackendError, Message: fmt.Sprintf(format, args...)}
}

// ProfileOf returns the name of the InstallProfile that an Agent or a ClusterDeployment names, or "".
func ProfileOf(object metav1.Object) string {
	return strings.TrimSpace(object.GetAnnotations()[v1alpha1.InstallProfileAnnotation])
}

// ChooseProfile returns the key of the Agent's profile, else of its cluster's, else a stand-in if there is one.
// The cluster is nil for a host that is bound to none.
func ChooseProfile(agent *v1beta1.Agent, cluster *hivev1.ClusterDeployment, record Record) (key types.NamespacedName, standIn *v1alpha1.InstallProfile) {
	if name := ProfileOf(agent); name != "" || cluster == nil {
		return types.NamespacedName{Namespace: agent.Namespace, Name: name}, nil
	}
	if key = (types.NamespacedName{Namespace: cluster.Namespace, Name: ProfileOf(cluster)}); key.Name == "" && record.Boot.CoreOSInstaller {
		standIn = coreOSProfile
	}
	return key, standIn
}

// coreOSProfile stands in for the profile of a CoreOS host that names none. It has no image, and must not be changed.
var coreOSProfile = &v1alpha1.InstallProfile{
	ObjectMeta: metav1.ObjectMeta{Name: "coreos-installer"},
	Spec:       v1alpha1.InstallProfileSpec{FirstBoot: v1alpha1.FirstBootIgnition, Join: v1alpha1.JoinOpenShift},
}

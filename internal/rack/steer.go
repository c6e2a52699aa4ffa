package rack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/bmc"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/usertext"
)

// hintsAnnotation is a digest of the hints that chose an Agent's disk.
const hintsAnnotation = "rackwake.dev/hints"

// hintedDiskAnnotation tells the disk that hints chose from one that a person named.
const hintedDiskAnnotation = "rackwake.dev/hinted-disk"

func withPrefix(annotations map[string]string, prefix string) map[string]string {
	found := map[string]string{}
	for name, value := range annotations {
		if key, ok := strings.CutPrefix(name, prefix); ok {
			found[key] = value
		}
	}
	return found
}

// Steer applies a BareMetalHost to its Agent, in memory. The approval is in
// the same change as the disk and the name, so no install sees half of them.
// After an error the Agent must not be saved.
func Steer(machine *metal3.BareMetalHost, agent *v1beta1.Agent, record host.Record, env *v1beta1.InfraEnv) error {
	var fixedCluster string
	if env != nil {
		fixedCluster = host.ClusterKey(env.Spec.ClusterRef, env.Namespace)
	}
	notes, spec := machine.Annotations, &agent.Spec
	// An OpenStackBaremetalSet names and binds the hosts that it has claimed.
	if agent.Labels[ospv1.HostnameLabel] != "" {
		notes = maps.Clone(notes)
		for _, name := range []string{metal3.HostnameAnnotation, metal3.ClusterAnnotation, v1alpha1.InstallProfileAnnotation} {
			delete(notes, name)
		}
	}
	labels := withPrefix(notes, metal3.AgentLabelAnnotationPrefix)
	labels[v1beta1.BareMetalHostLabel] = machine.Name
	if err := host.CheckLabels(labels); err != nil {
		return fmt.Errorf("the Agent cannot be labelled: %w", err)
	}
	if agent.Labels == nil {
		agent.Labels = map[string]string{}
	}
	maps.Copy(agent.Labels, labels)
	if text, given := notes[metal3.ClusterAnnotation]; given {
		namespace, name, whole := strings.Cut(strings.TrimSpace(text), "/")
		switch {
		case fixedCluster != "":
			return fmt.Errorf("the InfraEnv binds its hosts to %s; remove the annotation %s", fixedCluster, metal3.ClusterAnnotation)
		case namespace == "" && !whole:
			spec.ClusterDeploymentName = nil
		case namespace == "" || name == "" || strings.Contains(name, "/"):
			return fmt.Errorf("the annotation %s is %q; give NAMESPACE/NAME, or nothing to unbind", metal3.ClusterAnnotation, usertext.Printable(text, 200))
		default:
			spec.ClusterDeploymentName = &v1beta1.ClusterReference{Namespace: namespace, Name: name}
		}
	}
	if profile, given := notes[v1alpha1.InstallProfileAnnotation]; given && profile == "" {
		delete(agent.Annotations, v1alpha1.InstallProfileAnnotation)
	} else if given {
		metav1.SetMetaDataAnnotation(&agent.ObjectMeta, v1alpha1.InstallProfileAnnotation, profile)
	}
	for name, field := range map[string]*string{
		metal3.HostnameAnnotation: &spec.Hostname, metal3.RoleAnnotation: &spec.Role, metal3.PoolAnnotation: &spec.MachineConfigPool,
		metal3.InstallerArgsAnnotation: &spec.InstallerArgs, metal3.IgnitionAnnotation: &spec.IgnitionConfigOverrides, metal3.FencingSecretAnnotation: &spec.FencingCredentialsSecretRef,
	} {
		if value, given := notes[name]; given {
			*field = value
		}
	}
	if nodeLabels := withPrefix(notes, metal3.NodeLabelAnnotationPrefix); len(nodeLabels) > 0 {
		spec.NodeLabels = nodeLabels
	}
	// The approval comes first, since the hints of an approved host may not pass over a disk that has failed.
	spec.Approved = spec.Approved || record.MayApproveByRule(env) && (record.Boot.HostImage != "" || !hasImageMounted(machine))
	SteerDisk(machine, agent, record)
	return nil
}

// SteerDisk applies a machine's hints to its Agent, in memory.
func SteerDisk(machine *metal3.BareMetalHost, agent *v1beta1.Agent, record host.Record) {
	if !HasHints(machine) {
		delete(agent.Annotations, hintsAnnotation)
		delete(agent.Annotations, hintedDiskAnnotation)
	}
	if !HasHints(machine) || record.Committed() {
		return
	}
	hints, spec := machine.Spec.RootDeviceHints, &agent.Spec
	text, _ := json.Marshal(hints) // Strings and numbers always marshal.
	if WasHinted(agent) && agent.Annotations[hintedDiskAnnotation] == "" {
		agent.Annotations[hintedDiskAnnotation] = spec.InstallationDiskID // An older hub noted none.
	}
	stuck := HintsAreStuck(agent, record)
	if stuck && spec.InstallationDiskID != "" && spec.InstallationDiskID != agent.Annotations[hintedDiskAnnotation] {
		OverruleHints(agent)
	}
	// Once a disk has been offered, only new hints choose another: names swap between boots.
	kept := record.Attempt != nil || stuck
	if !kept || agent.Annotations[hintsAnnotation] != digest(string(text)) || spec.InstallationDiskID == NoDiskMatches {
		spec.InstallationDiskID, spec.InstallationDiskPath = DiskByHints(hints, agent.Status.Inventory.Disks), ""
		metav1.SetMetaDataAnnotation(&agent.ObjectMeta, hintsAnnotation, digest(string(text)))
		agent.Annotations[hintedDiskAnnotation] = spec.InstallationDiskID
	}
}

// HintsAreStuck reports whether the disk that hints chose has failed, and they may choose no other. The user then may.
func HintsAreStuck(agent *v1beta1.Agent, record host.Record) bool {
	hinted := cmp.Or(agent.Annotations[hintedDiskAnnotation], agent.Spec.InstallationDiskID, NoDiskMatches)
	return hinted != NoDiskMatches && agent.Status.DebugInfo.State != "" && host.HasLostDisk(agent, record, hinted)
}

// OverruleHints keeps stuck hints so, even if their disk comes back: the user has been shown another.
func OverruleHints(agent *v1beta1.Agent) {
	metav1.SetMetaDataAnnotation(&agent.ObjectMeta, hintedDiskAnnotation, "overruled")
}

// WasHinted reports whether hints choose an Agent's disk.
func WasHinted(agent *v1beta1.Agent) bool { return agent.Annotations[hintsAnnotation] != "" }

// hasImageMounted reports whether the hub has booted a machine from a drive. A host that comes
// from shared media with its MAC is then an imitation. A site's own iPXE may serve any image.
func hasImageMounted(machine *metal3.BareMetalHost) bool {
	record, _ := RecordOf(machine) // An unreadable one has booted nothing.
	address, err := bmc.ParseAddress(machine.Spec.BMC.Address)
	return err == nil && address.VirtualMedia && record.Booted != ""
}

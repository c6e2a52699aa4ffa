package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/fleet"
	"github.com/rackwake/rackwake/internal/wire"
)

type replacement struct {
	scope
	yes        consent
	assumeOff  bool
	old, spare *fleet.Host
	change     fleet.Change
	// disk is the spare's, as it was shown.
	disk    wire.DiskPin
	network networkMove
}

func replaceCommand() *cobra.Command {
	var r replacement
	command := r.onHosts("replace OLD NEW", "Power a dead host off, and hand its name, address, labels and binding to a spare", "  rackwake replace node-7 spare-1", cobra.ExactArgs(2), r.run)
	r.yes.addFlags(command)
	command.Flags().BoolVar(&r.assumeOff, "assume-off", false, "go on although no BMC confirms that the old host is off")
	return command
}

func (r *replacement) run(command *cobra.Command, names []string) error {
	ctx := command.Context()
	hosts, err := r.pick(ctx, names)
	if err != nil {
		return err
	}
	if len(hosts) != 2 {
		return fmt.Errorf("both names mean %s", hosts[0].Title())
	}
	r.old, r.spare = hosts[0], hosts[1]
	lines, plan, err := r.plan(ctx)
	if err != nil {
		return err
	}
	if agreed, err := r.yes.given(command, append(lines, plan.Lines...), true); !agreed {
		return err
	}
	// All that only the old Agent knows is handed on before that goes.
	for _, step := range []func(context.Context) error{r.powerOff, r.equipSpare, r.moveNetwork, r.removeOld, r.bindSpare} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	say(command, "Done. Follow it with: rackwake wait %s -n %s", r.spare.ID(), r.spare.Agent.Namespace)
	return nil
}

func (r *replacement) plan(ctx context.Context) (lines []string, plan *fleet.Plan, err error) {
	old, spare := r.old, r.spare
	switch {
	case old.Agent == nil || !old.Record.Binding.Bound():
		return nil, nil, fmt.Errorf("%s is not bound, so there is nothing to hand on", old.Title())
	case spare.Agent == nil || spare.Agent.Status.DebugInfo.State != v1beta1.StateKnownUnbound && spare.Agent.Status.DebugInfo.State != v1beta1.StateInsufficientUnbound:
		return nil, nil, fmt.Errorf("%s is no spare: it must be unbound and in discovery", spare.Title())
	case old.Agent.Namespace != spare.Agent.Namespace:
		return nil, nil, fmt.Errorf("%s and %s are in different namespaces", old.Title(), spare.Title())
	case r.assumeOff:
	case !old.HasBMC():
		return nil, nil, fmt.Errorf("%s has no BMC; power it off yourself, and give --assume-off", old.Title())
	case old.PowerRefusal("off") != nil:
		return nil, nil, fmt.Errorf("cannot power off %s: %w, or power it off yourself and give --assume-off", old.Title(), old.PowerRefusal("off"))
	case !old.UnderMetal3():
		if notice := r.pauseNotice(ctx); notice != "" {
			return nil, nil, fmt.Errorf("cannot power off %s. %s", old.Title(), strings.TrimSuffix(notice, "."))
		}
	}
	r.change = fleet.Change{Approve: true, Cluster: old.Record.Binding.Cluster, Profile: old.Agent.Annotations[v1alpha1.InstallProfileAnnotation], Hostname: old.Name()}
	// The role that it takes over decides how large a disk it needs.
	equipped := *spare
	equipped.Agent = r.equipped()
	if plan, err = equipped.Plan(ctx, r.api, r.change); err != nil {
		return nil, nil, err
	}
	r.disk = plan.Erases
	lines = []string{"Power " + old.Title() + " off, delete its Agent, and remove its Node. Its disks stay as they are."}
	network := "Its OpenStackBaremetalSet gives the spare its addresses."
	if old.Agent.Labels[ospv1.HostnameLabel] == "" {
		if network, err = r.network.plan(ctx, r.api, old, spare); err != nil {
			return nil, nil, err
		}
	}
	lines = append(lines, network, "Copy its role, its Node's labels and its own labels.")
	if kept := r.sparesOwnSettings(); len(kept) > 0 {
		lines = append(lines, "These annotations of the spare's BareMetalHost win over what is copied: "+strings.Join(kept, ", ")+".")
	}
	return lines, plan, nil
}

func (r *replacement) sparesOwnSettings() (names []string) {
	if r.spare.Machine == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(r.spare.Machine.Annotations)) {
		if strings.HasPrefix(name, metal3.NodeLabelAnnotationPrefix) || strings.HasPrefix(name, metal3.AgentLabelAnnotationPrefix) ||
			name == metal3.PoolAnnotation || name == metal3.InstallerArgsAnnotation || name == metal3.IgnitionAnnotation {
			names = append(names, name)
		}
	}
	return names
}

func (r *replacement) powerOff(ctx context.Context) error {
	if !r.old.HasBMC() {
		return nil
	}
	machine := r.old.Machine.DeepCopy()
	if err := setPower(ctx, r.api, machine, "off"); err != nil {
		return err
	}
	if err := annotate(ctx, r.api, machine, map[string]*string{metal3.RebootAnnotation: new(`{"mode":"hard"}`)}); err != nil || r.assumeOff {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, hubPatience)
	defer cancel()
	if _, err := r.awaitHost(ctx, r.old, func(h *fleet.Host) bool {
		return h.Machine != nil && !h.Machine.Status.PoweredOn && h.Machine.Status.OperationalStatus == "OK"
	}); err != nil {
		return fmt.Errorf("the BMC has not confirmed that %s is off, and two machines must not share an address; pull its plug, and give --assume-off. "+
			"The hub goes on trying to cut its power until you run \"rackwake power on %s\"", r.old.Title(), r.old.ID())
	}
	return nil
}

func (r *replacement) removeOld(ctx context.Context) error {
	agent := r.old.Agent.DeepCopy()
	if err := r.api.Delete(ctx, agent); client.IgnoreNotFound(err) != nil {
		return err
	}
	// Should it ever come back, it must not claim its old place.
	if r.old.Machine != nil {
		if err := annotate(ctx, r.api, r.old.Machine.DeepCopy(), map[string]*string{metal3.ClusterAnnotation: new(""), v1alpha1.InstallProfileAnnotation: new("")}); err != nil {
			return err
		}
	}
	err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, hubPatience, true, func(ctx context.Context) (bool, error) {
		return apierrors.IsNotFound(r.api.Get(ctx, client.ObjectKeyFromObject(agent), agent)), nil
	})
	if err != nil {
		return fmt.Errorf("the old Node has not gone; see \"rackwake why %s\", and then finish with %q", r.old.ID(), r.lastStep())
	}
	return nil
}

func (r *replacement) moveNetwork(ctx context.Context) error { return r.network.apply(ctx, r.api) }

// equipped returns the spare's Agent with what it takes over.
func (r *replacement) equipped() *v1beta1.Agent {
	agent, old := r.spare.Agent.DeepCopy(), r.old.Agent
	agent.Spec.Role, agent.Spec.NodeLabels, agent.Spec.MachineConfigPool = old.Spec.Role, old.Spec.NodeLabels, old.Spec.MachineConfigPool
	agent.Spec.InstallerArgs, agent.Spec.IgnitionConfigOverrides = old.Spec.InstallerArgs, old.Spec.IgnitionConfigOverrides
	agent.Spec.IgnitionEndpointTokenReference, agent.Spec.IgnitionEndpointHTTPHeaders = old.Spec.IgnitionEndpointTokenReference, old.Spec.IgnitionEndpointHTTPHeaders
	// A set lets no marked host succeed another, and would take its address away.
	delete(agent.Annotations, ospv1.DeleteHostAnnotation)
	for name, value := range old.Labels {
		if !strings.Contains(name, "agent-install.openshift.io") && !strings.HasPrefix(name, "rackwake.dev/") {
			metav1.SetMetaDataLabel(&agent.ObjectMeta, name, value)
		}
	}
	return agent
}

func (r *replacement) equipSpare(ctx context.Context) error {
	if r.spare.Machine != nil {
		if err := annotate(ctx, r.api, r.spare.Machine.DeepCopy(), map[string]*string{metal3.RoleAnnotation: nil}); err != nil {
			return err
		}
	}
	return r.api.Patch(ctx, r.equipped(), client.MergeFrom(r.spare.Agent))
}

func (r *replacement) lastStep() string {
	return fmt.Sprintf("rackwake install %s -n %s --hostname=%s --cluster=%s --profile=%s", r.spare.ID(), r.spare.Agent.Namespace, r.change.Hostname, r.change.Cluster, r.change.Profile)
}

// bindSpare plans anew for the Agent as it is now, but only for the disk that was shown.
func (r *replacement) bindSpare(ctx context.Context) error {
	fresh, err := fleet.Get(ctx, r.api, client.ObjectKeyFromObject(r.spare.Agent))
	if err != nil {
		return err
	}
	plan, err := fresh.Plan(ctx, r.api, r.change)
	if err != nil {
		return fmt.Errorf("%w; then finish with %q", err, r.lastStep())
	}
	if plan.Erases != r.disk {
		return fmt.Errorf("the disk of %s changed after the plan was shown; finish with %q", r.spare.Title(), r.lastStep())
	}
	return plan.Apply(ctx, r.api)
}

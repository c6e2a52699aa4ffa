package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/brakes"
	"github.com/rackwake/rackwake/internal/fleet"
	"github.com/rackwake/rackwake/internal/wire"
)

type replacement struct {
	scope
	yes        consent
	assumeOff  bool
	old, spare *fleet.Host
	change     fleet.Change
	shown      []string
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
	// They were listed, and every later step gets them, for which a user may have other rights.
	for i, listed := range hosts {
		if listed.Agent == nil {
			continue // The plan refuses it.
		}
		if hosts[i], err = reread(ctx, r.api, listed); err != nil {
			return err
		} else if listed.Machine != nil && hosts[i].Machine == nil {
			return fmt.Errorf("cannot get the BareMetalHost %s: you may only list that kind, or it has just gone", listed.Machine.Name)
		}
	}
	r.old, r.spare = hosts[0], hosts[1]
	if r.shown, err = r.plan(ctx); err != nil {
		return err
	}
	if agreed, err := r.yes.given(command, r.shown, true); !agreed {
		return err
	}
	// All that only the old Agent knows is handed on before that goes, so until then the command can be run again.
	for _, step := range []func(context.Context) error{r.planAgain, r.powerOff, r.equipSpare, r.moveNetwork} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if err = r.removeOld(ctx); err == nil {
		err = r.bindSpare(ctx)
	}
	if err != nil {
		return fmt.Errorf("%w. Once the old Agent has gone, finish with %q", err, r.lastStep())
	}
	say(command, "Done. Follow it with: rackwake wait %s -n %s", r.spare.ID(), r.spare.Agent.Namespace)
	return nil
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
	if err := r.api.Delete(ctx, r.old.Agent.DeepCopy()); client.IgnoreNotFound(err) != nil {
		return err
	}
	// Should it ever come back, it must not claim its old place.
	if r.old.Machine != nil {
		if err := annotate(ctx, r.api, r.old.Machine.DeepCopy(), map[string]*string{metal3.ClusterAnnotation: new(""), v1alpha1.InstallProfileAnnotation: new("")}); err != nil {
			return fmt.Errorf("cannot clear the cluster and profile annotations of the BareMetalHost %s, so clear them yourself: %w", r.old.Machine.Name, err)
		}
	}
	return r.awaitOldGone(ctx)
}

// awaitOldGone does not count the time for which the hub's cap holds the removal.
func (r *replacement) awaitOldGone(ctx context.Context) error {
	for deadline := time.Now().Add(hubPatience); ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		agent := &v1beta1.Agent{}
		try, cancel := context.WithDeadline(ctx, deadline)
		err := r.api.Get(try, client.ObjectKeyFromObject(r.old.Agent), agent)
		if cancel(); apierrors.IsNotFound(err) {
			return nil
		}
		if cleanup := v1beta1.FindCondition(agent.Status.Conditions, v1beta1.ConditionCleanup); cleanup != nil && strings.Contains(cleanup.Message, brakes.RemovalText) {
			deadline = time.Now().Add(hubPatience)
		}
	}
	return fmt.Errorf("the old Node has not gone; see \"rackwake why %s\"", r.old.ID())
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

func (r *replacement) equipSpare(ctx context.Context) (err error) {
	// The wait for the BMC may have been long.
	if r.spare, err = reread(ctx, r.api, r.spare); err != nil {
		return err
	}
	if err := checkSpare(r.spare); err != nil {
		return err
	}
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
	fresh, err := reread(ctx, r.api, r.spare)
	if err != nil {
		return err
	}
	plan, err := fresh.Plan(ctx, r.api, r.change)
	if err != nil {
		return err
	}
	if plan.Erases != r.disk {
		return fmt.Errorf("the disk of %s changed after the plan was shown", r.spare.Title())
	}
	return plan.Apply(ctx, r.api)
}

package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/spoke"
)

// payOwed removes from clusters what the stored record says is left there.
func (c *Controller) payOwed(ctx context.Context, p *pass, h *hoststore.Host, now time.Time) (failure error) {
	for _, owed := range h.Record.Owed {
		if awaited := c.awaitedFor(ctx, h, owed, now); awaited != "" {
			// One notice stands for all.
			failure = cmp.Or(failure, kube.Waiting(restorePoll, "the clean-up %s", waitFor(p, awaited)))
			continue
		}
		cluster, _ := c.Targets.Clusters.Find(kube.ParseKey(owed.Cluster))
		if owed.Node != "" && h.Record.AwaitsDiscovery && !cluster.Leaving() && !skipsCleanup(h.Agent) {
			continue // The node still runs, and would only register again.
		}
		if err := c.pay(ctx, h, owed); err != nil {
			failure = errors.Join(failure, err)
		} else {
			h.Record = h.Record.Paid(owed)
		}
	}
	return failure
}

func (c *Controller) pay(ctx context.Context, h *hoststore.Host, owed host.Cleanup) error {
	if skipsCleanup(h.Agent) && owed.Node != "" {
		return nil
	}
	cluster, _ := c.Targets.Clusters.Find(kube.ParseKey(owed.Cluster))
	// A cluster that is let go keeps its Nodes, and a token there expires by itself.
	if cluster.Leaving() || !c.Targets.Admits(cluster.Deployment, h.Agent.Namespace) {
		return c.callOffReclaim(ctx, h, owed)
	}
	if owed.Node != "" && slices.ContainsFunc(c.rivals(h, owed.Cluster, owed.Node), hoststore.MayBeInstalled) {
		return nil // The Node is another host's by now.
	}
	if owed.Node != "" {
		if err := c.Pause.Forbids(ctx); err != nil {
			return err
		}
	}
	// An unbound host has had its turn among the reclaims.
	if owed.Node != "" && h.Agent.DeletionTimestamp != nil {
		if err := c.Removals.Turn(h.Key(), time.Now()); err != nil {
			return err
		}
	}
	connection, err := c.Targets.Spokes.For(ctx, cluster.Deployment)
	switch {
	// With no kubeconfig an unbound host goes on, as upstream's does. A deleted one would leave its Node for good.
	case apierrors.IsNotFound(err) && (owed.Node == "" || h.Agent.DeletionTimestamp == nil):
		return nil
	case err != nil:
		return err
	case owed.ReclaimOf != "":
		return connection.RemoveReclaimPod(ctx, owed.ReclaimOf)
	case owed.Node != "":
		return connection.RemoveNode(ctx, owed.Node, h.Record.LeftAt(owed), h.Record.Disowns)
	}
	return connection.DeleteToken(ctx, owed.TokenOf)
}

// callOffReclaim keeps a pod from rebooting a node that the hub lets go of. A cluster that fails is not waited for.
func (c *Controller) callOffReclaim(ctx context.Context, h *hoststore.Host, owed host.Cleanup) error {
	deployment := c.Targets.Clusters.Deployments.Get(kube.ParseKey(owed.Cluster))
	if owed.ReclaimOf == "" || deployment == nil || !c.Targets.Admits(deployment, h.Agent.Namespace) {
		return nil
	}
	connection, err := c.Targets.Spokes.For(ctx, deployment)
	if err == nil {
		err = connection.RemoveReclaimPod(ctx, owed.ReclaimOf)
	}
	if errors.Is(err, spoke.ErrBusy) || errors.Is(err, spoke.ErrConnecting) {
		return err
	}
	return nil
}

// machineOf returns the Agent's BareMetalHost, or nil.
func (c *Controller) machineOf(agent *v1beta1.Agent) *metal3.BareMetalHost {
	return c.Machines.Get(client.ObjectKey{Namespace: agent.Namespace, Name: agent.Labels[v1beta1.BareMetalHostLabel]})
}

func (c *Controller) hasBMC(agent *v1beta1.Agent) bool {
	machine := c.machineOf(agent)
	return machine != nil && machine.Spec.BMC.Address != ""
}

func skipsCleanup(agent *v1beta1.Agent) bool {
	_, skip := agent.Annotations[v1beta1.SkipSpokeCleanupAnnotation]
	return skip
}

func (c *Controller) finalize(ctx context.Context, p *pass) error {
	agent := p.Object
	h, err := hoststore.Read(agent)
	c.dropSlots(h.Key())
	if skipsCleanup(agent) || errors.Is(err, hoststore.ErrNoRecord) {
		for _, owed := range h.Record.Farewell() {
			if passing := c.callOffReclaim(ctx, h, owed); passing != nil {
				return passing
			}
		}
		return nil
	}
	// The machine must be off before its Node goes, or its kubelet would bring that back.
	if machine := c.machineOf(agent); machine != nil && machine.DeletionTimestamp != nil {
		return kube.Waiting(time.Second, "the BareMetalHost is being deleted")
	}
	if err == nil {
		env := c.Targets.InfraEnvs.Get(client.ObjectKey{Namespace: agent.Namespace, Name: h.Record.InfraEnv})
		for _, owed := range h.Record.Farewell() {
			// Deleting an InfraEnv must not take a cluster's nodes away.
			if owed.Node == "" || env != nil && env.DeletionTimestamp == nil {
				err = errors.Join(err, c.pay(ctx, h, owed))
			}
		}
	}
	if err == nil {
		return nil
	}
	if cause := worthTelling(p, err); cause != "" {
		v1beta1.SetCondition(&agent.Status.Conditions, v1beta1.Condition{
			Type: v1beta1.ConditionCleanup, Status: metav1.ConditionFalse, Reason: v1beta1.ReasonCleanupFailed,
			Message: fmt.Sprintf("The host cannot be removed from its cluster: %s. To delete the Agent regardless, set its annotation %s to true.", cause, v1beta1.SkipSpokeCleanupAnnotation),
		}, metav1.NewTime(time.Now()))
	}
	return kube.Waiting(0, "%v", err)
}

package agent

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/spoke"
	"github.com/rackwake/rackwake/internal/wire"
)

const reclaimPoll = 2 * time.Second

// reclaims reports whether unbinding the host now would bring it back through
// its cluster. A host with a BMC is rebooted through that, and a cluster that
// is being deleted keeps its nodes.
func (c *Controller) reclaims(h *hoststore.Host) bool {
	if h.Record.Binding.Cluster == "" || c.hasBMC(h.Agent) || skipsCleanup(h.Agent) {
		return false
	}
	cluster, err := c.Targets.Clusters.Find(kube.ParseKey(h.Record.Binding.Cluster))
	return err == nil && !cluster.Leaving()
}

// reclaim takes the next step of a reclaim that is on record.
func (c *Controller) reclaim(ctx context.Context, p *pass, h *hoststore.Host, env *v1beta1.InfraEnv) {
	p.RecheckIn(reclaimPoll)
	err := c.stepReclaim(ctx, h, env)
	switch class, _ := kube.ClassOf(err); {
	case err == nil:
	case class == kube.ClassInvalid || errors.Is(err, spoke.ErrDisowned) || !h.Record.Reclaim.Draining && !h.Record.Reclaim.Launched && class == kube.ClassWaiting && worthTelling(p, err) != "":
		h.Record = h.Record.ReclaimFailed(err.Error())
	case !errors.Is(err, spoke.ErrBusy):
		h.Record = h.Record.Reclaiming(false, err.Error())
	}
}

func (c *Controller) stepReclaim(ctx context.Context, h *hoststore.Host, env *v1beta1.InfraEnv) error {
	reclaim := h.Record.Reclaim
	cluster, _ := c.Targets.Clusters.Find(kube.ParseKey(reclaim.Cluster))
	switch {
	case c.AgentImage == "":
		return kube.Invalid("the hub has no container image for the reclaim pod; give it one with --agent-image")
	case cluster.Leaving() || !c.Targets.Admits(cluster.Deployment, h.Agent.Namespace):
		return kube.Invalid("the cluster %s is gone, or no longer accepts the host", reclaim.Cluster)
	case skipsCleanup(h.Agent):
		return kube.Invalid("the annotation %s leaves the cluster alone", v1beta1.SkipSpokeCleanupAnnotation)
	}
	connection, view, err := c.view(ctx, cluster)
	if err != nil {
		return err
	}
	// A restored record may be older than the Node that has the name now.
	node := view.Node(reclaim.Node)
	if node != nil && connection.JoinedAfter(node, reclaim.Began) {
		return kube.Invalid("the Node %s joined after the host was unbound", reclaim.Node)
	} else if node != nil && h.Record.Disowns(node) {
		return spoke.ErrDisowned
	}
	plan := func() (wire.Reclaim, error) { return c.Images.Reclaim(env, h.Record.Boot.HostImage) }
	if reclaim.Launched {
		pod, err := connection.RunReclaimPod(ctx, reclaim.Node, c.AgentImage, plan)
		if pod.Failure != "" {
			return kube.Invalid("%s; the Node %s stays cordoned", pod.Failure, reclaim.Node)
		}
		h.Record = h.Record.Reclaiming(true, pod.Waiting)
		return err
	}
	// What can be known to fail is found before any workload is disturbed.
	if _, err := plan(); err != nil {
		return kube.Invalid("%w", err)
	}
	if node != nil && !spoke.Ready(node) && reclaim.Draining {
		return kube.Waiting(0, "the Node is not ready")
	} else if node == nil || !spoke.Ready(node) {
		return kube.Invalid("the Node %s is missing or not ready", reclaim.Node)
	}
	if slices.ContainsFunc(c.rivals(h, reclaim.Cluster, reclaim.Node), hoststore.MayBeInstalled) {
		return kube.Invalid("another host has been installed as the Node %s", reclaim.Node)
	}
	remaining, cordoned, err := connection.Drain(ctx, reclaim.Node, h.Record.Disowns)
	if cordoned {
		h.Record = h.Record.Cordoned()
	}
	if err == nil {
		h.Record = h.Record.Drained(remaining)
	}
	return err
}

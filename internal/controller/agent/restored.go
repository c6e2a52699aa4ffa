package agent

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/spoke"
	"github.com/rackwake/rackwake/internal/target"
)

const (
	// restoreWait is how long a restored Agent waits for other objects, which may also be gone for good.
	restoreWait = time.Hour
	restorePoll = 2 * time.Second
)

// justRestored reports whether the Agent is newer than the install in its record, and not old yet.
func justRestored(agent *v1beta1.Agent, record host.Record, now time.Time) bool {
	changed := record.UnboundAt
	if attempt := record.Attempt; attempt != nil && attempt.OfferedAt.After(changed) {
		changed = attempt.OfferedAt
	}
	return restoredSince(agent, changed, now)
}

func restoredSince(agent *v1beta1.Agent, changed, now time.Time) bool {
	made := agent.CreationTimestamp.Time
	return !changed.IsZero() && changed.Before(made) && now.Before(made.Add(restoreWait))
}

// awaited names an object that a restore has yet to bring back, and without
// which an unbind would pass the brakes or a reclaim would fail. It is "" if there is none.
func (c *Controller) awaited(ctx context.Context, h *hoststore.Host, now time.Time) string {
	agent, record := h.Agent, h.Record
	if !justRestored(agent, record, now) {
		return ""
	}
	env := c.Targets.InfraEnvs.Get(client.ObjectKey{Namespace: agent.Namespace, Name: record.InfraEnv})
	bound, byPod := record.Binding.Cluster, record.Phase() == host.PhaseDone && c.reclaims(h)
	if record.Reclaim.Running() {
		bound, byPod = record.Reclaim.Cluster, true
	}
	cluster, _ := c.Targets.Clusters.Find(kube.ParseKey(bound))
	ownImage := c.Images.Owners.HostImages.Get(client.ObjectKey{Namespace: agent.Namespace, Name: record.Boot.HostImage})
	switch {
	case env == nil && record.InfraEnv != "":
		return "the InfraEnv " + record.InfraEnv
	case c.lacksMachine(agent):
		return "the BareMetalHost " + agent.Labels[v1beta1.BareMetalHostLabel]
	case bound != "" && cluster.Install == nil:
		return "the cluster " + bound
	case byPod && env != nil && env.Status.BootArtifacts.Initrd == "":
		return "the image of the InfraEnv " + record.InfraEnv
	case byPod && record.Boot.HostImage != "" && (ownImage == nil || ownImage.Status.ImageURL == ""):
		return "the PreprovisioningImage " + record.Boot.HostImage
	case byPod:
		return c.absentKubeconfig(ctx, cluster)
	}
	return ""
}

// awaitedFor is awaited for a clean-up, which would otherwise be dropped as if its cluster were gone.
// A token needs no wait, since it expires by itself.
func (c *Controller) awaitedFor(ctx context.Context, h *hoststore.Host, owed host.Cleanup, now time.Time) string {
	if owed.TokenOf != "" || skipsCleanup(h.Agent) || !restoredSince(h.Agent, h.Record.LeftAt(owed), now) {
		return ""
	}
	cluster, _ := c.Targets.Clusters.Find(kube.ParseKey(owed.Cluster))
	if cluster.Deployment == nil || cluster.Install == nil && cluster.Deployment.DeletionTimestamp == nil {
		return "the cluster " + owed.Cluster
	}
	return c.absentKubeconfig(ctx, cluster)
}

func (c *Controller) absentKubeconfig(ctx context.Context, cluster target.Cluster) string {
	if cluster.Leaving() {
		return ""
	}
	key := spoke.KubeconfigSecret(cluster.Deployment)
	if _, err := c.Targets.Inputs.Secret(ctx, key); apierrors.IsNotFound(err) {
		return "the Secret " + key.String()
	}
	return ""
}

func (c *Controller) lacksMachine(agent *v1beta1.Agent) bool {
	return agent.Labels[v1beta1.BareMetalHostLabel] != "" && c.machineOf(agent) == nil
}

// mayHaveBMC keeps the slot of a host that is being reset while its BareMetalHost is on its way.
func (c *Controller) mayHaveBMC(agent *v1beta1.Agent, record host.Record, now time.Time) bool {
	return c.hasBMC(agent) || c.lacksMachine(agent) && justRestored(agent, record, now)
}

// waitFor arranges another look, and returns the clause that says what for.
func waitFor(p *pass, awaited string) string {
	p.RecheckIn(restorePoll)
	return fmt.Sprintf("waits for %s to be restored, until %s at the latest", awaited, p.Object.CreationTimestamp.Add(restoreWait).UTC().Format(time.RFC3339))
}

package agent

import (
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/kube"
)

const (
	// restoreWait is how long a restored Agent waits for other objects, which may also be gone for good.
	restoreWait = time.Hour
	restorePoll = 2 * time.Second
)

// justRestored reports whether the Agent is newer than the install in its record, and not old yet.
func justRestored(agent *v1beta1.Agent, record host.Record, now time.Time) bool {
	made, changed := agent.CreationTimestamp.Time, record.UnboundAt
	if attempt := record.Attempt; attempt != nil && attempt.OfferedAt.After(changed) {
		changed = attempt.OfferedAt
	}
	return !changed.IsZero() && changed.Before(made) && now.Before(made.Add(restoreWait))
}

// awaited names an object that a restore has yet to bring back, and without
// which an unbind would pass the brakes or a reclaim would fail. It is "" if there is none.
func (c *Controller) awaited(h *hoststore.Host, now time.Time) string {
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

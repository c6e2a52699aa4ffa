package baremetalhost

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/rack"
)

func (c *Controller) infraEnvOf(m *machine) *v1beta1.InfraEnv {
	return c.Images.Owners.InfraEnvs.Get(client.ObjectKey{Namespace: m.Namespace, Name: m.Labels[v1beta1.InfraEnvLabel]})
}

// steer returns an invalid error for a mistake in the machine's annotations.
func (c *Controller) steer(ctx context.Context, m *machine, h *hoststore.Host) error {
	if err := c.unlinkOthers(ctx, m, h); err != nil {
		return err
	}
	// The hints need the disks' eligibility, which is in status.
	if h == nil || h.Agent.DeletionTimestamp != nil || h.Agent.Status.DebugInfo.State == "" || !h.Record.Committed() && c.isInDoubt(m, h) {
		return nil
	}
	// A cluster that is being deleted takes no host. Those that it has are left to its finalizer, which heeds the pause.
	key := kube.ParseKey(strings.TrimSpace(m.Annotations[metal3.ClusterAnnotation]))
	if cluster, _ := c.Targets.Clusters.Find(key); cluster.Install != nil && cluster.Leaving() && host.WantedCluster(h.Agent) != key.String() {
		m.Annotations[metal3.ClusterAnnotation] = ""
	}
	agent := h.Agent.DeepCopy()
	if err := rack.Steer(m, agent, h.Record, c.infraEnvOf(m)); err != nil {
		return kube.Invalid("%w", err)
	}
	if equality.Semantic.DeepEqual(agent.Spec, h.Agent.Spec) && equality.Semantic.DeepEqual(agent.ObjectMeta, h.Agent.ObjectMeta) {
		return nil
	}
	return c.client.Patch(ctx, agent, kube.LockedPatch(h.Agent))
}

// Unapplied says why an install must wait for the host's BareMetalHost, or "". A host that
// something else approves would otherwise be offered its default disk before the hints arrive.
func (c *Controller) Unapplied(h *hoststore.Host) string {
	for _, m := range c.machinesOf(h) {
		switch own, err := c.agentOf(m); {
		case m.DeletionTimestamp != nil && !controllerutil.ContainsFinalizer(m, metal3.HostFinalizer):
		case err != nil && (m.Spec.BootMACAddress != "" || slices.Contains(namedMachines(h), m.Name)):
			return fmt.Sprintf("The host waits for the BareMetalHost %s, which matches another Agent that cannot be read; delete that one.", m.Name)
		case err == nil && own != nil && own.Key() == h.Key():
			return c.unappliedOf(m, h)
		}
	}
	return ""
}

func (c *Controller) unappliedOf(m *machine, h *hoststore.Host) string {
	agent := h.Agent.DeepCopy()
	if err := rack.Steer(m, agent, h.Record, c.infraEnvOf(m)); err != nil {
		return fmt.Sprintf("The host waits for a mistake in the BareMetalHost %s to be put right: %v.", m.Name, err)
	}
	const profile = v1alpha1.InstallProfileAnnotation
	if !equality.Semantic.DeepEqual(agent.Spec, h.Agent.Spec) || agent.Annotations[profile] != h.Agent.Annotations[profile] {
		return fmt.Sprintf("The host waits for the settings of the BareMetalHost %s.", m.Name)
	}
	return ""
}

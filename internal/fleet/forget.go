package fleet

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
)

// Forgetting says what follows from deleting a host's Agent and BareMetalHost.
func (h *Host) Forgetting(ctx context.Context, c client.Reader, keepNode bool) []string {
	next := "Its disks stay as they are; if it runs discovery, it registers again."
	if binder := h.nextBinder(ctx, c); binder != "" {
		next = "If it runs discovery, it registers again. Its InfraEnv then approves it and " + binder + " it, which ERASES a disk of the hub's choice."
	} else if h.Record.Busy() {
		next = "If it runs discovery, it registers again."
	}
	lines := []string{"Forget " + h.Title() + ". " + next}
	if h.Record.Busy() {
		lines = append(lines, "  It may be WRITING or ERASING a disk now, and that is not stopped.")
	}
	if h.Machine != nil {
		lines = append(lines, "  Its BareMetalHost is deleted, so the hub no longer manages its power.")
	}
	skips := h.Agent != nil && metav1.HasAnnotation(h.Agent.ObjectMeta, v1beta1.SkipSpokeCleanupAnnotation)
	switch {
	case keepNode || h.Machine == nil || !metav1.HasAnnotation(h.Machine.ObjectMeta, metal3.RemoveOnDeleteAnnotation):
	case skips:
		lines = append(lines, "  Its BareMetalHost may have it POWERED OFF first, with no drain.")
	default:
		lines = append(lines, "  Its BareMetalHost has it drained and POWERED OFF first.")
	}
	if h.Record.Committed() && h.Record.Binding.Cluster != "" && !keepNode && !skips {
		lines = append(lines, "  Its Node is REMOVED from "+h.Record.Binding.Cluster+".")
	}
	return lines
}

// nextBinder says what binds a host that registers anew and is approved by itself, or "". An installed host's receipt holds it.
func (h *Host) nextBinder(ctx context.Context, c client.Reader) string {
	env := &v1beta1.InfraEnv{}
	if h.Agent == nil || h.Record.LeftReceipt() || c.Get(ctx, client.ObjectKey{Namespace: h.Agent.Namespace, Name: h.Record.InfraEnv}, env) != nil ||
		env.Spec.AgentApproval == nil || !env.Spec.AgentApproval.AutoApprove {
		return ""
	}
	if env.Spec.ClusterRef != nil {
		return "binds"
	}
	if set := shortSet(ctx, c, h.Agent); set != "" {
		return "the OpenStackBaremetalSet " + set + " may take"
	}
	return ""
}

package baremetalhost

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/bmc"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/rack"
	"github.com/rackwake/rackwake/internal/spoke"
	"github.com/rackwake/rackwake/internal/usertext"
)

const (
	drainPoll = 2 * time.Second
	// farewellTimeout bounds the one try at a BMC, which may be dead, before its host goes.
	farewellTimeout = 15 * time.Second

	draining, drained, drainTimedOut = "draining in progress", "drain succeeded", "drain timed out"
)

func (c *Controller) finalize(ctx context.Context, p *pass) error {
	m := p.Object
	h, unreadable := c.agentOf(m)
	remove := has(m, metal3.RemoveOnDeleteAnnotation) && h != nil && unreadable == nil
	if remove {
		err := c.mayRemove(ctx, m, h)
		if class, _ := kube.ClassOf(err); !c.metal3Owns(m) && (err == nil || class == kube.ClassWaiting) {
			setError(m, "provisioning error", err)
		}
		if err != nil {
			return err
		}
		if err := c.drain(ctx, m, h); err != nil {
			return err
		}
		// Metal3 deprovisions only an attached host, and has finished when its own finalizer goes.
		if delete(m.Annotations, metal3.DetachedAnnotation); controllerutil.ContainsFinalizer(m, metal3.OperatorFinalizer) {
			return kube.Waiting(0, "Metal3 is deprovisioning the host")
		}
	}
	if !c.metal3Owns(m) {
		record, _ := rack.RecordOf(m) // With an unreadable one there is no farewell.
		if err := c.farewell(ctx, m, remove && c.heldByAnother(m, record, h) == nil); err != nil {
			return err
		}
	}
	if image := c.Images.Owners.HostImages.Get(client.ObjectKeyFromObject(m)); image != nil && image.Annotations[v1alpha1.MachineAnnotation] == m.Name {
		if err := c.client.Delete(ctx, image.DeepCopy()); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	if h == nil {
		return nil
	}
	agent := h.Agent.DeepCopy()
	if remove {
		return client.IgnoreNotFound(c.client.Delete(ctx, agent))
	}
	delete(agent.Labels, v1beta1.BareMetalHostLabel)
	// An install that waited for the hints must not now go to another disk.
	if spec := &agent.Spec; unreadable == nil && spec.Approved && rack.HasHints(m) && !h.Record.Committed() && c.unappliedOf(m, h) != "" &&
		spec.InstallationDiskID != rack.DiskByHints(m.Spec.RootDeviceHints, agent.Status.Inventory.Disks) {
		spec.InstallationDiskID, spec.InstallationDiskPath = rack.NoDiskMatches, ""
	}
	return client.IgnoreNotFound(c.client.Patch(ctx, agent, client.MergeFrom(h.Agent)))
}

// mayRemove applies the brakes. A host with no system to lose takes no turn.
func (c *Controller) mayRemove(ctx context.Context, m *machine, h *hoststore.Host) error {
	err := c.Pause.Forbids(ctx)
	if err != nil || !h.Record.Committed() && !h.Record.AwaitsDiscovery {
		return err
	}
	return c.Removals.Turn(h.Key(), time.Now())
}

// farewell takes our image out, and turns off a machine whose Node is to go, or that would register again.
// Only a pause is an error, since a dead BMC must not keep its host.
func (c *Controller) farewell(ctx context.Context, m *machine, powerOff bool) error {
	record, unreadable := rack.RecordOf(m)
	access, err := c.accessOf(ctx, m)
	if err != nil || unreadable != nil || c.wasRefused(record, access) || record.IdentityOf != m.Spec.BMC.Address || rack.LeftAlone(m) {
		return nil //nolint:nilerr // There is no BMC to tell.
	}
	visit, cancel := context.WithTimeout(ctx, farewellTimeout)
	defer cancel()
	connection, err := bmc.Open(visit, access)
	if err == nil {
		defer connection.Close()
		err = confirmSerial(connection, m)
	}
	if err == nil {
		var state bmc.State
		// The power comes first, since time may run out.
		if state, err = connection.State(); state.On && powerOff && !m.Spec.DisablePowerOff {
			if paused := c.Pause.Forbids(ctx); paused != nil {
				return paused
			}
			err = errors.Join(err, connection.Set(bmc.Off))
		}
		if err = errors.Join(err, state.DriveFailure); record.Mounted(state) || c.ownsMedia(m, state) {
			err = errors.Join(err, connection.Eject())
		}
	}
	if err != nil {
		c.events.Eventf(m, nil, corev1.EventTypeWarning, "BMCNotReached", "Delete", "The host is deleted as it is, since %v", err)
	}
	return nil
}

// drain returns nil once the host's Node is empty, or its time is up.
func (c *Controller) drain(ctx context.Context, m *machine, h *hoststore.Host) error {
	state := m.Annotations[metal3.DrainStatusAnnotation]
	cluster, _ := c.Targets.Clusters.Find(kube.ParseKey(h.Record.Binding.Cluster))
	_, skip := h.Agent.Annotations[v1beta1.SkipSpokeCleanupAnnotation]
	if state == drained || state == drainTimedOut || skip || h.Record.Phase() != host.PhaseDone || cluster.Leaving() || !c.Targets.Admits(cluster.Deployment, m.Namespace) {
		return nil
	}
	began, notBegun := time.Parse(time.RFC3339, m.Annotations[metal3.DrainStartedAnnotation])
	if notBegun != nil {
		began = time.Now()
		metav1.SetMetaDataAnnotation(&m.ObjectMeta, metal3.DrainStartedAnnotation, began.UTC().Format(time.RFC3339))
	}
	var remaining []string
	connection, err := c.Targets.Spokes.For(ctx, cluster.Deployment)
	if err == nil {
		remaining, _, err = connection.Drain(ctx, h.Record.Attempt.Plan.NodeName, h.Record.Disowns)
		if err = client.IgnoreNotFound(err); errors.Is(err, spoke.ErrDisowned) {
			err = nil
		}
	}
	limit, noLimit := time.ParseDuration(m.Annotations[metal3.DrainTimeoutAnnotation])
	switch state = draining; {
	case err == nil && len(remaining) == 0:
		state = drained
	case noLimit == nil && time.Since(began) >= limit:
		state = drainTimedOut
	case err == nil:
		err = fmt.Errorf("%s left, such as %s", usertext.Count(len(remaining), "pod"), remaining[0])
	}
	if text := m.Annotations[metal3.DrainTimeoutAnnotation]; text != "" && noLimit != nil && state == draining {
		err = fmt.Errorf("%w. The time limit %.40q is not a duration, and has no effect", err, text)
	}
	// Waiting even at the end puts the outcome on record before anything else is done.
	if m.Annotations[metal3.DrainStatusAnnotation] = state; state == draining && !c.metal3Owns(m) {
		setError(m, "provisioning error", fmt.Errorf("the Node is not drained: %w. To go on regardless, set the annotation %s to a duration such as 1s", err, metal3.DrainTimeoutAnnotation))
	}
	return kube.Waiting(drainPoll, "%s", state)
}

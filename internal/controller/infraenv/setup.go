// Package infraenv is the controller of InfraEnvs.
package infraenv

import (
	"cmp"
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/brakes"
	"github.com/rackwake/rackwake/internal/envimage"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/timeline"
)

// Controller holds what a pass uses.
type Controller struct {
	Images *envimage.Composer
	Hosts  *hoststore.Store
	Links  *timeline.Links
	Pause  *brakes.Pause

	client client.Client
	events events.EventRecorder
	waker  kube.Waker
	bursts bursts
}

// Setup adds the controller to a manager.
func (c *Controller) Setup(ctx context.Context, mgr manager.Manager) error {
	c.client, c.events = mgr.GetClient(), mgr.GetEventRecorder("rackwake")
	frame := &kube.Frame[*v1beta1.InfraEnv]{Client: c.client, Finalizer: v1beta1.InfraEnvFinalizer, Sync: c.sync, Finalize: c.finalize, Gone: c.bursts.forget}
	return errors.Join(
		c.Images.OnInputChange(ctx, mgr.GetCache(), "infraenv", func(key client.ObjectKey) {
			c.bursts.note(key)
			c.waker.Wake(reconcile.Request{NamespacedName: key})
		}),
		// An image that is deleted by hand comes back.
		c.Images.Overlays.Secrets.OnChange(func(before, after *corev1.Secret) {
			if secret := cmp.Or(after, before); after == nil {
				c.waker.Wake(kube.Requests(c.Images.Owners.InfraEnvsOf(secret))...)
			}
		}),
		builder.ControllerManagedBy(mgr).For(&v1beta1.InfraEnv{}).WatchesRawSource(&c.waker).
			WithOptions(controller.Options{MaxConcurrentReconciles: 4}).Complete(frame),
	)
}

// Package baremetalset is the controller of OpenStackBaremetalSets. It binds Agents
// to a profile of the set's, and the Agents' own controller installs them.
package baremetalset

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/brakes"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/kube"
)

// Name is the controller's, as in --controllers.
const Name = "baremetalset"

// Controller holds what a pass uses.
type Controller struct {
	Inputs   *kube.Inputs
	Machines *kube.Index[*metal3.BareMetalHost]
	Pause    *brakes.Pause
	// Unapplied says why a host must wait for its BareMetalHost, which may have other plans for it, or "".
	Unapplied func(*hoststore.Host) string

	client client.Client
	live   client.Reader
	agents *kube.Index[*v1beta1.Agent]
}

// Setup adds the controller to a manager.
func (c *Controller) Setup(ctx context.Context, mgr manager.Manager) error {
	c.client, c.live = mgr.GetClient(), mgr.GetAPIReader()
	sets, err := kube.NewIndex(ctx, mgr.GetCache(), &ospv1.OpenStackBaremetalSet{}, Name, namespaceOf)
	var agentsErr error
	if c.agents, agentsErr = kube.NewIndex(ctx, mgr.GetCache(), &v1beta1.Agent{}, Name, namespaceOf); err != nil || agentsErr != nil {
		return errors.Join(err, agentsErr)
	}
	neighbours := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
		return kube.Requests(sets.Find(object.GetNamespace()))
	})
	b := builder.ControllerManagedBy(mgr).Named(Name).For(&ospv1.OpenStackBaremetalSet{})
	for _, kind := range append(kube.OvercloudKinds(), &v1beta1.Agent{}, &metal3.BareMetalHost{}, &v1alpha1.InstallProfile{}, &corev1.Secret{}) {
		b = b.Watches(kind, neighbours)
	}
	// There is one worker, so that sets do not race for hosts.
	return b.WithOptions(controller.Options{
		RateLimiter: kube.PromptRetries(),
	}).Complete(&kube.Frame[*ospv1.OpenStackBaremetalSet]{Client: c.client, Finalizer: ospv1.BaremetalSetFinalizer, Sync: c.sync, Finalize: c.finalize})
}

func namespaceOf[T client.Object](object T) []string { return []string{object.GetNamespace()} }

// Package baremetalhost is the controller of BareMetalHosts.
package baremetalhost

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/brakes"
	"github.com/rackwake/rackwake/internal/envimage"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/rack"
	"github.com/rackwake/rackwake/internal/target"
)

// workers is large because each may wait on a BMC. One that fails is left alone for ever longer.
const workers = 256

type (
	machine = metal3.BareMetalHost
	pass    = kube.Pass[*machine]
)

// Controller holds what a pass uses.
type Controller struct {
	Hosts   *hoststore.Store
	Images  *envimage.Composer
	Targets *target.Resolver
	Pause   *brakes.Pause
	// Removals is shared with the controller of Agents, which takes the last step of each.
	Removals *brakes.Removals
	// Metal3 is set where Metal3's operator runs, and owns every BMC.
	Metal3 bool
	// PowerOnInterval is the least time between two starts.
	PowerOnInterval time.Duration
	// Failures counts the visits to BMCs that failed.
	Failures prometheus.Counter

	client   client.Client
	events   events.EventRecorder
	machines *kube.Index[*machine]
	waker    kube.Waker
	pace     *rate.Limiter
	// contacts maps a host's key to its *contact.
	contacts sync.Map
}

func termsOf(m *machine) []string {
	terms := []string{"Secret " + m.Namespace + "/" + m.Spec.BMC.CredentialsName, "InfraEnv " + m.Namespace + "/" + m.Labels[v1beta1.InfraEnvLabel]}
	for _, mark := range rack.MarksOf(m) {
		terms = append(terms, m.Namespace+"/"+mark)
	}
	record, _ := rack.RecordOf(m) // An unreadable one has no identity.
	return append(terms, twinTerms(m, record)...)
}

// Setup adds the controller to a manager.
func (c *Controller) Setup(ctx context.Context, mgr manager.Manager) (err error) {
	c.client, c.events, c.pace = mgr.GetClient(), mgr.GetEventRecorder("rackwake"), rate.NewLimiter(rate.Every(c.PowerOnInterval), 1)
	if c.machines, err = kube.NewIndex(ctx, mgr.GetCache(), &machine{}, "baremetalhost", termsOf); err != nil {
		return err
	}
	wake := func(term string) { c.waker.Wake(kube.Requests(c.machines.Find(term))...) }
	wakeNamed := func(namespace, name string) {
		if key := (client.ObjectKey{Namespace: namespace, Name: name}); c.machines.Get(key) != nil {
			c.waker.Wake(reconcile.Request{NamespacedName: key})
		}
	}
	wakeFor := func(agent *v1beta1.Agent) {
		h, _ := hoststore.Read(agent)
		for _, name := range namedMachines(h) {
			wakeNamed(agent.Namespace, name)
		}
		for _, mark := range host.Marks(&h.Inventory) {
			wake(agent.Namespace + "/" + mark)
		}
	}
	wakeAll := func() { c.waker.Wake(kube.Requests(c.machines.All())...) }
	c.Pause.OnChange(wakeAll)
	c.Images.Keys.OnChange(wakeAll) // A refused password is noted under the new key before the old is retired.
	frame := &kube.Frame[*machine]{Client: c.client, Finalizer: metal3.HostFinalizer, Sync: c.sync, Finalize: c.finalize, Gone: func(key client.ObjectKey) { c.contacts.Delete(key) }}
	return errors.Join(
		c.Hosts.Agents.OnChange(func(before, after *v1beta1.Agent) { wakeFor(cmp.Or(after, before)) }),
		c.Images.Owners.HostImages.OnChange(func(before, after *metal3.PreprovisioningImage) {
			image := cmp.Or(after, before)
			wakeNamed(image.Namespace, image.Name)
		}),
		c.Images.Owners.InfraEnvs.OnChange(func(before, after *v1beta1.InfraEnv) {
			wake("InfraEnv " + client.ObjectKeyFromObject(cmp.Or(after, before)).String())
		}),
		c.Images.Overlays.Secrets.OnChange(func(before, after *corev1.Secret) {
			wake("Secret " + client.ObjectKeyFromObject(cmp.Or(after, before)).String())
		}),
		builder.ControllerManagedBy(mgr).For(&machine{}).WatchesRawSource(&c.waker).WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
			Complete(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
				// A host that is Metal3's and names no InfraEnv is none of our business.
				if m := c.machines.Get(request.NamespacedName); m != nil && c.metal3Owns(m) && !enrols(m) && !controllerutil.ContainsFinalizer(m, metal3.HostFinalizer) {
					return reconcile.Result{}, nil
				}
				return frame.Reconcile(ctx, request)
			})),
	)
}

func enrols(m *machine) bool { return m.Labels[v1beta1.InfraEnvLabel] != "" }

func (c *Controller) metal3Owns(m *machine) bool {
	return c.Metal3 || controllerutil.ContainsFinalizer(m, metal3.OperatorFinalizer)
}

func has(m *machine, annotation string) bool {
	_, set := m.Annotations[annotation]
	return set
}

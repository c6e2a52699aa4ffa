// Package agent is the controller of Agents. It gathers facts, and package host decides.
package agent

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	hiveext "github.com/rackwake/rackwake/api/hiveextensions/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/brakes"
	"github.com/rackwake/rackwake/internal/envimage"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/keyring"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/rack"
	"github.com/rackwake/rackwake/internal/spoke"
	"github.com/rackwake/rackwake/internal/target"
	"github.com/rackwake/rackwake/internal/timeline"
)

// Three for each worker that registers hosts: a status write takes longer, and must not fall behind.
const workers = 48

// Controller holds what a pass uses.
type Controller struct {
	Hosts    *hoststore.Store
	Targets  *target.Resolver
	Secrets  *kube.Index[*corev1.Secret]
	Images   *envimage.Composer
	Links    *timeline.Links
	Machines *kube.Index[*metal3.BareMetalHost]
	// Unapplied says why an install must wait for the host's BareMetalHost, or "".
	Unapplied func(*hoststore.Host) string
	// AgentImage runs the reclaim pod.
	AgentImage string
	Keys       *keyring.Ring
	// DisabledChecks lists the ids of checks that count as passing.
	DisabledChecks     []string
	Pause              *brakes.Pause
	Installs, Reclaims brakes.Slots
	Removals           *brakes.Removals

	counted sync.Once
	waker   kube.Waker
	// extended maps an Agent's key to when its join token was last extended.
	extended sync.Map
}

// Setup adds the controller to a manager.
func (c *Controller) Setup(mgr manager.Manager) error {
	frame := &kube.Frame[*v1beta1.Agent]{
		Client: mgr.GetClient(), Finalizer: v1beta1.AgentFinalizer, Sync: c.sync, Finalize: c.finalize,
		Gone: func(key client.ObjectKey) { c.extended.Delete(key); c.dropSlots(key) },
	}
	wakeOne := func(key client.ObjectKey) { c.waker.Wake(reconcile.Request{NamespacedName: key}) }
	c.Installs.Wake, c.Reclaims.Wake = wakeOne, wakeOne
	c.Hosts.Presence.OnChange(wakeOne)
	c.Pause.OnChange(func() { c.wake(c.Hosts.Agents.All()) })
	c.Targets.Spokes.OnChange(func(change spoke.Change) {
		if change.Node == "" {
			c.wake(c.Hosts.OfCluster(change.Cluster))
		} else {
			c.wake(c.Hosts.OfNode(change.Cluster, change.Node))
		}
	})
	c.Keys.OnChange(func() { c.wake(c.Hosts.Agents.All()) })
	return errors.Join(
		c.watchInputs(),
		mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
			c.Hosts.Presence.Distrust(time.Now())
			return c.Hosts.Presence.Run(ctx)
		})),
		builder.ControllerManagedBy(mgr).For(&v1beta1.Agent{}).WatchesRawSource(&c.waker).
			WithOptions(controller.Options{MaxConcurrentReconciles: workers}).Complete(frame),
	)
}

func (c *Controller) wake(agents []*v1beta1.Agent) { c.waker.Wake(kube.Requests(agents)...) }

func (c *Controller) wakeClusters(deployments ...*hivev1.ClusterDeployment) {
	for _, deployment := range deployments {
		c.wake(c.Hosts.OfCluster(client.ObjectKeyFromObject(deployment)))
	}
}

func (c *Controller) wakeProfile(profile *v1alpha1.InstallProfile) {
	key := client.ObjectKeyFromObject(profile)
	c.wake(c.Hosts.OfProfile(key))
	c.wakeClusters(c.Targets.ClustersOfProfile(key)...)
}

// wakeMachine begins or ends the wait for a BareMetalHost whose edit leaves its Agent unchanged.
func (c *Controller) wakeMachine(before, after *metal3.BareMetalHost) {
	if before != nil && after != nil && before.Generation == after.Generation && slices.Equal(before.Finalizers, after.Finalizers) &&
		maps.Equal(before.Labels, after.Labels) && maps.Equal(before.Annotations, after.Annotations) {
		return
	}
	for _, machine := range []*metal3.BareMetalHost{before, after} {
		if machine == nil {
			continue
		}
		c.wake(c.Hosts.OfHostImage(client.ObjectKeyFromObject(machine)))
		for _, mark := range rack.MarksOf(machine) {
			agents := slices.DeleteFunc(c.Hosts.WithMark(mark), func(a *v1beta1.Agent) bool { return a.Namespace != machine.Namespace })
			// Any other mark that several Agents have links none of them.
			if len(agents) == 1 || machine.Spec.BootMACAddress != "" {
				c.wake(agents)
			}
		}
	}
}

func (c *Controller) watchInputs() error {
	clusters := c.Targets.Clusters
	return errors.Join(
		c.Hosts.Agents.OnChange(func(before, after *v1beta1.Agent) { c.wake(c.Hosts.RivalsAffected(before, after)) }),
		c.Hosts.Agents.OnChange(c.countRestored),
		c.Machines.OnChange(c.wakeMachine),
		c.Targets.InfraEnvs.OnChange(func(before, after *v1beta1.InfraEnv) {
			if before == nil || after == nil || !equality.Semantic.DeepEqual(before.Spec, after.Spec) {
				c.wake(c.Hosts.OfInfraEnv(client.ObjectKeyFromObject(cmp.Or(after, before))))
			}
		}),
		c.Images.Networks.Configs.OnChange(func(before, after *v1beta1.NMStateConfig) {
			for _, mac := range append(envimage.MACsOf(before), envimage.MACsOf(after)...) {
				c.wake(c.Hosts.WithMAC(mac))
			}
		}),
		c.Targets.Profiles.OnChange(func(before, after *v1alpha1.InstallProfile) { c.wakeProfile(cmp.Or(after, before)) }),
		clusters.Deployments.OnChange(func(before, after *hivev1.ClusterDeployment) { c.wakeClusters(cmp.Or(after, before)) }),
		clusters.Installs.OnChange(func(before, after *hiveext.AgentClusterInstall) {
			c.wakeClusters(clusters.OfInstall(cmp.Or(after, before))...)
		}),
		c.Secrets.OnChange(func(before, after *corev1.Secret) {
			key := client.ObjectKeyFromObject(cmp.Or(after, before))
			c.wake(c.Hosts.OfSecret(key))
			c.wakeClusters(clusters.OfSecret(key)...)
			for _, profile := range c.Targets.ProfilesOfSecret(key) {
				c.wakeProfile(profile)
			}
		}),
	)
}

// Package cluster is the controller of ClusterDeployments and AgentClusterInstalls.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	hiveext "github.com/rackwake/rackwake/api/hiveextensions/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/brakes"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/spoke"
	"github.com/rackwake/rackwake/internal/target"
	"github.com/rackwake/rackwake/internal/usertext"
)

const (
	deploymentFinalizer = "clusterdeployments.agent-install.openshift.io/ai-deprovision"
	installFinalizer    = "agentclusterinstall.agent-install.openshift.io/ai-deprovision"
)

// Controller holds what a pass uses.
type Controller struct {
	Hosts   *hoststore.Store
	Targets *target.Resolver
	Secrets *kube.Index[*corev1.Secret]
	Pause   *brakes.Pause

	client                client.Client
	deployments, installs kube.Waker
}

// Setup adds the controllers of both kinds to a manager.
func (c *Controller) Setup(mgr manager.Manager) error {
	c.client = mgr.GetClient()
	clusters := c.Targets.Clusters
	deployments := &kube.Frame[*hivev1.ClusterDeployment]{
		Client: c.client, Finalizer: deploymentFinalizer, Sync: c.syncDeployment, Finalize: c.finalizeDeployment, Gone: c.Targets.Spokes.Drop,
	}
	installs := &kube.Frame[*hiveext.AgentClusterInstall]{Client: c.client, Finalizer: installFinalizer, Sync: c.syncInstall, Finalize: c.finalizeInstall}
	c.Targets.Spokes.OnChange(func(change spoke.Change) {
		if change.Node == "" {
			c.wake(change.Cluster)
		}
	})
	return errors.Join(
		clusters.Deployments.OnChange(func(before, after *hivev1.ClusterDeployment) {
			c.wake(client.ObjectKeyFromObject(cmp.Or(after, before)))
		}),
		clusters.Installs.OnChange(func(before, after *hiveext.AgentClusterInstall) {
			c.deployments.Wake(kube.Requests(clusters.OfInstall(cmp.Or(after, before)))...)
		}),
		c.Secrets.OnChange(func(before, after *corev1.Secret) {
			for _, deployment := range clusters.OfSecret(client.ObjectKeyFromObject(cmp.Or(after, before))) {
				c.wake(client.ObjectKeyFromObject(deployment))
			}
		}),
		builder.ControllerManagedBy(mgr).For(&hivev1.ClusterDeployment{}).WatchesRawSource(&c.deployments).Complete(
			reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
				// Hive installs other kinds of cluster, which are not ours to touch.
				if d := clusters.Deployments.Get(request.NamespacedName); d != nil && d.AgentClusterInstallName() == "" && !controllerutil.ContainsFinalizer(d, deploymentFinalizer) {
					return reconcile.Result{}, nil
				}
				return deployments.Reconcile(ctx, request)
			})),
		builder.ControllerManagedBy(mgr).For(&hiveext.AgentClusterInstall{}).WatchesRawSource(&c.installs).Complete(installs),
	)
}

func (c *Controller) wake(deployment client.ObjectKey) {
	c.deployments.Wake(reconcile.Request{NamespacedName: deployment})
	c.installs.Wake(kube.Requests(c.Targets.Clusters.InstallsOf(deployment))...)
}

func (c *Controller) finalizeDeployment(ctx context.Context, p *kube.Pass[*hivev1.ClusterDeployment]) error {
	cluster, _ := c.Targets.Clusters.Find(client.ObjectKeyFromObject(p.Object))
	if cluster.Install == nil || cluster.Install.Spec.ClusterDeploymentRef.Name != p.Object.Name {
		return nil
	}
	if cluster.Install.DeletionTimestamp == nil {
		if err := c.client.Delete(ctx, cluster.Install.DeepCopy()); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return kube.Waiting(0, "the AgentClusterInstall is being deleted")
}

// finalizeInstall lets go of the cluster's hosts. It waits for each, so that
// they see a cluster that is leaving and keep away from its Nodes.
func (c *Controller) finalizeInstall(ctx context.Context, p *kube.Pass[*hiveext.AgentClusterInstall]) error {
	key := client.ObjectKey{Namespace: p.Object.Namespace, Name: p.Object.Spec.ClusterDeploymentRef.Name}
	deployment := c.Targets.Clusters.Deployments.Get(key)
	if deployment == nil || deployment.AgentClusterInstallName() != p.Object.Name {
		return nil
	}
	agents := c.Hosts.OfCluster(key)
	staying := slices.DeleteFunc(slices.Clone(agents), func(agent *v1beta1.Agent) bool {
		return host.WantedCluster(agent) != key.String() || agent.DeletionTimestamp != nil
	})
	if len(staying) > 0 {
		if err := c.Pause.Forbids(ctx); err != nil {
			p.Object.Status.DebugInfo.StateInfo = fmt.Sprintf("The cluster is being deleted, and its hosts stay for now. %s.", err)
			return err
		}
	}
	var failure error
	for _, agent := range staying {
		failure = errors.Join(failure, client.IgnoreNotFound(c.letGo(ctx, agent, deployment)))
	}
	if failure == nil && len(agents) > 0 {
		first := slices.MinFunc(agents, func(a, b *v1beta1.Agent) int { return cmp.Compare(a.Name, b.Name) })
		p.Object.Status.DebugInfo.StateInfo = fmt.Sprintf("The cluster is being deleted, and waits for %s to leave it. If that lasts, see \"rackwake why %s -n %s\".",
			usertext.Count(len(agents), "host"), first.Name, first.Namespace)
		return kube.Waiting(time.Second, "its hosts are leaving")
	}
	return failure
}

func (c *Controller) letGo(ctx context.Context, agent *v1beta1.Agent, deployment *hivev1.ClusterDeployment) error {
	env := c.Targets.InfraEnvs.Get(client.ObjectKey{Namespace: agent.Namespace, Name: agent.Labels[v1beta1.InfraEnvLabel]})
	changed := agent.DeepCopy()
	// Unbinding would send a preserved node back to discovery. A host that is not installed registers again.
	if record, err := hoststore.RecordOf(agent); !deployment.Spec.PreserveOnDelete || err == nil && !record.Committed() {
		if err := c.unbindMachine(ctx, agent); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	if deployment.Spec.PreserveOnDelete || env != nil && host.ClusterKey(env.Spec.ClusterRef, env.Namespace) == host.WantedCluster(agent) {
		return c.client.Delete(ctx, changed, client.Preconditions{ResourceVersion: &agent.ResourceVersion})
	}
	changed.Spec.ClusterDeploymentName = nil
	return c.client.Patch(ctx, changed, kube.LockedPatch(agent))
}

// unbindMachine keeps the Agent's BareMetalHost from binding it to a later cluster of the same name.
func (c *Controller) unbindMachine(ctx context.Context, agent *v1beta1.Agent) error {
	key, machine := client.ObjectKey{Namespace: agent.Namespace, Name: agent.Labels[v1beta1.BareMetalHostLabel]}, &metal3.BareMetalHost{}
	if key.Name == "" {
		return nil
	}
	if err := c.client.Get(ctx, key, machine); err != nil || strings.TrimSpace(machine.Annotations[metal3.ClusterAnnotation]) != host.WantedCluster(agent) {
		return err
	}
	changed := machine.DeepCopy()
	changed.Annotations[metal3.ClusterAnnotation] = ""
	return c.client.Patch(ctx, changed, kube.LockedPatch(machine))
}

package target

import (
	"context"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	hiveext "github.com/rackwake/rackwake/api/hiveextensions/v1beta1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/kube"
)

// NotInstalled is what people are told of a cluster that does not exist yet.
const NotInstalled = "creating clusters is not supported; to add hosts to a running cluster, set spec.installed to true in the ClusterDeployment, " +
	"and name a Secret with its kubeconfig in spec.clusterMetadata.adminKubeconfigSecretRef"

// Clusters reads the objects that describe clusters from the cache.
type Clusters struct {
	Deployments *kube.Index[*hivev1.ClusterDeployment]
	Installs    *kube.Index[*hiveext.AgentClusterInstall]
	ImageSets   *kube.Index[*hivev1.ClusterImageSet]
}

// Cluster is a ClusterDeployment and its AgentClusterInstall. Both are shared, and must not be changed.
type Cluster struct {
	Deployment *hivev1.ClusterDeployment
	Install    *hiveext.AgentClusterInstall
}

// NewClusters indexes the three kinds.
func NewClusters(ctx context.Context, informers cache.Informers) (*Clusters, error) {
	var c Clusters
	var err error
	c.Deployments, err = kube.NewIndex(ctx, informers, &hivev1.ClusterDeployment{}, "target", func(d *hivev1.ClusterDeployment) []string {
		return []string{
			term("Secret", d.Namespace, d.KubeconfigSecretName()),
			term("Profile", d.Namespace, host.ProfileOf(d)),
			term("Install", d.Namespace, d.AgentClusterInstallName()),
		}
	})
	if err != nil {
		return nil, err
	}
	c.Installs, err = kube.NewIndex(ctx, informers, &hiveext.AgentClusterInstall{}, "target", func(i *hiveext.AgentClusterInstall) []string {
		terms := []string{term("Deployment", i.Namespace, i.Spec.ClusterDeploymentRef.Name)}
		if key, ok := endpointCA(i); ok {
			terms = append(terms, term("Secret", key.Namespace, key.Name))
		}
		return terms
	})
	if err != nil {
		return nil, err
	}
	c.ImageSets, err = kube.NewIndex(ctx, informers, &hivev1.ClusterImageSet{}, "target", nil)
	return &c, err
}

func term(kind, namespace, name string) string { return kind + ":" + namespace + "/" + name }

// Find returns what there is of a cluster, and an invalid error if that is not all.
func (c *Clusters) Find(key client.ObjectKey) (Cluster, error) {
	cluster := Cluster{Deployment: c.Deployments.Get(key)}
	if cluster.Deployment == nil {
		return cluster, kube.Invalid("the ClusterDeployment %s does not exist; create it, or correct the reference", key)
	}
	name := cluster.Deployment.AgentClusterInstallName()
	if name == "" {
		return cluster, kube.Invalid("the ClusterDeployment %s names no AgentClusterInstall; set its spec.clusterInstallRef, with the group extensions.hive.openshift.io", key)
	}
	if cluster.Install = c.Installs.Get(client.ObjectKey{Namespace: key.Namespace, Name: name}); cluster.Install == nil {
		return cluster, kube.Invalid("the AgentClusterInstall %s/%s does not exist; create it", key.Namespace, name)
	}
	return cluster, nil
}

// OfInstall returns the ClusterDeployments that name an AgentClusterInstall.
func (c *Clusters) OfInstall(install client.Object) []*hivev1.ClusterDeployment {
	return c.Deployments.Find(term("Install", install.GetNamespace(), install.GetName()))
}

// InstallsOf returns the AgentClusterInstalls that name a ClusterDeployment.
func (c *Clusters) InstallsOf(key client.ObjectKey) []*hiveext.AgentClusterInstall {
	return c.Installs.Find(term("Deployment", key.Namespace, key.Name))
}

// OfSecret returns the ClusterDeployments whose kubeconfig or Ignition CA a Secret is.
func (c *Clusters) OfSecret(key client.ObjectKey) []*hivev1.ClusterDeployment {
	secret := term("Secret", key.Namespace, key.Name)
	deployments := c.Deployments.Find(secret)
	for _, install := range c.Installs.Find(secret) {
		deployments = append(deployments, c.OfInstall(install)...)
	}
	return deployments
}

// Version returns the tag of the cluster's release image if that is a version, else "".
func (c *Clusters) Version(cluster Cluster) string {
	if ref := cluster.Install.Spec.ImageSetRef; ref != nil {
		if set := c.ImageSets.Get(client.ObjectKey{Name: ref.Name}); set != nil {
			if match := releaseTag.FindStringSubmatch(set.Spec.ReleaseImage); match != nil {
				return match[1]
			}
		}
	}
	return ""
}

var releaseTag = regexp.MustCompile(`:v?(\d+\.\d+(?:\.\d+)?)(?:-[\w.-]+)?(?:@\w+:\w+)?$`)

// Installed reports whether the cluster runs.
func (c Cluster) Installed() bool {
	return c.Deployment.Spec.Installed || c.Install != nil && slices.ContainsFunc(c.Install.Status.Conditions, func(condition hivev1.Condition) bool {
		return condition.Type == "Completed" && condition.Status == metav1.ConditionTrue && condition.Reason == "InstallationCompleted"
	})
}

// Leaving reports whether either object is absent or being deleted.
func (c Cluster) Leaving() bool {
	return c.Deployment == nil || c.Install == nil || c.Deployment.DeletionTimestamp != nil || c.Install.DeletionTimestamp != nil
}

// Package target resolves what an Agent names: its cluster, its profile, and
// the data for its first boot. The controller and the claim share it, so that
// what is granted is what was offered.
package target

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/firstboot"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/spoke"
	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/internal/wire"
)

// Resolver reads from the cache, but for the first use of a Secret.
type Resolver struct {
	Clusters  *Clusters
	Profiles  *kube.Index[*v1alpha1.InstallProfile]
	InfraEnvs *kube.Index[*v1beta1.InfraEnv]
	Inputs    *kube.Inputs
	Spokes    *spoke.Pool
	// Networks returns the files that give an installed host its static network.
	Networks func(context.Context, *v1beta1.InfraEnv, *hoststore.Host, v1alpha1.FirstBoot) ([]wire.File, error)
	// HubURL and HubCA are where an installed system calls home.
	HubURL string
	HubCA  func() string
	// CrossNamespace lets any Agent join any cluster.
	CrossNamespace bool
}

// NewProfiles indexes InstallProfiles for a Resolver.
func NewProfiles(ctx context.Context, informers cache.Informers) (*kube.Index[*v1alpha1.InstallProfile], error) {
	return kube.NewIndex(ctx, informers, &v1alpha1.InstallProfile{}, "target", func(p *v1alpha1.InstallProfile) []string {
		if p.Spec.UserDataSecretRef == nil {
			return nil
		}
		return []string{term("Secret", p.Namespace, p.Spec.UserDataSecretRef.Name)}
	})
}

// ProfilesOfSecret returns the profiles whose user data a Secret is.
func (r *Resolver) ProfilesOfSecret(key client.ObjectKey) []*v1alpha1.InstallProfile {
	return r.Profiles.Find(term("Secret", key.Namespace, key.Name))
}

// ClustersOfProfile returns the ClusterDeployments that name a profile.
func (r *Resolver) ClustersOfProfile(key client.ObjectKey) []*hivev1.ClusterDeployment {
	return r.Clusters.Deployments.Find(term("Profile", key.Namespace, key.Name))
}

// Resolved is a host.Target with what acting on it needs.
type Resolved struct {
	host.Target
	// InfraEnv is nil if it does not exist.
	InfraEnv *v1beta1.InfraEnv
	Cluster  Cluster
	// FirstBoot is nil unless an install could be offered or granted.
	FirstBoot *firstboot.Input
	// Endpoint is what the host is to try, once it may.
	Endpoint *wire.Endpoint
	// Retry is when to look again at something that no watch reports.
	Retry time.Duration
}

// Resolve returns an error only for trouble with the hub's own API server.
func (r *Resolver) Resolve(ctx context.Context, h *hoststore.Host) (*Resolved, error) {
	agent := h.Agent
	out := &Resolved{InfraEnv: r.InfraEnvs.Get(client.ObjectKey{Namespace: agent.Namespace, Name: h.Record.InfraEnv})}
	wanted := host.WantedCluster(agent)
	if wanted != "" {
		if out.Cluster, out.BindFault = r.admit(kube.ParseKey(wanted), agent.Namespace); out.BindFault != nil {
			return out, nil
		}
		for _, network := range out.Cluster.Install.Spec.Networking.MachineNetwork {
			out.MachineNetworks = append(out.MachineNetworks, usertext.Printable(network.CIDR, 64))
		}
	}
	profileKey, standIn := host.ChooseProfile(agent, out.Cluster.Deployment, h.Record)
	profile := r.Profiles.Get(profileKey)
	switch {
	case standIn != nil:
		profile = standIn
	case profileKey.Name == "":
		out.InstallFault = host.Invalid("nothing says what to install; put the annotation %s on the Agent or on its ClusterDeployment", v1alpha1.InstallProfileAnnotation)
		return out, nil
	case profile == nil:
		out.ProfileFault = host.Unavailable("the InstallProfile %s does not exist; create it, or correct the annotation %s", usertext.Printable(profileKey.String(), 320), v1alpha1.InstallProfileAnnotation)
		return out, nil
	}
	out.Profile = &host.Profile{Name: client.ObjectKeyFromObject(profile).String(), Spec: profile.Spec}
	if h.Record.Committed() && h.Record.Phase() != host.PhaseClaimed || (wanted == "") != (profile.Spec.Join == v1alpha1.JoinNone) {
		return out, nil
	}
	if out.InfraEnv == nil {
		out.Waiting = "The host waits for the InfraEnv " + h.Record.InfraEnv + ", which gives it its keys and network."
		return out, nil
	}
	input, err := r.firstBoot(ctx, h, profile, out)
	if err == nil {
		out.FirstBoot, out.Profile.FirstBootDigest, out.Profile.KeylessDigest = input, input.Digest(), input.KeylessDigest()
		err = r.offerEndpoint(ctx, agent, out)
	}
	return out, out.Note(err)
}

// Note files an error that stands in the way of an install. It returns a transient one.
func (out *Resolved) Note(err error) error {
	class, retry := kube.ClassOf(err)
	switch {
	case err == nil || class == kube.ClassTransient:
		return err
	case errors.Is(err, spoke.ErrConnecting) || errors.Is(err, spoke.ErrBusy):
		out.Waiting = "The hub is connecting to the cluster."
	case class == kube.ClassInvalid:
		out.InstallFault = cmp.Or(out.InstallFault, host.Invalid("%v", err))
	default:
		out.InstallFault = cmp.Or(out.InstallFault, host.Unavailable("%v", err))
	}
	out.Retry = max(out.Retry, retry)
	return nil
}

// admit says why hosts of a namespace cannot be bound to a cluster, if they cannot.
func (r *Resolver) admit(key client.ObjectKey, namespace string) (Cluster, *host.Fault) {
	cluster, err := r.Clusters.Find(key)
	switch {
	case err != nil:
		return cluster, host.Unavailable("%v", err)
	case !r.Admits(cluster.Deployment, namespace):
		return cluster, host.Invalid("the cluster %s does not accept hosts from the namespace %s; add that to the ClusterDeployment's annotation %s", key, namespace, v1alpha1.AgentNamespacesAnnotation)
	case cluster.Leaving():
		return cluster, host.Unavailable("the cluster %s is being deleted; choose another", key)
	case !cluster.Installed():
		return cluster, host.Invalid("the cluster %s is not installed, and %s", key, NotInstalled)
	}
	return cluster, nil
}

// Admits reports whether a cluster hands its join secrets to hosts of a namespace.
func (r *Resolver) Admits(deployment *hivev1.ClusterDeployment, namespace string) bool {
	text, limited := deployment.Annotations[v1alpha1.AgentNamespacesAnnotation]
	allowed := usertext.List(text)
	return namespace == deployment.Namespace || r.CrossNamespace && !limited || slices.Contains(allowed, "*") || slices.Contains(allowed, namespace)
}

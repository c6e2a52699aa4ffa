package target

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/discovery"
	"github.com/rackwake/rackwake/internal/firstboot"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/ignition"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/netconfig"
	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/internal/wire"
)

func (r *Resolver) firstBoot(ctx context.Context, h *hoststore.Host, profile *v1alpha1.InstallProfile, out *Resolved) (*firstboot.Input, error) {
	settings, err := discovery.SettingsOf(&out.InfraEnv.Spec)
	if err != nil {
		return nil, kube.Invalid("the InfraEnv %s, which gives the host its keys: %w", out.InfraEnv.Name, err)
	}
	in := &firstboot.Input{Hostname: host.NodeName(h.Agent, h.Record, &h.Inventory), SSHKeys: settings.SSHKeys, TrustBundle: settings.TrustBundle, Inventory: h.Inventory}
	if in.UserData, err = r.userData(ctx, profile); err != nil {
		return nil, err
	}
	if in.Network, err = r.network(ctx, out.InfraEnv, h, profile.Spec.FirstBoot); err != nil {
		return nil, err
	}
	if profile.Spec.FirstBoot == v1alpha1.FirstBootIgnition {
		in.Override = strings.TrimSpace(h.Agent.Spec.IgnitionConfigOverrides)
	}
	if install := out.Cluster.Install; install != nil {
		keys, err := usertext.SSHKeys(install.Spec.SSHPublicKey)
		if err != nil {
			return nil, kube.Invalid("spec.sshPublicKey of the AgentClusterInstall %s: %w", install.Name, err)
		}
		in.SSHKeys = append(in.SSHKeys, slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(in.SSHKeys, key) })...)
	}
	switch profile.Spec.Join {
	case v1alpha1.JoinNone:
		in.CallHome = &firstboot.CallHome{URL: r.HubURL + wire.HostPath(h.Agent.Namespace, h.Agent.Name, wire.ActionCallHome), CA: r.HubCA(), Proxy: settings.Proxy}
	case v1alpha1.JoinKubeadm:
		in.Kubeadm, err = r.joinPoint(ctx, out.Cluster)
	case v1alpha1.JoinOpenShift:
		in.Pointer, err = r.pointer(ctx, h.Agent, out.Cluster)
	}
	return in, err
}

// network gives a host of an OpenStackBaremetalSet its reserved address, in place of the one it had in discovery.
func (r *Resolver) network(ctx context.Context, env *v1beta1.InfraEnv, h *hoststore.Host, format v1alpha1.FirstBoot) ([]wire.File, error) {
	if h.Agent.Labels[ospv1.HostnameLabel] == "" || format != v1alpha1.FirstBootCloudInit {
		return r.Networks(ctx, env, h, format)
	}
	var reserved netconfig.Host
	if json.Unmarshal([]byte(h.Agent.Annotations[v1alpha1.InstalledNetworkAnnotation]), &reserved) != nil ||
		len(reserved.Interfaces) != 1 || reserved.Interfaces[0].Type != netconfig.Ethernet {
		return nil, kube.Waiting(0, "the host waits for its address from the OpenStackBaremetalSet %.80q; if there is no such set, remove the Agent's label %s",
			h.Agent.Labels[ospv1.OwnerNameLabel], ospv1.HostnameLabel)
	}
	return []wire.File{reserved.CloudInit()}, nil
}

func (r *Resolver) joinPoint(ctx context.Context, cluster Cluster) (*firstboot.Kubeadm, error) {
	connection, err := r.Spokes.For(ctx, cluster.Deployment)
	if err != nil {
		return nil, err
	}
	point, err := connection.JoinPoint()
	return &firstboot.Kubeadm{Endpoint: point.Endpoint, CAHashes: point.CAHashes}, err
}

func (r *Resolver) userData(ctx context.Context, profile *v1alpha1.InstallProfile) ([]byte, error) {
	ref := profile.Spec.UserDataSecretRef
	if ref == nil || ref.Name == "" {
		return nil, nil
	}
	key := client.ObjectKey{Namespace: profile.Namespace, Name: ref.Name}
	secret, err := r.Inputs.Secret(ctx, key)
	if err != nil {
		return nil, fmt.Errorf("the InstallProfile %s has no user data: %w", profile.Name, err)
	}
	data, found := userDataIn(secret.Data)
	switch err = firstboot.CheckUserDataSize(data); {
	case !found:
		return nil, kube.Invalid("the Secret %s has no key named userData; add it", key)
	case err != nil:
	case profile.Spec.FirstBoot == v1alpha1.FirstBootCloudInit:
		data, err = firstboot.CleanUserData(data)
	default:
		// Ignition's own messages may quote the Secret.
		if _, flaw := ignition.Parse(string(data)); flaw != nil {
			err = errors.New("it is not an Ignition config of version 3; check it with ignition-validate")
		}
	}
	if err != nil {
		return nil, kube.Invalid("the user data in the Secret %s cannot be used: %w", key, err)
	}
	return data, nil
}

// userDataIn takes the key that Metal3, cloud-init or Cluster API would, else the only one.
func userDataIn(secret map[string][]byte) ([]byte, bool) {
	for _, name := range []string{"userData", "user-data", "value"} {
		if data, ok := secret[name]; ok {
			return data, true
		}
	}
	for _, data := range secret {
		return data, len(secret) == 1
	}
	return nil, false
}

package kube

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/overcloud"
)

// OvercloudKinds returns one empty object of each kind that ListOvercloud reads, for watches.
func OvercloudKinds() []client.Object {
	return []client.Object{
		&ospv1.OpenStackNetConfig{}, &ospv1.OpenStackNet{}, &ospv1.OpenStackIPSet{}, &ospv1.OpenStackMACAddress{},
		&ospv1.OpenStackControlPlane{}, &ospv1.OpenStackVMSet{}, &ospv1.OpenStackBaremetalSet{},
	}
}

// ListOvercloud returns copies of a namespace's networks and roles, sorted by name.
func ListOvercloud(ctx context.Context, c client.Reader, namespace string) (overcloud.Objects, error) {
	var (
		configs ospv1.OpenStackNetConfigList
		planes  ospv1.OpenStackControlPlaneList
		hosts   ospv1.OpenStackBaremetalSetList
		vms     ospv1.OpenStackVMSetList
		ipSets  ospv1.OpenStackIPSetList
		nets    ospv1.OpenStackNetList
		macs    ospv1.OpenStackMACAddressList
	)
	// A restore writes records before their owners, so reading them last never finds an owner alone.
	for _, list := range []client.ObjectList{&planes, &hosts, &vms, &configs, &ipSets, &macs, &nets} {
		if err := c.List(ctx, list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
			return overcloud.Objects{}, err
		}
	}
	shared := overcloud.Objects{
		NetConfigs: configs.Items, Nets: nets.Items, IPSets: ipSets.Items, MACAddresses: macs.Items,
		ControlPlanes: planes.Items, VMSets: vms.Items, BaremetalSets: hosts.Items,
	}
	return shared.DeepCopy(), nil
}

package overcloud

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/overcloud"
)

var errLossySchema = errors.New(`the namespace has virtual roles, and under the director operator's CRDs a write would strip their disks and placement; ` +
	`run "rackwake crds ` + ospv1.Group + ` | kubectl replace -f -", and restart the hub`)

// hasLossySchema knows the director operator's CRDs, whose v1beta1, which the hub writes, lacks fields that v1beta2 stores.
func hasLossySchema(ctx context.Context, live client.Reader) (bool, error) {
	for _, plural := range []string{"openstackcontrolplanes", "openstackvmsets"} {
		crd, name := &apiextensionsv1.CustomResourceDefinition{}, plural+"."+ospv1.Group
		if err := live.Get(ctx, client.ObjectKey{Name: name}, crd); err != nil {
			return false, fmt.Errorf("cannot read the CRD %s: %w", name, err)
		}
		differs := func(version apiextensionsv1.CustomResourceDefinitionVersion) bool {
			return hasRootDisk(version) != hasRootDisk(crd.Spec.Versions[0])
		}
		if slices.ContainsFunc(crd.Spec.Versions, differs) {
			return true, nil
		}
	}
	return false, nil
}

func hasRootDisk(version apiextensionsv1.CustomResourceDefinitionVersion) bool {
	role := version.Schema.OpenAPIV3Schema.Properties["spec"]
	if each := role.Properties["virtualMachineRoles"].AdditionalProperties; each != nil && each.Schema != nil {
		role = *each.Schema
	}
	_, found := role.Properties["rootDisk"]
	return found
}

func hasVirtualRoles(objects *overcloud.Objects) bool {
	return len(objects.VMSets) > 0 ||
		slices.ContainsFunc(objects.ControlPlanes, func(plane ospv1.OpenStackControlPlane) bool { return len(plane.Spec.VirtualMachineRoles) > 0 })
}

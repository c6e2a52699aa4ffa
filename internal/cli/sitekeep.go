package cli

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
)

// keepStored puts into a site's objects what a second import must not change or drop.
// It returns the hosts that do not get the binding that was asked for.
func keepStored(ctx context.Context, c client.Reader, objects []runtime.Object) (passedOver []string, err error) {
	for _, object := range objects {
		switch wanted := object.(type) {
		case *v1beta1.InfraEnv:
			var stored v1beta1.InfraEnv
			err = c.Get(ctx, client.ObjectKeyFromObject(wanted), &stored)
			wanted.Spec.SSHAuthorizedKey = cmp.Or(wanted.Spec.SSHAuthorizedKey, stored.Spec.SSHAuthorizedKey)
		case *metal3.BareMetalHost:
			var stored metal3.BareMetalHost
			if err = c.Get(ctx, client.ObjectKeyFromObject(wanted), &stored); err == nil && keepMachine(wanted, &stored) {
				passedOver = append(passedOver, wanted.Name)
			}
		}
		if client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("cannot read what an earlier import made: %w", err)
		}
	}
	return passedOver, nil
}

// keepMachine reports whether it held back a binding. An absent annotation stays absent,
// since the Agent then holds the decision, and a new binding would erase a disk.
func keepMachine(wanted, stored *metal3.BareMetalHost) (heldBack bool) {
	for _, name := range []string{metal3.ClusterAnnotation, v1alpha1.InstallProfileAnnotation, metal3.HostnameAnnotation} {
		asked := wanted.Annotations[name]
		value, set := stored.Annotations[name]
		if delete(wanted.Annotations, name); set {
			wanted.Annotations[name] = value
		}
		heldBack = heldBack || name != metal3.HostnameAnnotation && asked != "" && asked != value
	}
	// Another BMC is another machine, with other cards.
	if wanted.Spec.Online = stored.Spec.Online; wanted.Spec.BMC.Address == stored.Spec.BMC.Address {
		wanted.Spec.BootMACAddress = cmp.Or(wanted.Spec.BootMACAddress, stored.Spec.BootMACAddress)
	}
	return heldBack
}

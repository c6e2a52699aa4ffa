// Package hostimage is the controller of PreprovisioningImages.
package hostimage

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/brakes"
	"github.com/rackwake/rackwake/internal/envimage"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/kube"
)

// Controller holds what a pass uses.
type Controller struct {
	Provider Provider
	Images   *envimage.Composer
	Hosts    *hoststore.Store
	Pause    *brakes.Pause

	client client.Client
	live   client.Reader
	waker  kube.Waker
}

// Setup adds the controller to a manager.
func (c *Controller) Setup(ctx context.Context, mgr manager.Manager) error {
	c.client, c.live = mgr.GetClient(), mgr.GetAPIReader()
	images, errImages := kube.NewIndex(ctx, mgr.GetCache(), &metal3.PreprovisioningImage{}, "inputs", func(i *metal3.PreprovisioningImage) []string {
		return []string{"Secret " + i.Namespace + "/" + i.Spec.NetworkDataName, "InfraEnv " + i.Namespace + "/" + i.Labels[v1beta1.InfraEnvLabel]}
	})
	baseImages, errBases := kube.NewIndex(ctx, mgr.GetCache(), &v1alpha1.BaseImage{}, "", nil)
	if err := errors.Join(errImages, errBases); err != nil {
		return err
	}
	wakeAll := func() { c.waker.Wake(kube.Requests(images.All())...) }
	wake := func(kind string, key client.ObjectKey) {
		c.waker.Wake(kube.Requests(images.Find(kind + " " + key.String()))...)
	}
	c.Images.Keys.OnChange(wakeAll)
	c.Images.Bases.OnSettle(wakeAll)
	c.Pause.OnChange(func() {
		c.waker.Wake(kube.Requests(slices.DeleteFunc(images.All(), func(i *image) bool { return !owesReboot(i) }))...)
	})
	frame := &kube.Frame[*metal3.PreprovisioningImage]{Client: c.client, Finalizer: metal3.ImageFinalizer, Foreign: isOpenShifts, Sync: c.sync, Finalize: c.finalize}
	return errors.Join(
		baseImages.OnChange(func(before, after *v1alpha1.BaseImage) {
			if before == nil || after == nil || before.Generation != after.Generation {
				wakeAll()
			}
		}),
		// The InfraEnv's status follows every input of its image.
		c.Images.Owners.InfraEnvs.OnChange(func(before, after *v1beta1.InfraEnv) {
			wake("InfraEnv", client.ObjectKeyFromObject(cmp.Or(after, before)))
		}),
		c.Images.Overlays.Secrets.OnChange(func(before, after *corev1.Secret) {
			if wake("Secret", client.ObjectKeyFromObject(cmp.Or(after, before))); after == nil {
				c.waker.Wake(kube.Requests(c.Images.Owners.HostImagesOf(before))...)
			}
		}),
		builder.ControllerManagedBy(mgr).For(&metal3.PreprovisioningImage{}).WatchesRawSource(&c.waker).
			WithOptions(controller.Options{MaxConcurrentReconciles: 4}).Complete(frame),
	)
}

// isOpenShifts reports an image that OpenShift's own controller makes, for the nodes of the cluster that the hub runs on.
func isOpenShifts(i *image) bool {
	for name := range i.Annotations {
		if strings.HasPrefix(name, v1alpha1.GroupVersion.Group+"/") {
			return false
		}
	}
	return i.Namespace == "openshift-machine-api" && i.Labels[v1beta1.InfraEnvLabel] == ""
}

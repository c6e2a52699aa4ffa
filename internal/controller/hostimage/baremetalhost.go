package hostimage

import (
	"context"
	"net"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/hoststore"
)

// bareMetalHost is the owner of an image. Its object is nil if there is none.
type bareMetalHost struct{ object *unstructured.Unstructured }

func (c *Controller) hostOf(ctx context.Context, i *image) (bareMetalHost, error) {
	for _, owner := range i.OwnerReferences {
		if owner.Kind != "BareMetalHost" {
			continue
		}
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(metal3.GroupVersion.WithKind(owner.Kind))
		err := c.live.Get(ctx, client.ObjectKey{Namespace: i.Namespace, Name: owner.Name}, object)
		if !apierrors.IsNotFound(err) && !meta.IsNoMatchError(err) {
			return bareMetalHost{object}, err
		}
	}
	return bareMetalHost{}, nil
}

func (h bareMetalHost) text(path ...string) string {
	if h.object == nil {
		return ""
	}
	value, _, _ := unstructured.NestedString(h.object.Object, path...) // Any other type counts as unset.
	return value
}

func (h bareMetalHost) state() string { return h.text("status", "provisioning", "state") }

func (h bareMetalHost) bootMAC() string {
	mac, _ := net.ParseMAC(h.text("spec", "bootMACAddress")) // No MAC prints as "".
	return mac.String()
}

func (h bareMetalHost) mayStillClean() bool {
	if h.object == nil || h.text("spec", "automatedCleaningMode") == "disabled" {
		return false
	}
	return h.object.GetDeletionTimestamp() == nil || h.state() != "powering off before delete" && h.state() != "deleting"
}

// rebootHost makes a host that is still in discovery boot its new image.
func (c *Controller) rebootHost(ctx context.Context, i *image) error {
	host, err := c.hostOf(ctx, i)
	if err != nil || host.object == nil || host.state() == "provisioned" {
		return err
	}
	// Nothing reboots a host that is being installed, or has been.
	for _, agent := range c.Hosts.WithMAC(host.bootMAC()) {
		if record, err := hoststore.RecordOf(agent); err != nil || record.Committed() {
			return nil //nolint:nilerr // An unreadable record means hold.
		}
	}
	patch := `{"metadata":{"annotations":{"reboot.metal3.io":"{\"force\": true}"}}}`
	return c.client.Patch(ctx, host.object, client.RawPatch(types.MergePatchType, []byte(patch)))
}

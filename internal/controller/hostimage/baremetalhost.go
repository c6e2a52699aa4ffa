package hostimage

import (
	"context"
	"net"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/brakes"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/kube"
)

const busyRetry = 5 * time.Second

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

// inService needs an object.
func (h bareMetalHost) inService() bool {
	external, _, _ := unstructured.NestedBool(h.object.Object, "spec", "externallyProvisioned") // Any other type counts as unset.
	return external || h.state() == "provisioned" || h.state() == "externally provisioned"
}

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

// rebootOwedAnnotation marks an image whose host is to boot it as soon as it may.
const rebootOwedAnnotation = "rackwake.dev/reboot-owed"

func owesReboot(i *image) bool { return i.Annotations[rebootOwedAnnotation] != "" }

// rebootHost makes a host that is still in discovery boot its new image. A waiting error means not yet.
func (c *Controller) rebootHost(ctx context.Context, i *image) error {
	host, err := c.hostOf(ctx, i)
	if err != nil || host.object == nil || host.inService() {
		return err
	}
	for _, agent := range slices.Concat(c.Hosts.WithMAC(host.bootMAC()), c.Hosts.OfHostImage(client.ObjectKeyFromObject(i))) {
		// Nothing reboots a host that is being installed, or has been.
		if record, err := hoststore.RecordOf(agent); err != nil || record.Committed() {
			return nil //nolint:nilerr // An unreadable record means hold.
		} else if record.NeedsItsBoot() {
			return kube.Waiting(busyRetry, "the host is at work on its disks")
		}
	}
	if c.Pause.Notice() != "" {
		return kube.Waiting(0, "%s", brakes.PausedText) // Its end wakes the image.
	}
	if err := c.Pause.Forbids(ctx); err != nil {
		return err
	}
	patch := `{"metadata":{"annotations":{"reboot.metal3.io":"{\"force\": true}"}}}`
	return c.client.Patch(ctx, host.object, client.RawPatch(types.MergePatchType, []byte(patch)))
}

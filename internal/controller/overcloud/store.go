package overcloud

import (
	"context"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/overcloud"
)

// store writes what one step changed. Each write fails if its object has changed since it was read.
func (r *reconciler) store(ctx context.Context, before, after *overcloud.Objects) error {
	stored := map[string]client.Object{}
	for _, object := range before.All() {
		stored[overcloud.ID(object)] = object
	}
	for _, object := range after.All() {
		if err := r.write(ctx, stored[overcloud.ID(object)], object); err != nil {
			return fmt.Errorf("cannot store %s: %w", overcloud.ID(object), err)
		}
	}
	return nil
}

// write makes one request at most. The next step finds whatever is left.
func (r *reconciler) write(ctx context.Context, before, after client.Object) (err error) {
	switch {
	case before == nil:
		return r.client.Create(ctx, after)
	case equality.Semantic.DeepEqual(before, after):
	case before.GetDeletionTimestamp() == nil && after.GetDeletionTimestamp() != nil:
		err = r.client.Delete(ctx, before, client.Preconditions{ResourceVersion: new(before.GetResourceVersion())})
	case equality.Semantic.DeepEqual(statusOf(before), statusOf(after)):
		err = r.client.Patch(ctx, after, kube.LockedPatch(before))
	default:
		err = r.client.Status().Patch(ctx, after, kube.LockedPatch(before))
	}
	return client.IgnoreNotFound(err)
}

func statusOf(object client.Object) any {
	return reflect.ValueOf(object).Elem().FieldByName("Status").Interface()
}

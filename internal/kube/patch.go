package kube

import (
	"bytes"
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// LockedPatch keeps fields that our types lack, and fails on a stale version.
func LockedPatch(before client.Object) client.Patch {
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}

// Write sends a LockedPatch, for a caller that has no use for the stored object.
func Write(ctx context.Context, c client.Client, before, after client.Object) error {
	answer, patch, err := briefly(c, after, LockedPatch(before))
	if err != nil {
		return err
	}
	return c.Patch(ctx, answer, patch)
}

// writeStatus is Write for the status. It returns the object's new version.
func writeStatus[T client.Object](ctx context.Context, c client.Client, before, after T) (string, error) {
	answer, patch, err := briefly(c, statusAlone(after), statusPatch{statusAlone(before)})
	if err != nil {
		return "", err
	}
	err = c.Status().Patch(ctx, answer, patch)
	return answer.ResourceVersion, err
}

// briefly prepares a patch that is answered with metadata alone. That comes as
// protobuf, which costs both sides far less than the whole object as JSON.
func briefly(c client.Client, after client.Object, patch client.Patch) (*metav1.PartialObjectMetadata, client.Patch, error) {
	kind, err := c.GroupVersionKindFor(after)
	if err != nil {
		return nil, nil, err
	}
	answer := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: after.GetNamespace(), Name: after.GetName()}}
	answer.SetGroupVersionKind(kind)
	data, err := patch.Data(after)
	return answer, client.RawPatch(types.MergePatchType, data), err
}

// statusPatch is a LockedPatch that sends an object's first status as it is, since comparing costs more than all else.
type statusPatch struct{ before client.Object }

func (statusPatch) Type() types.PatchType { return types.MergePatchType }

func (p statusPatch) Data(after client.Object) ([]byte, error) {
	if statusOf(p.before).IsZero() && after.GetResourceVersion() == p.before.GetResourceVersion() {
		if was, err := json.Marshal(p.before); err == nil && !bytes.Contains(was, []byte(`"status":`)) {
			return json.Marshal(after)
		}
	}
	return LockedPatch(p.before).Data(after)
}

// statusAlone spares a patch the comparing of all else.
func statusAlone[T client.Object](object T) T {
	bare := newObject[T]()
	bare.SetNamespace(object.GetNamespace())
	bare.SetName(object.GetName())
	bare.SetResourceVersion(object.GetResourceVersion())
	copyStatus(bare, object)
	return bare
}

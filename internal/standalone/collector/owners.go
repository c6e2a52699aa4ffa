package collector

import (
	"context"
	"encoding/json"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
)

type ownerState int

const (
	ownerPresent ownerState = iota
	ownerGone
	// ownerWaiting is an owner being deleted in the foreground.
	ownerWaiting
)

func waitsForDependents(obj item) bool {
	return obj.DeletionTimestamp != nil && slices.Contains(obj.Finalizers, metav1.FinalizerDeleteDependents)
}

// ownerKey fails for a kind that is not served, and for a namespaced owner of a cluster-wide object.
func (c *Collector) ownerKey(obj item, ref metav1.OwnerReference) (key, bool) {
	k := c.kind(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind())
	if k == nil || (k.Namespaced && obj.Namespace == "") {
		return key{}, false
	}
	name := cache.ObjectName{Name: ref.Name}
	if k.Namespaced {
		name.Namespace = obj.Namespace
	}
	return key{k.groupKind(), name}, true
}

// stateOf trusts the cache only to say that an owner is present. One that cannot be looked up counts as present.
func (c *Collector) stateOf(ctx context.Context, obj item, ref metav1.OwnerReference) (ownerState, error) {
	name, ok := c.ownerKey(obj, ref)
	k := c.kind(name.kind)
	if !ok || k == nil {
		return ownerPresent, nil
	}
	if owner, ok := c.cached(name); ok && owner.UID == ref.UID && !waitsForDependents(owner) {
		return ownerPresent, nil
	}
	owner, err := c.client.Resource(k.GroupVersionResource).Namespace(name.name.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsUnexpectedServerError(err):
		// A bare 404 says that this version of the kind is no longer served, not that the owner is gone.
		return ownerPresent, errPending
	case err != nil:
		return ownerGone, ignoreNotFound(err)
	case owner.UID != ref.UID:
		return ownerGone, nil
	case waitsForDependents(item{owner, k}):
		return ownerWaiting, nil
	}
	// An owner that goes before the cache has seen it causes no event.
	return ownerPresent, errPending
}

// collect deletes an object that has lost every owner, and otherwise drops its dead references.
func (c *Collector) collect(ctx context.Context, obj item) error {
	var present []metav1.OwnerReference
	awaited := false
	for _, ref := range obj.OwnerReferences {
		state, err := c.stateOf(ctx, obj, ref)
		if err != nil {
			return err
		}
		if state == ownerPresent {
			present = append(present, ref)
		}
		awaited = awaited || state == ownerWaiting
	}
	if len(present) == len(obj.OwnerReferences) {
		return nil
	}
	if len(present) > 0 {
		return setMetadata(ctx, c, obj, "ownerReferences", present)
	}
	options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &obj.UID, ResourceVersion: &obj.ResourceVersion}}
	// A dependent that is itself waiting may close a cycle, which foreground deletion would never leave.
	if awaited && !slices.ContainsFunc(c.cachedDependents(obj.UID), waitsForDependents) {
		options.PropagationPolicy = ptr.To(metav1.DeletePropagationForeground)
	}
	return ignoreNotFound(c.api(obj).Delete(ctx, obj.Name, options))
}

// setMetadata replaces one list in an object's metadata, unless the object has changed since it was read.
func setMetadata[T metav1.OwnerReference | string](ctx context.Context, c *Collector, obj item, field string, list []T) error {
	patch, err := json.Marshal(map[string]map[string]any{"metadata": {"resourceVersion": obj.ResourceVersion, field: list}})
	if err != nil {
		return err
	}
	_, err = c.api(obj).Patch(ctx, obj.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	return ignoreNotFound(err)
}

package collector

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/rackwake/rackwake/internal/standalone/builtin"
)

// finalize does the work of one finalizer and removes it. That write brings the object back for the next.
func (c *Collector) finalize(ctx context.Context, obj item) error {
	var finalizer string
	var work func(context.Context, item) error
	switch {
	case slices.Contains(obj.Finalizers, metav1.FinalizerOrphanDependents):
		finalizer, work = metav1.FinalizerOrphanDependents, c.orphanDependents
	case obj.kind.groupKind() == schema.GroupKind{Kind: "Namespace"} && slices.Contains(obj.Finalizers, builtin.NamespaceFinalizer):
		finalizer, work = builtin.NamespaceFinalizer, c.emptyNamespace
	case waitsForDependents(obj):
		finalizer, work = metav1.FinalizerDeleteDependents, c.awaitDependents
	default:
		return nil
	}
	// The cache may lag: a namespace of the same name may have been made since.
	live, err := c.api(obj).Get(ctx, obj.Name, metav1.GetOptions{})
	if err != nil {
		return ignoreNotFound(err)
	}
	if live.ResourceVersion != obj.ResourceVersion {
		return errPending
	}
	if err := work(ctx, obj); err != nil {
		return err
	}
	return setMetadata(ctx, c, obj, "finalizers", slices.DeleteFunc(live.Finalizers, func(f string) bool { return f == finalizer }))
}

func (c *Collector) orphanDependents(ctx context.Context, owner item) error {
	dependents, err := c.liveDependents(ctx, owner)
	if err != nil {
		return err
	}
	for _, d := range dependents {
		others := slices.DeleteFunc(d.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.UID == owner.UID })
		if err := setMetadata(ctx, c, d, "ownerReferences", others); err != nil {
			return err
		}
	}
	return nil
}

func (c *Collector) awaitDependents(ctx context.Context, owner item) error {
	blocked := func(dependents []item) (found bool) {
		for _, d := range dependents {
			if d.DeletionTimestamp == nil {
				c.queue.Add(d.key())
			}
			found = found || d.UID != owner.UID && slices.ContainsFunc(d.OwnerReferences, func(ref metav1.OwnerReference) bool {
				return ref.UID == owner.UID && ptr.Deref(ref.BlockOwnerDeletion, false)
			})
		}
		return found
	}
	if blocked(c.cachedDependents(owner.UID)) {
		return errPending
	}
	dependents, err := c.liveDependents(ctx, owner)
	if err == nil && blocked(dependents) {
		return errPending
	}
	return err
}

func (c *Collector) emptyNamespace(ctx context.Context, namespace item) error {
	content, err := c.list(ctx, namespace.Name)
	if err != nil {
		return err
	}
	for _, obj := range content {
		if obj.DeletionTimestamp != nil {
			continue
		}
		err := c.api(obj).Delete(ctx, obj.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &obj.UID}})
		if ignoreNotFound(err) != nil {
			return err
		}
	}
	// An empty namespace gets a second look too, for a create that was admitted just before the deletion.
	if len(content) > 0 || c.queue.NumRequeues(namespace.key()) == 0 {
		return errPending
	}
	return nil
}

// liveDependents asks the server, since the cache may lack a dependent made a moment ago.
func (c *Collector) liveDependents(ctx context.Context, owner item) ([]item, error) {
	all, err := c.list(ctx, owner.Namespace)
	return slices.DeleteFunc(all, func(obj item) bool {
		return !slices.ContainsFunc(obj.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.UID == owner.UID })
	}), err
}

// list reads all objects of a namespace from the server, or every object when the name is empty.
func (c *Collector) list(ctx context.Context, namespace string) ([]item, error) {
	var all []item
	for _, k := range c.allKinds() {
		if namespace != "" && !k.Namespaced {
			continue
		}
		list, err := c.client.Resource(k.GroupVersionResource).Namespace(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, fmt.Errorf("list %s: %w", k.GroupResource(), err)
		}
		for i := range list.Items {
			all = append(all, item{&list.Items[i], k})
		}
	}
	return all, nil
}

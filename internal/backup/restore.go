package backup

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/keyring"
	"github.com/rackwake/rackwake/internal/kube"
)

// unlinkedAnnotation marks an object that has yet to get its owners back, so that a second run finishes what a first began.
const unlinkedAnnotation = "rackwake.dev/restoring"

const (
	writers      = 8
	deletionWait = 2 * time.Minute
)

var conflictBackoff = wait.Backoff{Steps: 10, Duration: 10 * time.Millisecond, Factor: 2, Jitter: 0.5}

func (o *Object) into(target any) error {
	if err := json.Unmarshal(o.text, target); err != nil {
		return damaged(fmt.Errorf("the %s cannot be read", o))
	}
	return nil
}

func (o *Object) reference() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: o.TypeMeta, ObjectMeta: metav1.ObjectMeta{Namespace: o.Namespace, Name: o.Name}}
}

func (o *Object) needsLinks() bool { return len(o.OwnerReferences)+len(o.ManagedFields) > 0 }

// Apply makes the missing objects. After an error, a new Plan goes on from there.
func (r *Restore) Apply(ctx context.Context) error {
	if err := each(ctx, r.Unused, r.remove); err != nil {
		return err
	}
	for rest := r.Missing; len(rest) > 0; {
		kind := rest[0].Kind
		count := slices.IndexFunc(rest, func(o *Object) bool { return o.Kind != kind })
		if count < 0 {
			count = len(rest)
		}
		if err := each(ctx, rest[:count], r.create); err != nil {
			return err
		}
		// The keys are there now, and no image has been made with one.
		if rest = rest[count:]; r.promoted != "" && kind != namespaceKind.Kind {
			if err := keyring.Promote(ctx, r.client, r.hub.Namespace, r.promoted); err != nil {
				return err
			}
			r.promoted = ""
		}
	}
	byUID := map[types.UID]*Object{}
	for _, o := range r.backup.Objects {
		byUID[o.UID] = o
	}
	linked := slices.DeleteFunc(slices.Clone(r.backup.Objects), func(o *Object) bool { return !o.needsLinks() })
	return each(ctx, linked, func(ctx context.Context, o *Object) error {
		return retry.RetryOnConflict(conflictBackoff, func() error { return r.link(ctx, o, byUID) })
	})
}

func each(ctx context.Context, objects []*Object, do func(context.Context, *Object) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	for _, o := range objects {
		group.Go(func() error {
			if err := do(ctx, o); err != nil {
				return fmt.Errorf("cannot restore the %s: %w", o, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// remove waits for the InfraEnv to go, since its finalizer deletes the images of every InfraEnv of that name.
func (r *Restore) remove(ctx context.Context, o *Object) error {
	if err := r.client.Delete(ctx, o.reference()); client.IgnoreNotFound(err) != nil {
		return err
	}
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, deletionWait, true, func(ctx context.Context) (bool, error) {
		err := r.client.Get(ctx, client.ObjectKeyFromObject(o), o.reference())
		return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
	})
	if err != nil {
		return fmt.Errorf("the hub's own of that name does not go; check that the hub runs: %w", err)
	}
	return nil
}

func (r *Restore) create(ctx context.Context, o *Object) error {
	object := &unstructured.Unstructured{}
	if err := o.into(&object.Object); err != nil {
		return err
	}
	// An owner's old UID would have the garbage collector delete the object.
	for _, field := range []string{"uid", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "ownerReferences", "managedFields"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	object.SetNamespace(o.Namespace)
	object.SetFinalizers(slices.DeleteFunc(object.GetFinalizers(), func(name string) bool {
		return name == metav1.FinalizerDeleteDependents || name == metav1.FinalizerOrphanDependents
	}))
	if o.needsLinks() {
		marked := o.ObjectMeta.DeepCopy()
		metav1.SetMetaDataAnnotation(marked, unlinkedAnnotation, "true")
		object.SetAnnotations(marked.Annotations)
	}
	if slices.Contains(r.silenced, o) {
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", metal3.ClusterAnnotation)
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", v1alpha1.InstallProfileAnnotation)
	}
	// A drain that is on record would be left out of the next deletion.
	if o.DeletionTimestamp != nil {
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", metal3.DrainStatusAnnotation)
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", metal3.DrainStartedAnnotation)
	}
	// A field that this hub would drop is an error, and not a silent loss.
	err := r.client.Create(ctx, object, client.FieldValidation(metav1.FieldValidationStrict))
	if apierrors.IsAlreadyExists(err) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.Overtaken = append(r.Overtaken, o)
	}
	return client.IgnoreAlreadyExists(err)
}

// link gives an object back its field managers, and those of its owners that the backup holds.
func (r *Restore) link(ctx context.Context, o *Object, byUID map[types.UID]*Object) error {
	before := o.reference()
	if err := r.client.Get(ctx, client.ObjectKeyFromObject(o), before); err != nil || before.Annotations[unlinkedAnnotation] == "" {
		return client.IgnoreNotFound(err)
	}
	after := before.DeepCopy()
	delete(after.Annotations, unlinkedAnnotation)
	if len(o.ManagedFields) > 0 {
		after.ManagedFields = o.ManagedFields
	}
	for _, reference := range o.OwnerReferences {
		owner := byUID[reference.UID]
		if owner == nil {
			continue
		}
		current := owner.reference()
		if err := r.client.Get(ctx, client.ObjectKeyFromObject(owner), current); apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return err
		}
		if reference.UID = current.UID; !slices.ContainsFunc(after.OwnerReferences, func(has metav1.OwnerReference) bool { return has.UID == current.UID }) {
			after.OwnerReferences = append(after.OwnerReferences, reference)
		}
	}
	return client.IgnoreNotFound(r.client.Patch(ctx, after, kube.LockedPatch(before)))
}

// Package kube holds what every controller shares: the frame of a reconcile,
// classes of error, look-ups in the cache, and the installing of CRDs.
package kube

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const conflictRetry = 200 * time.Millisecond

// Frame is a reconciler for one typed kind. It owns the finalizer, turns error
// classes into retries, and writes the object and its status only if they changed.
//
// It skips versions that it has itself replaced, so the controller must pass
// it every update of the kind.
type Frame[T client.Object] struct {
	Client client.Client
	// Finalizer, if set, is stored before Sync first runs.
	Finalizer string
	// SyncAddsFinalizer leaves that to Sync, for a kind where only some objects need it.
	SyncAddsFinalizer bool
	// Foreign, if set, reports an object that is another controller's, and is not touched.
	Foreign func(T) bool
	// Sync changes the object in memory. Changes are saved even after an error.
	Sync func(context.Context, *Pass[T]) error
	// Finalize runs in place of Sync during deletion, until it returns nil.
	Finalize func(context.Context, *Pass[T]) error
	// Gone, if set, drops what is kept in memory for an object. It must do no
	// more: absence is never a command.
	Gone func(client.ObjectKey)

	replaced sync.Map
}

// Pass is one reconcile of one object.
type Pass[T client.Object] struct {
	Object T

	client   client.Client
	saved    T
	replaced []string
	recheck  time.Duration
}

// RecheckIn asks for another pass. The soonest request wins, and zero is none.
func (p *Pass[T]) RecheckIn(wait time.Duration) {
	if wait > 0 && (p.recheck == 0 || wait < p.recheck) {
		p.recheck = wait
	}
}

// Save writes metadata and spec now, for a step that must be on record before
// the next. It fails if anything in the object changed since it was read.
func (p *Pass[T]) Save(ctx context.Context) error {
	next := withStatus(p.Object, p.saved)
	if same(next, p.saved) {
		return nil
	}
	next = copyOf(next) // The answer is decoded into it.
	if err := p.client.Patch(ctx, next, LockedPatch(p.saved)); err != nil {
		return err
	}
	p.advance(next)
	// Object keeps its address and its unsaved status.
	current := copyOf(next)
	copyStatus(current, p.Object)
	reflect.ValueOf(p.Object).Elem().Set(reflect.ValueOf(current).Elem())
	return nil
}

// SaveStatus writes the status now, for a state that others must see before the next.
func (p *Pass[T]) SaveStatus(ctx context.Context) error {
	if status := statusOf(p.Object); !status.IsValid() || same(status.Interface(), statusOf(p.saved).Interface()) {
		return nil
	}
	version, err := writeStatus(ctx, p.client, p.saved, p.Object)
	if err != nil {
		return err
	}
	next := withStatus(p.saved, copyOf(p.Object))
	next.SetResourceVersion(version)
	p.advance(next)
	p.Object.SetResourceVersion(version)
	return nil
}

func (p *Pass[T]) advance(stored T) {
	if old := p.saved.GetResourceVersion(); old != stored.GetResourceVersion() {
		p.replaced = append(p.replaced, old)
	}
	stored.SetManagedFields(nil)
	p.Object.GetObjectKind().SetGroupVersionKind(stored.GetObjectKind().GroupVersionKind())
	p.saved = stored
}

// Reconcile implements reconcile.Reconciler.
func (f *Frame[T]) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key := request.NamespacedName
	object := newObject[T]()
	if err := f.Client.Get(ctx, key, object); err != nil {
		if !apierrors.IsNotFound(err) {
			return reconcile.Result{}, err
		}
		f.replaced.Delete(key)
		if f.Gone != nil {
			f.Gone(key)
		}
		return reconcile.Result{}, nil
	}
	if f.Foreign != nil && f.Foreign(object) {
		return reconcile.Result{}, nil
	}
	if old, ok := f.replaced.Load(key); ok && slices.Contains(old.([]string), object.GetResourceVersion()) {
		return reconcile.Result{}, nil // The event of our own write is on its way.
	}
	f.replaced.Delete(key)

	pass := &Pass[T]{Object: object, client: f.Client, saved: copyOf(object)}
	err := f.run(ctx, pass)
	if len(pass.replaced) > 0 {
		f.replaced.Store(key, pass.replaced)
	}
	switch class, retry := ClassOf(err); {
	case err == nil || ctx.Err() != nil:
	case class != ClassTransient:
		pass.RecheckIn(retry)
	case apierrors.IsConflict(err):
		pass.RecheckIn(conflictRetry)
	default:
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: pass.recheck}, nil //nolint:nilerr // Its class has chosen the retry.
}

func (f *Frame[T]) run(ctx context.Context, pass *Pass[T]) error {
	var err error
	switch object := pass.Object; {
	case object.GetDeletionTimestamp() == nil:
		if f.Finalizer != "" && !f.SyncAddsFinalizer && controllerutil.AddFinalizer(object, f.Finalizer) {
			if err := pass.Save(ctx); err != nil {
				return client.IgnoreNotFound(err)
			}
		}
		err = f.Sync(ctx, pass)
	case !controllerutil.ContainsFinalizer(object, f.Finalizer):
		return nil
	default:
		if err = f.Finalize(ctx, pass); err == nil {
			controllerutil.RemoveFinalizer(object, f.Finalizer)
			return client.IgnoreNotFound(pass.Save(ctx))
		}
	}
	// Status may describe only what is on record, so it follows a successful Save.
	saveErr := pass.Save(ctx)
	if saveErr == nil {
		saveErr = pass.SaveStatus(ctx)
	}
	if saveErr = client.IgnoreNotFound(saveErr); saveErr == nil {
		return err
	}
	if class, _ := ClassOf(err); class != ClassTransient {
		return saveErr
	}
	return errors.Join(saveErr, err)
}

// same tries the exact comparison first, which skips what two objects share.
func same[T any](a, b T) bool { return reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b) }

func newObject[T client.Object]() T { return reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T) }

// withStatus returns a shallow copy of an object, with the status of another.
func withStatus[T client.Object](object, other T) T {
	mixed := newObject[T]()
	reflect.ValueOf(mixed).Elem().Set(reflect.ValueOf(object).Elem())
	copyStatus(mixed, other)
	return mixed
}

func copyOf[T client.Object](object T) T { return object.DeepCopyObject().(T) }

func statusOf(object client.Object) reflect.Value {
	return reflect.ValueOf(object).Elem().FieldByName("Status")
}

func copyStatus(to, from client.Object) {
	if status := statusOf(to); status.IsValid() {
		status.Set(statusOf(from))
	}
}

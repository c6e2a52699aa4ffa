package builtin

import (
	"context"
	"reflect"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/storage/names"
)

// strategy runs a kind's hooks at the points where the store asks.
type strategy struct {
	runtime.ObjectTyper
	kind *kind
	// copyPart is set for a subresource.
	copyPart func(from, to object)
}

func (s strategy) NamespaceScoped() bool { return s.kind.namespaced }

func (strategy) GenerateName(base string) string { return names.SimpleNameGenerator.GenerateName(base) }

func (strategy) AllowCreateOnUpdate(context.Context) bool      { return false }
func (strategy) AllowUnconditionalUpdate(context.Context) bool { return true }
func (strategy) Canonicalize(runtime.Object)                   {}

func (strategy) WarningsOnCreate(context.Context, runtime.Object) []string { return nil }

func (strategy) WarningsOnUpdate(_ context.Context, _, _ runtime.Object) []string { return nil }

func (s strategy) PrepareForCreate(ctx context.Context, obj runtime.Object) {
	if s.kind.prepare != nil {
		s.kind.prepare(ctx, obj.(object), nil)
	}
}

func (s strategy) PrepareForUpdate(ctx context.Context, obj, old runtime.Object) {
	updated, stored := obj.(object), old.DeepCopyObject().(object)
	if s.copyPart != nil {
		// A subresource changes its own part, labels and annotations, and nothing else.
		s.copyPart(updated, stored)
		stored.SetLabels(updated.GetLabels())
		stored.SetAnnotations(updated.GetAnnotations())
		stored.SetManagedFields(updated.GetManagedFields())
		reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(stored).Elem())
	} else {
		for _, copyPart := range s.kind.subresources {
			copyPart(stored, updated)
		}
	}
	if s.kind.prepare != nil {
		s.kind.prepare(ctx, updated, old.(object))
	}
}

func (s strategy) Validate(_ context.Context, obj runtime.Object) field.ErrorList {
	return s.check(obj.(object), nil)
}

func (s strategy) ValidateUpdate(_ context.Context, obj, old runtime.Object) field.ErrorList {
	return s.check(obj.(object), old.(object))
}

func (s strategy) check(obj, old object) field.ErrorList {
	validName := s.kind.validName
	if validName == nil {
		validName = apivalidation.NameIsDNSSubdomain
	}
	errs := apivalidation.ValidateObjectMetaAccessor(obj, s.kind.namespaced, validName, field.NewPath("metadata"))
	if s.kind.validate != nil {
		errs = append(errs, s.kind.validate(obj, old)...)
	}
	return errs
}

// CheckGracefulDelete never asks for a grace period. It is the one hook that can
// change an object in the same write as its deletion mark.
func (s strategy) CheckGracefulDelete(_ context.Context, obj runtime.Object, _ *metav1.DeleteOptions) bool {
	if s.kind.beforeDelete != nil {
		s.kind.beforeDelete(obj.(object))
	}
	return false
}

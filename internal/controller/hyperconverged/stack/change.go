package stack

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
	"github.com/rackwake/rackwake/internal/operand"
)

// Action is what an operand needs.
type Action int

// The actions. Recreate is for a change that no update can make.
const (
	Keep Action = iota
	Create
	Update
	Recreate
)

// Change takes one operand from what it is to what is wanted.
type Change struct {
	operand.Operand
	Action Action
	// Live is nil for an operand that does not exist.
	Live *unstructured.Unstructured
	// Result is what the operand will be: the server's own answer, where it was asked.
	Result *unstructured.Unstructured

	request *unstructured.Unstructured
}

// Drifted reports whether the change undoes someone's edit, and does not follow a new wish.
func (c Change) Drifted() bool {
	return c.Live != nil && c.Live.GetAnnotations()[hcov1.WantedAnnotation] == c.Object.GetAnnotations()[hcov1.WantedAnnotation]
}

// Managed returns the parts of an operand that we may write, sharing memory with it.
func Managed(kind *operand.Kind, object *unstructured.Unstructured) map[string]any {
	metadata := map[string]any{}
	all, _ := object.Object["metadata"].(map[string]any)
	copyFields(metadata, all, "name", "namespace", "labels", "annotations", "ownerReferences")
	parts := map[string]any{"metadata": metadata}
	copyFields(parts, object.Object, "apiVersion", "kind")
	copyFields(parts, object.Object, kind.Content...)
	return parts
}

func copyFields(to, from map[string]any, names ...string) {
	for _, name := range names {
		if value, found := from[name]; found {
			to[name] = value
		} else {
			delete(to, name)
		}
	}
}

// Compare decides what an operand needs, and changes nothing. The owner may be nil.
func (t *Target) Compare(ctx context.Context, wanted operand.Operand, live *unstructured.Unstructured, owner *metav1.OwnerReference) (Change, error) {
	c := Change{Operand: wanted, Live: live, Result: live}
	same := func(object *unstructured.Unstructured) bool {
		return reflect.DeepEqual(Managed(c.Kind, object), Managed(c.Kind, live))
	}
	switch {
	case live == nil:
		c.Action, c.request = Create, wanted.Object.DeepCopy()
	case live.GetDeletionTimestamp() != nil:
		return c, nil
	case c.Kind.Immutable != "" && live.Object[c.Kind.Immutable] != wanted.Object.Object[c.Kind.Immutable]:
		c.Action, c.request = Recreate, wanted.Object.DeepCopy()
	default:
		c.Action, c.request = Update, overlay(wanted, live)
	}
	setOwner(c.request, owner)
	if c.Action == Update && same(c.request) {
		c.Action = Keep
		return c, nil
	}
	c.Result = c.request
	if c.Action != Update && !c.Patched {
		return c, nil
	}
	// The server defaults and prunes, so only it can say whether an update would change anything.
	result, err := t.send(ctx, c, []string{metav1.DryRunAll})
	if err != nil {
		return c, err
	}
	if c.Result = result; c.Action == Update && same(result) {
		c.Action, c.Result = Keep, live
	}
	return c, nil
}

// TryCreate has the server default, prune and judge an operand that is yet to be made. After an error the change is as it was.
func (t *Target) TryCreate(ctx context.Context, c Change) (Change, error) {
	if c.Action != Create || c.Patched {
		return c, nil
	}
	result, err := t.send(ctx, c, []string{metav1.DryRunAll})
	if err == nil {
		c.Result = result
	}
	return c, err
}

// overlay starts from the live object, which keeps others' metadata, and a status that has no subresource.
func overlay(wanted operand.Operand, live *unstructured.Unstructured) *unstructured.Unstructured {
	next := live.DeepCopy()
	copyFields(next.Object, wanted.Object.DeepCopy().Object, wanted.Kind.Content...)
	operand.KeepEmptySections(wanted.Kind, next, live)
	labels, annotations := map[string]string{}, map[string]string{}
	for _, from := range []*unstructured.Unstructured{live, wanted.Object} {
		maps.Copy(labels, from.GetLabels())
		maps.Copy(annotations, from.GetAnnotations())
	}
	for _, name := range wanted.Unset {
		delete(annotations, name)
	}
	next.SetLabels(labels)
	next.SetAnnotations(annotations)
	return next
}

// setOwner drops any other HyperConverged, for which a garbage collector could take the operand.
func setOwner(object *unstructured.Unstructured, owner *metav1.OwnerReference) {
	owners := slices.DeleteFunc(object.GetOwnerReferences(), func(o metav1.OwnerReference) bool { return o.Kind == hcov1.Kind })
	if owner != nil {
		ours := *owner
		ours.Controller = new(!slices.ContainsFunc(owners, func(o metav1.OwnerReference) bool { return o.Controller != nil && *o.Controller }))
		owners = append(owners, ours)
	}
	if len(owners) == 0 {
		owners = nil
	}
	object.SetOwnerReferences(owners)
}

// Owner returns the reference for an operand, or nil where Kubernetes could not resolve one.
func Owner(object *hcov1.HyperConverged, place operand.Place) *metav1.OwnerReference {
	if object.UID == "" || operand.Identify(object).Site.Cluster != "" || place.Namespace != object.Namespace {
		return nil
	}
	return &metav1.OwnerReference{APIVersion: hcov1.GroupVersion.String(), Kind: hcov1.Kind, Name: object.Name, UID: object.UID}
}

// Apply makes a change, and returns the operand as it then is.
func (t *Target) Apply(ctx context.Context, c Change) (*unstructured.Unstructured, error) {
	switch c.Action {
	case Keep:
		return c.Live, nil
	case Recreate:
		if err := t.delete(ctx, c.Place, c.Live, metav1.DeleteOptions{}); err != nil {
			return nil, err
		}
	}
	return t.send(ctx, c, nil)
}

func (t *Target) send(ctx context.Context, c Change, dryRun []string) (stored *unstructured.Unstructured, err error) {
	// Pruned reports unknown fields, so the server need not warn of them.
	const validation = metav1.FieldValidationIgnore
	err = t.call(ctx, func(ctx context.Context) error {
		if c.Action == Update {
			stored, err = t.resource(c.Place).Update(ctx, c.request, metav1.UpdateOptions{DryRun: dryRun, FieldManager: fieldManager, FieldValidation: validation})
		} else {
			stored, err = t.resource(c.Place).Create(ctx, c.request, metav1.CreateOptions{DryRun: dryRun, FieldManager: fieldManager, FieldValidation: validation})
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("write %s: %w", c.Place, err)
	}
	return stored, nil
}

// RefusesPatch reports whether an error of Compare is the server's verdict on a patch, and not on the rest of its operand.
func (t *Target) RefusesPatch(ctx context.Context, c Change, err error) bool {
	refused := func(err error) bool { return apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) }
	if !c.Patched || !refused(err) {
		return false
	}
	c.request = c.request.DeepCopy()
	c.request.Object["spec"] = c.Unpatched
	_, unpatched := t.send(ctx, c, []string{metav1.DryRunAll})
	return unpatched == nil || refused(unpatched) && unpatched.Error() != err.Error()
}

// Pruned lists the wanted fields that the server did not keep.
func Pruned(wanted operand.Operand, stored *unstructured.Unstructured) []string {
	var lost []string
	var walk func(path string, wanted, stored any)
	walk = func(path string, wanted, stored any) {
		if stored == nil && wanted != nil {
			lost = append(lost, path)
			return
		}
		switch wanted := wanted.(type) {
		case map[string]any:
			fields, _ := stored.(map[string]any)
			for name, value := range wanted {
				walk(path+"."+name, value, fields[name])
			}
		case []any:
			items, _ := stored.([]any)
			for i := range min(len(wanted), len(items)) {
				walk(fmt.Sprintf("%s[%d]", path, i), wanted[i], items[i])
			}
		}
	}
	walk("spec", wanted.Object.Object["spec"], stored.Object["spec"])
	slices.Sort(lost)
	return lost
}

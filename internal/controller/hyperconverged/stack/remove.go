package stack

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
	"github.com/rackwake/rackwake/internal/operand"
)

// workloads lists what is lost when an operand goes.
var workloads = []struct {
	of       *operand.Kind
	resource schema.GroupResource
	selector string
}{
	{of: operand.KubeVirt, resource: schema.GroupResource{Group: operand.KubeVirt.Group, Resource: "virtualmachines"}},
	{of: operand.KubeVirt, resource: schema.GroupResource{Group: operand.KubeVirt.Group, Resource: "virtualmachineinstances"}},
	// Imported boot images belong to the stack itself.
	{of: operand.CDI, resource: schema.GroupResource{Group: operand.CDI.Group, Resource: "datavolumes"}, selector: "!cdi.kubevirt.io/dataImportCron"},
}

// Workload names one thing that depends on an operand, if there is any. The
// operand's own webhook looks too, but it may be absent, and 2019's had none.
func (t *Target) Workload(ctx context.Context, place operand.Place) (string, error) {
	for _, kind := range workloads {
		if kind.of != place.Kind {
			continue
		}
		var list *unstructured.UnstructuredList
		err := t.call(ctx, func(ctx context.Context) (err error) {
			list, err = t.client.Resource(kind.resource.WithVersion(place.Version)).List(ctx, metav1.ListOptions{LabelSelector: kind.selector, Limit: 1})
			return err
		})
		switch {
		case apierrors.IsNotFound(err):
		case err != nil:
			return "", fmt.Errorf("look for %s: %w", kind.resource, err)
		case len(list.Items) > 0:
			return fmt.Sprintf("%s %s/%s", list.Items[0].GetKind(), list.Items[0].GetNamespace(), list.Items[0].GetName()), nil
		}
	}
	return "", nil
}

// SetUninstallStrategy changes that one field of an operand.
func (t *Target) SetUninstallStrategy(ctx context.Context, place operand.Place, live *unstructured.Unstructured, strategy string) error {
	if place.Old() || text(live.Object, "spec", "uninstallStrategy") == strategy {
		return nil
	}
	patch := fmt.Appendf(nil, `{"spec":{"uninstallStrategy":%q}}`, strategy)
	if err := t.call(ctx, func(ctx context.Context) error {
		_, err := t.resource(place).Patch(ctx, place.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
		return err
	}); err != nil {
		return fmt.Errorf("set the uninstall strategy of %s: %w", place, err)
	}
	return nil
}

// TryRemove asks whether an operand may be deleted, and deletes nothing.
func (t *Target) TryRemove(ctx context.Context, place operand.Place, live *unstructured.Unstructured) error {
	return t.delete(ctx, place, live, metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}})
}

// Remove deletes an operand. It stays visible until what it owns has gone.
func (t *Target) Remove(ctx context.Context, place operand.Place, live *unstructured.Unstructured) error {
	return t.delete(ctx, place, live, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)})
}

func (t *Target) delete(ctx context.Context, place operand.Place, live *unstructured.Unstructured, options metav1.DeleteOptions) error {
	options.Preconditions = metav1.NewUIDPreconditions(string(live.GetUID()))
	err := t.call(ctx, func(ctx context.Context) error { return t.resource(place).Delete(ctx, place.Name, options) })
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("delete %s: %w", place, err)
	}
	return nil
}

// Shared reports a PriorityClass that someone else has written too. KubeVirt's own
// manifest has that class, and no pod of its operator can start without it.
func Shared(place operand.Place, live *unstructured.Unstructured) bool {
	return place.Kind == operand.PriorityClass &&
		slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager != fieldManager })
}

// Disown leaves an operand in place, without the marks that make it ours.
func (t *Target) Disown(ctx context.Context, place operand.Place, live *unstructured.Unstructured) error {
	request := live.DeepCopy()
	unstructured.RemoveNestedField(request.Object, "metadata", "labels", operand.AppLabel)
	unstructured.RemoveNestedField(request.Object, "metadata", "annotations", hcov1.OwnerAnnotation)
	_, err := t.send(ctx, Change{Operand: operand.Operand{Place: place}, Action: Update, request: request}, nil)
	return err
}

// Release keeps the garbage collector from taking an operand with its HyperConverged.
func (t *Target) Release(ctx context.Context, place operand.Place, owner types.UID) error {
	live, err := t.Read(ctx, place)
	if live == nil || !slices.ContainsFunc(live.GetOwnerReferences(), func(o metav1.OwnerReference) bool { return o.UID == owner }) {
		return err
	}
	request := live.DeepCopy()
	setOwner(request, nil)
	_, err = t.send(ctx, Change{Operand: operand.Operand{Place: place}, Action: Update, request: request}, nil)
	return err
}

package standalone

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/utils/ptr"

	"github.com/rackwake/rackwake/internal/must"
)

func newWidget(name string, owners ...metav1.OwnerReference) *unstructured.Unstructured {
	w := &unstructured.Unstructured{}
	w.SetGroupVersionKind(widgets.GroupVersion().WithKind("Widget"))
	w.SetName(name)
	w.SetOwnerReferences(owners)
	return w
}

// family makes and inspects widgets that own each other, in a namespace of their own.
type family struct {
	t         *testing.T
	namespace string
	api       dynamic.ResourceInterface
}

func newFamily(t *testing.T) family {
	ns := newNamespace(t)
	return family{t, ns, dynamic.NewForConfigOrDie(shared.Config()).Resource(widgets).Namespace(ns)}
}

func (f family) add(name string, owners ...metav1.OwnerReference) metav1.OwnerReference {
	f.t.Helper()
	w, err := f.api.Create(f.t.Context(), newWidget(name, owners...), metav1.CreateOptions{})
	must.Succeed(f.t, err)
	return metav1.OwnerReference{APIVersion: w.GetAPIVersion(), Kind: w.GetKind(), Name: name, UID: w.GetUID(), BlockOwnerDeletion: ptr.To(true)}
}

func (f family) get(name string) *unstructured.Unstructured {
	f.t.Helper()
	w, err := f.api.Get(f.t.Context(), name, metav1.GetOptions{})
	must.Succeed(f.t, err)
	return w
}

func (f family) setFinalizers(name, list string) {
	f.t.Helper()
	_, err := f.api.Patch(f.t.Context(), name, types.MergePatchType, []byte(`{"metadata":{"finalizers":`+list+`}}`), metav1.PatchOptions{})
	must.Succeed(f.t, err)
}

func (f family) remove(name string, policy metav1.DeletionPropagation) {
	f.t.Helper()
	must.Succeed(f.t, f.api.Delete(f.t.Context(), name, metav1.DeleteOptions{PropagationPolicy: &policy}))
}

func (f family) awaitOnly(want ...string) {
	f.t.Helper()
	eventually(f.t, "only the expected widgets are left", func() bool {
		list, err := f.api.List(f.t.Context(), metav1.ListOptions{})
		must.Succeed(f.t, err)
		return slices.EqualFunc(list.Items, want, func(w unstructured.Unstructured, name string) bool { return w.GetName() == name })
	})
}

func TestBackgroundDeletion(t *testing.T) {
	f := newFamily(t)
	owner, other := f.add("owner"), f.add("other")
	f.add("foreign", metav1.OwnerReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "not-served", UID: "1"})
	f.add("grandchild", f.add("child", owner))
	f.add("shared", owner, other)
	earlier := other
	earlier.UID = "of-an-earlier-object-with-this-name"
	f.add("stale", earlier)
	secrets := kube.CoreV1().Secrets(f.namespace)
	_, err := secrets.Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "s", OwnerReferences: []metav1.OwnerReference{owner}}}, metav1.CreateOptions{})
	must.Succeed(t, err)

	f.remove("owner", metav1.DeletePropagationBackground)
	eventually(t, "the Secret is gone", func() bool {
		_, err := secrets.Get(t.Context(), "s", metav1.GetOptions{})
		return apierrors.IsNotFound(err)
	})
	eventually(t, "the dead reference is dropped", func() bool { return len(f.get("shared").GetOwnerReferences()) == 1 })
	f.awaitOnly("foreign", "other", "shared")
}

func TestOwnerThatWentBeforeItsKindWasWatched(t *testing.T) {
	f := newFamily(t)
	// It sorts after the usual group, which kubectl therefore still takes "widget" to mean.
	group := "zz-" + f.namespace + ".rackwake.dev"
	f.add("dependent", metav1.OwnerReference{APIVersion: group + "/v1", Kind: "Widget", Name: "gone", UID: "1"})
	// Once this one has gone, the collector has seen the first too.
	f.add("later", metav1.OwnerReference{APIVersion: widgets.GroupVersion().String(), Kind: "Widget", Name: "gone", UID: "2"})
	f.awaitOnly("dependent")
	_, err := installWidgets(shared.Config(), group)
	must.Succeed(t, err)
	f.awaitOnly()
}

func TestOrphanDeletion(t *testing.T) {
	f := newFamily(t)
	f.add("child", f.add("owner"))
	f.remove("owner", metav1.DeletePropagationOrphan)
	f.awaitOnly("child")
	if refs := f.get("child").GetOwnerReferences(); len(refs) > 0 {
		t.Errorf("the orphan still has owners: %v", refs)
	}
}

func TestForegroundDeletionWaitsForGrandchildren(t *testing.T) {
	f := newFamily(t)
	f.add("grandchild", f.add("child", f.add("owner")))
	f.setFinalizers("grandchild", `["test.rackwake.dev/hold"]`)
	f.remove("owner", metav1.DeletePropagationForeground)
	eventually(t, "the grandchild is marked", func() bool { return f.get("grandchild").GetDeletionTimestamp() != nil })
	f.awaitOnly("child", "grandchild", "owner")
	f.setFinalizers("grandchild", "null")
	f.awaitOnly()
}

func TestForegroundDeletionLeavesACycle(t *testing.T) {
	f := newFamily(t)
	second := f.add("second", f.add("first"))
	first := f.get("first")
	first.SetOwnerReferences([]metav1.OwnerReference{second})
	_, err := f.api.Update(t.Context(), first, metav1.UpdateOptions{})
	must.Succeed(t, err)
	f.remove("first", metav1.DeletePropagationForeground)
	f.awaitOnly()
}

func TestNamespaceDeletion(t *testing.T) {
	f, neighbour := newFamily(t), newFamily(t)
	neighbour.add("plain")
	f.add("plain")
	f.add("held")
	f.setFinalizers("held", `["test.rackwake.dev/hold"]`)
	namespaces := kube.CoreV1().Namespaces()
	// A replace, which names no finalizer, must not let the namespace go ahead of its content.
	_, err := namespaces.Update(t.Context(), &corev1.Namespace{ObjectMeta: named(f.namespace)}, metav1.UpdateOptions{})
	must.Succeed(t, err)

	must.Succeed(t, namespaces.Delete(t.Context(), f.namespace, metav1.DeleteOptions{}))
	f.awaitOnly("held")
	_, err = f.api.Create(t.Context(), newWidget("late"), metav1.CreateOptions{})
	wantError(t, err, "being terminated")
	f.setFinalizers("held", "null")
	eventually(t, "the namespace is gone", func() bool {
		_, err := namespaces.Get(t.Context(), f.namespace, metav1.GetOptions{})
		return apierrors.IsNotFound(err)
	})
	f.awaitOnly()
	neighbour.awaitOnly("plain")
	wantError(t, namespaces.Delete(t.Context(), "default", metav1.DeleteOptions{}), "may not be deleted")
}

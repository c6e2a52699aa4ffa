package configgenerator

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/kube"
)

// runAnnotation holds the key of the work for which an object was made.
const runAnnotation = "rackwake.dev/run"

// fit shortens a name that is too long, and keeps it unique.
func fit(name string, limit int) string {
	if len(name) <= limit {
		return name
	}
	return strings.TrimRight(name[:limit-9], ".-") + "-" + digest(name)[:8]
}

func renderedName(g *generator) string {
	return fit("tripleo-deploy-config-"+g.Name, validation.DNS1123SubdomainMaxLength)
}

func ownedBy(g *generator, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: g.Namespace, Name: name,
		Labels: map[string]string{
			ospv1.OwnerUIDLabel: string(g.UID), ospv1.OwnerNameLabel: fit(g.Name, validation.DNS1123LabelMaxLength),
			ospv1.OwnerNamespaceLabel: g.Namespace, ospv1.ControllerLabel: ospv1.GeneratorController,
		},
		OwnerReferences: []metav1.OwnerReference{{APIVersion: ospv1.GroupVersion.String(), Kind: "OpenStackConfigGenerator", Name: g.Name, UID: g.UID, Controller: new(true)}},
	}
}

func isOurs(object client.Object) bool {
	return object.GetLabels()[ospv1.ControllerLabel] == ospv1.GeneratorController
}

func (r *reconciler) storeRendered(ctx context.Context, g *generator, w *work) *state {
	wanted := &corev1.ConfigMap{ObjectMeta: ownedBy(g, renderedName(g)), Data: map[string]string{}}
	wanted.Labels[v1beta1.WatchLabel] = "true"
	for name, data := range w.request.Rendered {
		wanted.Data[name] = string(data)
	}
	found, key := &corev1.ConfigMap{}, client.ObjectKeyFromObject(wanted)
	err := r.cached.Get(ctx, key, found)
	if apierrors.IsNotFound(err) {
		err = r.live.Get(ctx, key, found)
	}
	switch {
	case apierrors.IsNotFound(err):
		err = r.live.Create(ctx, wanted)
	case err == nil && !isOurs(found):
		return at(ospv1.StateError, ospv1.ReasonConfigMapCreateError, "the ConfigMap %s is not a generator's; rename it, since the rendered files go there", key.Name)
	case err == nil:
		next := found.DeepCopy()
		maps.Copy(next.Labels, wanted.Labels)
		if next.Data, next.OwnerReferences = wanted.Data, wanted.OwnerReferences; !equality.Semantic.DeepEqual(next, found) {
			// With the version, a stale copy cannot leave a mix of old and new keys.
			err = r.live.Patch(ctx, next, kube.LockedPatch(found))
		}
	}
	if err != nil {
		return trouble(ospv1.ReasonConfigMapCreateError, fmt.Errorf("cannot store the rendered files in the ConfigMap %s: %w", key.Name, err))
	}
	return nil
}

// record makes the OpenStackEphemeralHeat show the run. Nothing is decided from it.
func (r *reconciler) record(ctx context.Context, g *generator, w *work, active bool) *state {
	heat := &ospv1.OpenStackEphemeralHeat{}
	err := r.live.Get(ctx, client.ObjectKeyFromObject(g), heat)
	if err == nil && heat.Annotations[runAnnotation] != w.key {
		if err = client.IgnoreNotFound(r.live.Delete(ctx, heat)); err != nil {
			return trouble(ospv1.ReasonEphemeralHeatDelete, err)
		}
		heat = &ospv1.OpenStackEphemeralHeat{}
	}
	if client.IgnoreNotFound(err) == nil && heat.Name == "" {
		heat.ObjectMeta, heat.Spec = ownedBy(g, g.Name), g.Spec.EphemeralHeatSettings
		heat.Annotations, heat.Spec.ConfigHash = map[string]string{runAnnotation: w.key}, w.hash
		err = r.live.Create(ctx, heat)
	}
	if err == nil && (heat.Status.Active != active || len(heat.Status.Conditions) == 0) {
		next := heat.DeepCopy()
		if next.Status.Active = active; active {
			next.Status.Conditions.Set(ospv1.StateGenerating, ospv1.ReasonConfigCreate, "The run has its own Heat, on loopback.", time.Now())
		} else {
			next.Status.Conditions.Set(ospv1.StateInitializing, ospv1.ReasonEphemeralHeatLaunch, "The run has yet to start.", time.Now())
		}
		err = r.live.Status().Patch(ctx, next, client.MergeFrom(heat))
	}
	return trouble(ospv1.ReasonEphemeralHeatUpdated, err)
}

func (r *reconciler) deleteRecord(ctx context.Context, g *generator) error {
	heat := &ospv1.OpenStackEphemeralHeat{}
	// A record that the cache lacks wakes the generator when it arrives.
	if err := r.cached.Get(ctx, client.ObjectKeyFromObject(g), heat); err != nil {
		return client.IgnoreNotFound(err)
	}
	return client.IgnoreNotFound(r.live.Delete(ctx, heat))
}

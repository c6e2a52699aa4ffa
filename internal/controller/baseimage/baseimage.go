// Package baseimage is the controller of BaseImages. It reports what the leader's catalogue has.
package baseimage

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/bases"
	"github.com/rackwake/rackwake/internal/kube"
)

// Setup adds the controller to a manager.
func Setup(mgr manager.Manager, catalog *bases.Catalog) error {
	waker := &kube.Waker{}
	catalog.OnChange(func(name string) { waker.Wake(reconcile.Request{NamespacedName: client.ObjectKey{Name: name}}) })
	frame := &kube.Frame[*v1alpha1.BaseImage]{Client: mgr.GetClient(), Sync: func(_ context.Context, p *kube.Pass[*v1alpha1.BaseImage]) error {
		base, state := catalog.Open(p.Object)
		ready := metav1.Condition{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, Reason: state.Reason, Message: state.Message, ObservedGeneration: p.Object.Generation}
		if base != nil {
			ready.Status = metav1.ConditionTrue
		}
		meta.SetStatusCondition(&p.Object.Status.Conditions, ready)
		return nil
	}}
	return builder.ControllerManagedBy(mgr).For(&v1alpha1.BaseImage{}).WatchesRawSource(waker).Complete(frame)
}

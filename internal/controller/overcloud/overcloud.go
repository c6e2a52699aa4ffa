// Package overcloud is the controller of an overcloud's networks, reservations and control plane.
// Its unit of work is a namespace, so each record has one writer. The package of the same name decides.
package overcloud

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/overcloud"
)

// Name is the controller's, as in --controllers.
const Name = "overcloud"

const (
	workers = 2
	// maxSteps is several times what a new overcloud takes.
	maxSteps  = 50
	raceRetry = 100 * time.Millisecond
)

type reconciler struct {
	client client.Client
	live   client.Reader
	// lossySchema is as it was when the hub started.
	lossySchema bool
}

// Setup adds the controller to a manager.
func Setup(ctx context.Context, mgr manager.Manager) error {
	lossySchema, err := hasLossySchema(ctx, mgr.GetAPIReader())
	if err != nil {
		return err
	}
	namespaceOf := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Name: object.GetNamespace()}}}
	})
	isPasswords := predicate.NewPredicateFuncs(func(secret client.Object) bool { return secret.GetName() == ospv1.PasswordsSecret })
	b := builder.ControllerManagedBy(mgr).Named(Name).Watches(&corev1.Secret{}, namespaceOf, builder.WithPredicates(isPasswords))
	for _, kind := range kube.OvercloudKinds() {
		b = b.Watches(kind, namespaceOf)
	}
	return b.WithOptions(controller.Options{
		MaxConcurrentReconciles: workers,
		RateLimiter:             kube.PromptRetries(),
	}).Complete(&reconciler{client: mgr.GetClient(), live: mgr.GetAPIReader(), lossySchema: lossySchema})
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	facts, err := r.settle(ctx, request.Name)
	switch {
	case errors.Is(err, context.Canceled):
	case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err):
		return reconcile.Result{RequeueAfter: raceRetry}, nil
	case err != nil:
		return reconcile.Result{}, err
	case facts.Passwords != nil:
		// No watch reports a Secret that lacks our label.
		return reconcile.Result{RequeueAfter: kube.MissingRetry}, nil //nolint:nilerr // The status has the problem.
	}
	return reconcile.Result{}, nil
}

// settle asks the cache only whether there is work. What it stores follows from
// the API server's own lists, since a stale Net would show a taken address as free.
func (r *reconciler) settle(ctx context.Context, namespace string) (facts overcloud.Facts, err error) {
	cached, err := r.list(ctx, r.client, namespace)
	// A cache that lags behind the note would have lost passwords made anew.
	if plane, _ := cached.ControlPlane(); err == nil && plane != nil && !passwordsNoted(plane) {
		cached, err = r.list(ctx, r.live, namespace)
	}
	if err != nil {
		return facts, err
	}
	if facts.Passwords, err = r.keepPasswords(ctx, &cached); err != nil {
		return facts, err
	}
	if facts.Now = time.Now(); equality.Semantic.DeepEqual(overcloud.Step(cached, facts), cached) {
		return facts, nil
	}
	for range maxSteps {
		stored, err := r.list(ctx, r.live, namespace)
		if err != nil {
			return facts, err
		}
		if facts.Passwords, err = r.keepPasswords(ctx, &stored); err != nil {
			return facts, err
		}
		facts.Now = time.Now()
		next := overcloud.Step(stored, facts)
		if equality.Semantic.DeepEqual(next, stored) {
			return facts, nil
		}
		if err := r.store(ctx, &stored, &next); err != nil {
			return facts, err
		}
	}
	return facts, errors.New("the overcloud's objects keep changing; check that no other operator writes them")
}

// list returns only objects that are safe to write.
func (r *reconciler) list(ctx context.Context, reader client.Reader, namespace string) (overcloud.Objects, error) {
	objects, err := kube.ListOvercloud(ctx, reader, namespace)
	if err == nil && r.lossySchema && hasVirtualRoles(&objects) {
		err = reconcile.TerminalError(errLossySchema)
	}
	return objects, err
}

// Package hyperconverged keeps a virtualization stack's operands as its
// HyperConverged asks, on the hub's own cluster or on a target cluster.
package hyperconverged

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/operand"
	"github.com/rackwake/rackwake/internal/spoke"
)

// Name is the controller's, as in --controllers.
const Name = "hyperconverged"

const (
	workers = 4
	// Terms of the index, besides each object's cluster.
	refusedTerm, remoteInTerm = "refused", "remote in "
)

// Options hold what the controller shares with the rest of the hub.
type Options struct {
	Settings operand.Settings
	// Clusters reaches target clusters. It is required.
	Clusters *spoke.Pool
	// Metrics may be nil.
	Metrics prometheus.Registerer
}

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

type reconciler struct {
	Options
	client client.Client
	live   client.Reader
	local  dynamic.Interface
	events events.EventRecorder
	all    *kube.Index[*hcov1.HyperConverged]
	waker  kube.Waker
	// life ends the watches when the manager stops.
	life context.Context

	// claiming lets one object at a time become a cluster's active one.
	claiming sync.Mutex
	mu       sync.Mutex
	memories map[client.ObjectKey]*memory
}

// Setup adds the controller to a manager whose CRDs are installed. Where the
// kind belongs to upstream's operator, it logs that and adds nothing.
func Setup(mgr ctrl.Manager, options Options) error {
	if options.Clusters == nil {
		return errors.New("the HyperConverged controller needs the pool of target clusters")
	}
	if foreign, err := isForeign(mgr.GetAPIReader()); err != nil {
		return err
	} else if foreign {
		mgr.GetLogger().Info("the HyperConverged controller is off, since another operator installed the CRD and is at work on it", "name", hcov1.CRDName)
		return nil
	}
	local, err := dynamic.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	life, end := context.WithCancel(ctrl.LoggerInto(context.Background(), mgr.GetLogger().WithName(Name)))
	r := &reconciler{
		Options: options, client: mgr.GetClient(), live: mgr.GetAPIReader(), local: local, life: life,
		events: mgr.GetEventRecorder("rackwake.dev/" + Name), memories: map[client.ObjectKey]*memory{},
	}
	if err := mgr.Add(kube.EveryReplica(func(ctx context.Context) error { <-ctx.Done(); end(); return nil })); err != nil {
		end()
		return err
	}
	if r.all, err = kube.NewIndex(life, mgr.GetCache(), &hcov1.HyperConverged{}, Name, terms); err != nil {
		return err
	}
	if options.Metrics != nil {
		// A registry can outlive a hub, as when one is started again in the same process.
		options.Metrics.Unregister(collector{})
		if err := options.Metrics.Register(collector{r.all}); err != nil {
			return err
		}
	}
	return r.watch(mgr)
}

// isForeign knows upstream's CRD by its conversion webhook or, in older releases, by its lack of v1.
func isForeign(live client.Reader) (bool, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := live.Get(ctx, client.ObjectKey{Name: hcov1.CRDName}, crd); err != nil {
		return false, fmt.Errorf("cannot read the CRD %s: %w", hcov1.CRDName, err)
	}
	conversion := crd.Spec.Conversion
	return conversion != nil && conversion.Strategy == apiextensionsv1.WebhookConverter || !apihelpers.HasServedCRDVersion(crd, hcov1.GroupVersion.Version), nil
}

func terms(object *hcov1.HyperConverged) []string {
	list := []string{clusterOf(object).String()}
	if clusterOf(object).Name != "" {
		list = append(list, remoteInTerm+object.Namespace)
	}
	if reconcileReason(object) == hcov1.ReasonInvalidRequest {
		list = append(list, refusedTerm)
	}
	return list
}

func (r *reconciler) find(term string) []reconcile.Request { return kube.Requests(r.all.Find(term)) }

func (r *reconciler) watch(mgr ctrl.Manager) error {
	r.Clusters.OnChange(func(change spoke.Change) {
		if change.Node == "" {
			r.waker.Wake(r.find(change.Cluster.String())...)
		}
	})
	return ctrl.NewControllerManagedBy(mgr).Named(Name).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workers,
			RateLimiter:             kube.PromptRetries(),
		}).
		Watches(&hcov1.HyperConverged{}, handler.Funcs{
			CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { r.wakeWithRivals(e.Object, q) },
			DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { r.wakeWithRivals(e.Object, q) },
			UpdateFunc: r.updated,
		}).
		Watches(&hivev1.ClusterDeployment{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []reconcile.Request {
			return r.find(client.ObjectKeyFromObject(o).String())
		})).
		Watches(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []reconcile.Request {
			if _, isKubeconfig := o.(*corev1.Secret).Data["kubeconfig"]; !isKubeconfig {
				return nil
			}
			return r.find(remoteInTerm + o.GetNamespace())
		})).
		WatchesRawSource(&r.waker).
		Complete(&kube.Frame[*hcov1.HyperConverged]{
			Client: r.client, Finalizer: hcov1.Finalizer, SyncAddsFinalizer: true, Sync: r.sync, Finalize: r.uninstall, Gone: r.forget,
		})
}

func (r *reconciler) updated(_ context.Context, e event.UpdateEvent, q queue) {
	before, after := e.ObjectOld.(*hcov1.HyperConverged), e.ObjectNew.(*hcov1.HyperConverged)
	request := reconcile.Request{NamespacedName: client.ObjectKeyFromObject(after)}
	switch reason := reconcileReason(after); {
	case clusterOf(before) != clusterOf(after) || holdsClaim(before) != holdsClaim(after):
		r.wakeWithRivals(after, q)
	case (reason == hcov1.ReasonFailed || reason == hcov1.ReasonBlocked) && !equality.Semantic.DeepEqual(before.Status, after.Status):
		// An error that is worded differently each time must not outrun the back-off.
		q.AddAfter(request, time.Second)
	default:
		q.Add(request)
	}
}

func (r *reconciler) wakeWithRivals(object client.Object, q queue) {
	q.Add(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(object)})
	for _, request := range slices.Concat(r.find(refusedTerm), r.find(clusterOf(object.(*hcov1.HyperConverged)).String())) {
		q.Add(request)
	}
}

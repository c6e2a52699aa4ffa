// Package collector does two jobs of a cluster's controller manager: it deletes
// objects whose owners are gone, and it empties deleted namespaces.
package collector

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

const workers = 4

// errPending asks for another look later, without being a failure.
var errPending = errors.New("waiting for other objects to go")

// key names an object in the queue.
type key struct {
	kind schema.GroupKind
	name cache.ObjectName
}

// item is an object's metadata together with its kind.
type item struct {
	*metav1.PartialObjectMetadata
	kind *kind
}

func (i item) key() key { return key{i.kind.groupKind(), cache.MetaObjectToName(i)} }

// Collector watches the metadata of every served kind.
type Collector struct {
	client metadata.Interface
	crds   cache.SharedIndexInformer
	log    *slog.Logger
	queue  workqueue.TypedRateLimitingInterface[key]

	mu    sync.RWMutex
	kinds map[schema.GroupKind]*kind
}

// New returns a collector that learns of custom kinds from crds, an informer that the caller runs.
func New(config *rest.Config, crds cache.SharedIndexInformer, log *slog.Logger) (*Collector, error) {
	client, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &Collector{client: client, crds: crds, log: log, kinds: map[schema.GroupKind]*kind{}}, nil
}

// Run works until the context ends.
func (c *Collector) Run(ctx context.Context) error {
	c.queue = workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[key](20*time.Millisecond, 5*time.Second))
	var running sync.WaitGroup
	defer running.Wait()
	defer c.queue.ShutDown()

	known, err := c.followKinds(ctx)
	if err != nil {
		return err
	}
	// An unknown kind could hold a dependent, or the last object of a namespace.
	if cache.WaitForCacheSync(ctx.Done(), known) {
		for range workers {
			running.Go(func() { c.work(ctx) })
		}
	}
	<-ctx.Done()
	return nil
}

func (c *Collector) work(ctx context.Context) {
	for {
		k, closed := c.queue.Get()
		if closed {
			return
		}
		if err := c.settle(ctx, k); err == nil {
			c.queue.Forget(k)
		} else {
			if !errors.Is(err, errPending) && !apierrors.IsConflict(err) && ctx.Err() == nil {
				c.log.Warn("Garbage collection failed and will be tried again", "kind", k.kind, "object", k.name, "error", err)
			}
			c.queue.AddRateLimited(k)
		}
		c.queue.Done(k)
	}
}

func (c *Collector) settle(ctx context.Context, k key) error {
	obj, ok := c.cached(k)
	switch {
	case !ok:
		return nil
	case obj.DeletionTimestamp == nil:
		return c.collect(ctx, obj)
	default:
		return c.finalize(ctx, obj)
	}
}

func (c *Collector) api(obj item) metadata.ResourceInterface {
	return c.client.Resource(obj.kind.GroupVersionResource).Namespace(obj.Namespace)
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

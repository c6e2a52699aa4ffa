package kube

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Waker is a controller's source for news that comes from outside the API
// server. Before the controller starts, news is dropped: it then looks at
// everything anyway.
type Waker struct {
	mu    sync.RWMutex
	queue workqueue.TypedRateLimitingInterface[reconcile.Request]
}

// Start implements source.Source.
func (w *Waker) Start(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.queue = queue
	return nil
}

// Wake asks for a pass over each object. It never blocks.
func (w *Waker) Wake(requests ...reconcile.Request) {
	w.mu.RLock()
	defer w.mu.RUnlock()
	if w.queue == nil {
		return
	}
	for _, request := range requests {
		w.queue.Add(request)
	}
}

// EveryReplica is work that runs whether or not this replica leads.
type EveryReplica func(context.Context) error

// Start implements manager.Runnable.
func (run EveryReplica) Start(ctx context.Context) error { return run(ctx) }

// NeedLeaderElection implements manager.LeaderElectionRunnable.
func (EveryReplica) NeedLeaderElection() bool { return false }

// PromptRetries is a backoff that stops at half a minute, where the default goes on to over a quarter of an hour.
func PromptRetries() workqueue.TypedRateLimiter[reconcile.Request] {
	return workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](50*time.Millisecond, 30*time.Second)
}

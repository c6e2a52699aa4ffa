package hub

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/peers"
)

// warmUpLimit is well within the ten minutes after which Kubernetes calls a rollout stuck.
const warmUpLimit = 5 * time.Minute

// warmUp is the time in which a new replica leaves hosts to an older one, while it fetches the base images.
type warmUp struct {
	*hub
	began time.Time
	// over keeps a BaseImage that is added later from taking replicas out of service.
	over atomic.Bool
}

func (w *warmUp) lasts(ctx context.Context) bool {
	if !w.over.Load() && (time.Since(w.began) > warmUpLimit || w.images.Bases.Settled() || !w.hasOlderReplica(ctx)) {
		w.over.Store(true)
	}
	return !w.over.Load()
}

// hasOlderReplica is false for one of any set of replicas, so they never all wait. It is also false in doubt.
func (w *warmUp) hasOlderReplica(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	var leases coordinationv1.LeaseList
	if !w.LeaderElection || w.live.List(ctx, &leases, client.InNamespace(w.Namespace), client.HasLabels{peers.Label}) != nil {
		return false
	}
	own := slices.IndexFunc(leases.Items, func(lease coordinationv1.Lease) bool {
		return lease.Spec.HolderIdentity != nil && *lease.Spec.HolderIdentity == w.replica.Address
	})
	return own >= 0 && slices.ContainsFunc(leases.Items, func(lease coordinationv1.Lease) bool {
		renewed, seconds := lease.Spec.RenewTime, lease.Spec.LeaseDurationSeconds
		alive := renewed != nil && seconds != nil && time.Since(renewed.Time) < time.Duration(*seconds)*time.Second
		return alive && lease.CreationTimestamp.Before(&leases.Items[own].CreationTimestamp)
	})
}

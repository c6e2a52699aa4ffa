// Package peers lets the replicas of a hub find each other, so that the leader
// hears of the hosts that speak to the others, and of the images that they serve.
package peers

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/keyring"
	"github.com/rackwake/rackwake/internal/presence"
	"github.com/rackwake/rackwake/internal/token"
)

// Label marks the Leases by which replicas announce themselves.
const Label = "rackwake.dev/replica"

const (
	renewInterval = 5 * time.Second
	// A replica sends its hosts away well before the leader stops waiting for it.
	isolatedAfter, leaseDuration = 15 * time.Second, 30 * time.Second
)

// Replica is this process among its peers.
type Replica struct {
	// Address is the host and port at which peers reach the HTTPS listener.
	Address   string
	Namespace string
	// ServerName and CA say how a peer's certificate is checked, which is as hosts check it.
	ServerName string
	CA         func() string
	Live       client.Client
	Keys       *keyring.Ring
	Presence   *presence.Table
	ImageReads Sightings
	Log        *slog.Logger

	renewed atomic.Pointer[time.Time]
}

// Isolated reports whether the API server has been out of reach for so long that the cache cannot be trusted.
func (r *Replica) Isolated() bool {
	renewed := r.renewed.Load()
	return renewed != nil && time.Since(*renewed) > isolatedAfter
}

func (r *Replica) lease() *coordinationv1.Lease {
	return &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: "rackwake-replica-" + token.HandleOf([]byte(r.Address)).String(), Labels: map[string]string{Label: "true"}},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: &r.Address, LeaseDurationSeconds: new(int32(leaseDuration.Seconds())), RenewTime: new(metav1.NowMicro())},
	}
}

// Renew announces the replica. It must succeed once before any host is served.
func (r *Replica) Renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, renewInterval)
	defer cancel()
	lease, stored := r.lease(), r.lease()
	err := r.Live.Get(ctx, client.ObjectKeyFromObject(lease), stored)
	if lease.ResourceVersion = stored.ResourceVersion; apierrors.IsNotFound(err) {
		err = r.Live.Create(ctx, lease)
	} else if err == nil {
		err = r.Live.Update(ctx, lease)
	}
	if err == nil {
		r.renewed.Store(new(time.Now()))
	}
	return err
}

// Announce renews until the context ends, and then withdraws.
func (r *Replica) Announce(ctx context.Context) error {
	for complained := false; ; {
		select {
		case <-ctx.Done():
			leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
			defer cancel()
			_ = r.Live.Delete(leaving, r.lease()) // Else the leader removes it.
			return nil
		case <-time.After(renewInterval):
		}
		if err := r.Renew(ctx); r.Isolated() && !complained {
			r.Log.Warn("this replica is cut off from the API server, and sends hosts to the others", "error", err)
		}
		complained = r.Isolated()
	}
}

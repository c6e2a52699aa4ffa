package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/fleet"
)

// follow shows all hosts in scope, and again after each change, until that reports the end.
func (s *scope) follow(ctx context.Context, show func([]*fleet.Host) (done bool, err error)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changed := make(chan struct{}, 1)
	for watching := false; ; watching = true {
		began := time.Now()
		hosts, err := s.list(ctx)
		if err != nil && !s.answered {
			return cmp.Or(ctx.Err(), err)
		}
		if s.readFailed(ctx, err) {
			began = time.Now() // The time until a failure says nothing of the fleet's size.
		} else if done, err := show(hosts); done || err != nil {
			return err
		}
		if !watching {
			go s.watch(ctx, v1beta1.GroupVersion.WithKind("AgentList"), changed)
			go s.watch(ctx, metal3.GroupVersion.WithKind("BareMetalHostList"), changed)
		}
		// A large fleet is listed less often, so that watching it costs the server little.
		time.Sleep(max(200*time.Millisecond, 4*time.Since(began)))
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-changed:
		case <-time.After(max(5*time.Second, 20*time.Since(began))): // Durations on show keep counting.
		}
	}
}

// watch signals each change, and each new start of the watch, since that may have missed one.
func (s *scope) watch(ctx context.Context, kind schema.GroupVersionKind, changed chan<- struct{}) {
	signal := func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	for ctx.Err() == nil {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(kind)
		if events, err := s.api.Watch(ctx, list, client.InNamespace(s.namespace)); err == nil {
			for range events.ResultChan() {
				signal()
			}
		}
		signal()
		time.Sleep(2 * time.Second)
	}
}

// hubPatience is how long a command waits for the hub to react.
const hubPatience = time.Minute

// awaitHost reads a host until it meets a condition.
func (s *scope) awaitHost(ctx context.Context, h *fleet.Host, met func(*fleet.Host) bool) (fresh *fleet.Host, err error) {
	err = wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		fresh, err = fleet.Get(ctx, s.api, client.ObjectKeyFromObject(h.Object()))
		if apierrors.IsNotFound(err) {
			return false, err
		}
		return !s.readFailed(ctx, err) && met(fresh), nil
	})
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("nothing has happened to %s in time; see \"rackwake why %s\"", h.Title(), h.ID())
	}
	return fresh, err
}

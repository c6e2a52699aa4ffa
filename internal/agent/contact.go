package agent

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/rackwake/rackwake/internal/agent/backoff"
	"github.com/rackwake/rackwake/internal/agent/hubclient"
	"github.com/rackwake/rackwake/internal/version"
	"github.com/rackwake/rackwake/internal/wire"
)

// registration is the hub's answer to the count-th registration of this boot.
type registration struct {
	host  wire.Registered
	count int
	// clock is the time that the hub was told, and sent is when, by a clock that is never set.
	clock, sent time.Time
}

func (b *boot) registered() registration {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.registration
}

func (b *boot) retries() backoff.Backoff {
	return backoff.Backoff{First: b.timing.firstRetry, Max: b.timing.maxRetry}
}

// register replaces the stale-th registration, unless another goroutine has
// done so. It fails only when ctx ends.
func (b *boot) register(ctx context.Context, stale int) error {
	select {
	case b.registering <- struct{}{}:
		defer func() { <-b.registering }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for delays := b.retries(); b.registered().count == stale; {
		if err := b.registerOnce(ctx, stale == 0); err != nil {
			if err := b.pause(ctx, &delays, err); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *boot) registerOnce(ctx context.Context, first bool) error {
	// Until the hub is reached, the network cards may still be appearing.
	if first {
		inventory, err := b.Machine.Inventory(ctx)
		if err != nil {
			return err
		}
		id, err := HostID(inventory)
		if err != nil {
			return err
		}
		b.update(func() { b.inventory, b.hostID = inventory, id })
	}
	now := time.Now()
	request := wire.Registration{
		Protocol: wire.Protocol, AgentVersion: version.Version,
		BootID: b.bootID, SecretHash: b.secretHash, Clock: b.timing.clock().UTC(), Simulated: b.Simulated,
	}
	if b.Machine.CoreOSInstaller() != "" {
		request.Features = []wire.Feature{wire.FeatureCoreOSInstaller}
	}
	b.update(func() { request.HostID, request.Inventory = b.hostID, b.inventory })
	host, err := b.hub.Register(ctx, request)
	if err != nil {
		return err
	}
	b.Logger.Info("registered", "namespace", host.Namespace, "name", host.Name)
	sent := fingerprintOf(request.Inventory)
	b.update(func() {
		b.registration = registration{host: host, count: b.registration.count + 1, clock: request.Clock, sent: now}
		b.reported, b.hubError = sent, ""
		b.status.Namespace, b.status.Name = host.Namespace, host.Name
	})
	return nil
}

// reportClock registers again once NTP has set the clock, since the hub judges it by the last registration.
func (b *boot) reportClock(ctx context.Context) {
	last := b.registered()
	if b.timing.clock().UTC().Sub(last.clock.Add(time.Since(last.sent))).Abs() < time.Minute {
		return
	}
	select {
	case b.registering <- struct{}{}:
		defer func() { <-b.registering }()
	default:
		return
	}
	// Insisting would hold up a host whose image was revoked. The next scan tries again.
	if err := b.registerOnce(ctx, false); err != nil {
		b.Logger.Warn("cannot tell the hub that the clock was set", "error", err)
	}
}

// pause shows a failure and waits as long as its kind calls for.
func (b *boot) pause(ctx context.Context, delays *backoff.Backoff, failure error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	delay := delays.Next()
	if refusal, ok := errors.AsType[*hubclient.Refusal](failure); ok {
		if refusal.Status == http.StatusUnauthorized && b.registered().count > 0 {
			// A hub that is being restored forgets an image for a moment only.
			delay = min(3*delay, b.timing.refusedRetry)
		} else if !refusal.Temporary() {
			delay = backoff.Jitter(b.timing.refusedRetry)
		}
		if refusal.RetryAfter > 0 {
			// Added, not compared: hosts that were told the same time still spread out.
			delay += refusal.RetryAfter
		}
	}
	b.showHubError(failure)
	return backoff.Sleep(ctx, delay)
}

func (b *boot) showHubError(failure error) {
	b.update(func() {
		if b.hubError != failure.Error() {
			b.Logger.Warn("no contact with the hub", "error", failure)
		}
		b.hubError = failure.Error()
	})
}

// call makes a request on a host's route until it succeeds, the hub refuses it
// for good, or ctx ends. A hub that does not know this boot is told of it again.
func (b *boot) call(ctx context.Context, request func(wire.Registered) error) error {
	delays := b.retries()
	for unknown := 0; ; {
		current := b.registered()
		err := request(current.host)
		refusal, refused := errors.AsType[*hubclient.Refusal](err)
		switch {
		case err == nil:
			b.update(func() { b.hubError = "" })
			return nil
		case refused && refusal.Status == http.StatusUnauthorized:
			if unknown++; unknown > 1 {
				b.showHubError(err)
				if err := backoff.Sleep(ctx, delays.Next()); err != nil {
					return err
				}
			}
			err = b.register(ctx, current.count)
		case refused && !refusal.Temporary():
			return err
		default:
			err = b.pause(ctx, &delays, err)
		}
		if err != nil {
			return err
		}
	}
}

// poll follows the desired state until ctx ends.
func (b *boot) poll(ctx context.Context) {
	delays := b.retries()
	revision := ""
	for ctx.Err() == nil {
		began := time.Now()
		var desired wire.Desired
		known := revision
		err := b.call(ctx, func(host wire.Registered) (err error) {
			desired, err = b.hub.Desired(ctx, host, known)
			// After a failure, ask for an answer at once: it ends the error on the console.
			known = ""
			return err
		})
		if err != nil {
			revision = ""
			_ = b.pause(ctx, &delays, err) // The loop ends with ctx.
			continue
		}
		b.update(func() { b.follow(desired) })
		if desired.Revision == revision && time.Since(began) < time.Second {
			// A hub that does not hold polls, as when it shuts down, must not be flooded.
			_ = backoff.Sleep(ctx, delays.Next())
		} else {
			delays.Reset()
		}
		revision = desired.Revision
	}
}

// follow takes in a desired state. The lock is held.
func (b *boot) follow(desired wire.Desired) {
	b.status.Hostname, b.status.State, b.status.StateInfo = desired.Hostname, desired.State, desired.StateInfo
	// A hub that forgot this boot has forgotten its test too.
	if test := (endpointTest{desired.EndpointTest, b.registration.count}); test != b.endpointTest {
		b.endpointTest = test
		wake(b.testAsked)
	}
	if b.erasure != nil && (desired.Erase == nil || desired.Erase.ID != b.erasure.ID) {
		b.withdrawErasure()
	}
	if b.erasure = desired.Erase; b.erasure != nil {
		wake(b.offered)
	}
	offer := desired.Install
	if b.named = ""; offer != nil {
		b.named = offer.Attempt
	}
	if a := b.active; a != nil && !a.claimed && (offer == nil || offer.Attempt != a.offer.Attempt) {
		a.withdraw()
		// The offer may come back: the answer can be that of a replica that lags.
		delete(b.seen, a.offer.Attempt)
	}
	if offer == nil || b.seen[offer.Attempt] {
		if b.pending != nil && b.active == nil {
			b.status.Stage = ""
		}
		b.pending = nil
		return
	}
	b.pending = offer
	if b.active == nil {
		b.status.Stage, b.status.Info = wire.StageStarting, ""
	}
	wake(b.offered)
}

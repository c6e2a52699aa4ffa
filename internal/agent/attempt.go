package agent

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/rackwake/rackwake/internal/agent/backoff"
	"github.com/rackwake/rackwake/internal/agent/hubclient"
	"github.com/rackwake/rackwake/internal/agent/install"
	"github.com/rackwake/rackwake/internal/agent/osimage"
	"github.com/rackwake/rackwake/internal/wire"
)

const (
	interimReportTimeout = 5 * time.Second
	// maxInfoBytes keeps a report under wire.MaxMessageBytes however it is escaped.
	maxInfoBytes = 2000
)

// errWithdrawn ends an attempt with nothing written and nothing to report.
var errWithdrawn = errors.New("the offer was withdrawn")

// attempt is an offer that is being acted on.
type attempt struct {
	offer    wire.Offer
	withdraw context.CancelFunc
	// claimed is guarded by the boot's lock. Once it is set, nothing that the
	// hub says stops the write.
	claimed bool
}

// takeOffer acts on the pending offer, and reports whether a disk was installed.
func (b *boot) takeOffer(ctx context.Context) (wire.Disk, bool) {
	offered, withdraw := context.WithCancel(ctx)
	defer withdraw()
	var a *attempt
	b.update(func() {
		if b.pending == nil {
			return
		}
		a = &attempt{offer: *b.pending, withdraw: withdraw}
		b.active, b.pending, b.seen[a.offer.Attempt] = a, nil, true
		b.status.Stage, b.status.Info, b.installError = wire.StageStarting, "", ""
	})
	if a == nil {
		return wire.Disk{}, false
	}
	log := b.Logger.With("attempt", a.offer.Attempt)
	log.Info("starting the install", "disk", a.offer.Disk.ID)

	delete(b.outcomes.failures, a.offer.Attempt)
	installed, err := b.install(offered, a)
	switch {
	case err == nil:
		b.setStage(wire.StageRebooting, "")
		log.Info("the disk is written")
		b.rescan(ctx) // If the hub asks who this is, the answer shows the receipt.
		b.uploadLog(ctx)
		b.reportOutcome(ctx, wire.Progress{Attempt: a.offer.Attempt, Stage: wire.StageRebooting}, b.timing.lastReportPatience)
		return installed, true
	case errors.Is(err, errWithdrawn) || offered.Err() != nil:
		log.Info("the install was called off")
		b.setStage("", "")
	default:
		log.Error("the install failed", "error", err)
		message := shortened(err)
		b.update(func() { b.status.Stage, b.status.Info, b.installError = wire.StageFailed, message, message })
		// The inventory goes first, so that the next offer pins the disk as it is now.
		b.syncInventory(ctx)
		b.uploadLog(ctx)
		b.reportOutcome(ctx, b.outcomes.fail(a.offer.Attempt, message), b.timing.lastReportPatience)
	}
	b.update(func() { b.active = nil })
	return wire.Disk{}, false
}

func shortened(err error) string {
	return strings.ToValidUTF8(err.Error()[:min(len(err.Error()), maxInfoBytes)], "")
}

func (b *boot) setStage(stage wire.Stage, info string) {
	b.update(func() { b.status.Stage, b.status.Info = stage, info })
}

func (b *boot) install(ctx context.Context, a *attempt) (wire.Disk, error) {
	downloads := b.hub.DownloadClient()
	defer downloads.CloseIdleConnections()

	stopReports := b.reportProgress(ctx, a, b.timing.slowPreflight)
	job, err := install.Prepare(ctx, b.Machine, osimage.Fetcher{Client: downloads}, a.offer)
	stopReports()
	if err != nil {
		return wire.Disk{}, err
	}
	defer job.Close()

	target := job.Disk()
	grant, err := b.claim(ctx, a, target.Pin())
	if err != nil {
		return wire.Disk{}, err
	}
	b.setStage(wire.StageWriting, "0%")
	defer b.reportProgress(ctx, a, 0)()
	return target, job.Write(grant.Files, func(percent int) { b.setStage(wire.StageWriting, fmt.Sprintf("%d%%", percent)) })
}

func (b *boot) claim(ctx context.Context, a *attempt, found wire.DiskPin) (grant wire.Grant, err error) {
	err = b.call(ctx, func(host wire.Registered) (err error) {
		grant, err = b.hub.Claim(ctx, host, wire.Claim{Attempt: a.offer.Attempt, BootID: b.bootID, Disk: found})
		return err
	})
	if refusal, ok := errors.AsType[*hubclient.Refusal](err); ok && refusal.Status == http.StatusConflict {
		// The hub holds on to a claim whose grant was lost, until it hears that nothing came of it.
		b.outcomes.fail(a.offer.Attempt, shortened(fmt.Errorf("the disk was not written, since %w", err)))
		return grant, errWithdrawn
	} else if err != nil {
		return grant, fmt.Errorf("the disk was not written, since %w; see the hub's log", err)
	}
	// Under the lock, a withdrawal comes either before this or not at all.
	b.update(func() {
		if ctx.Err() != nil {
			err = errWithdrawn
		}
		a.claimed = err == nil
	})
	return grant, err
}

// reportProgress tells the hub of the stage after a delay, and then of changes,
// in the background. A lost report is made up for by the next. The returned
// function stops it and waits, so that no report overtakes a later one.
func (b *boot) reportProgress(ctx context.Context, a *attempt, delay time.Duration) (stop func()) {
	waiting, cancel := context.WithCancel(ctx)
	var reporter sync.WaitGroup
	reporter.Go(func() {
		if delay > 0 && backoff.Sleep(waiting, delay) != nil {
			return
		}
		var sent wire.Progress
		for {
			now := wire.Progress{Attempt: a.offer.Attempt}
			b.update(func() { now.Stage, now.Info = b.status.Stage, b.status.Info })
			if now != sent && b.reportOnce(ctx, now) == nil {
				sent = now
			}
			if backoff.Sleep(waiting, b.timing.progressInterval) != nil {
				return
			}
		}
	})
	return func() {
		cancel()
		reporter.Wait()
	}
}

func (b *boot) reportOnce(ctx context.Context, progress wire.Progress) error {
	ctx, cancel := context.WithTimeout(ctx, interimReportTimeout)
	defer cancel()
	return b.hub.Report(ctx, b.registered().host, progress)
}

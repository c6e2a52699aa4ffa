package agent

import (
	"context"
	"log/slog"
	"time"

	"github.com/rackwake/rackwake/internal/wire"
)

// outcomes holds how this boot's work ended, by ID. A hub may miss a report, or forget it in a restore.
type outcomes struct {
	failures map[string]wire.Progress
	erasures map[string]wire.EraseResult
	// logTries is how often the log is yet to be sent, until the hub takes it.
	logTries int
}

// maxLogTries outlasts a crowd of failures, and gives up on a hub whose store is broken.
const maxLogTries = 15

func (o outcomes) fail(attempt, cause string) wire.Progress {
	o.failures[attempt] = wire.Progress{Attempt: attempt, Stage: wire.StageFailed, Info: cause}
	return o.failures[attempt]
}

// repeatOutcomes reports the end of any work that the hub still asks for.
func (b *boot) repeatOutcomes(ctx context.Context) {
	var attempt, erasure string
	b.update(func() {
		if attempt = b.named; b.erasure != nil {
			erasure = b.erasure.ID
		}
	})
	if failure, ended := b.outcomes.failures[attempt]; ended {
		b.reportOutcome(ctx, failure, interimReportTimeout)
	}
	if result, ended := b.outcomes.erasures[erasure]; ended {
		b.reportErasure(ctx, result, interimReportTimeout)
	}
	if b.outcomes.logTries > 0 {
		b.tryLog(ctx)
	}
}

// uploadLog comes before the outcome, after which the hub may no longer know this boot.
func (b *boot) uploadLog(ctx context.Context) {
	b.outcomes.logTries = maxLogTries
	b.tryLog(ctx)
}

func (b *boot) tryLog(ctx context.Context) {
	if b.outcomes.logTries--; b.Log == nil || deliver(ctx, b, b.hub.PutLog, b.Log(), interimReportTimeout, slog.String("report", "log")) {
		b.outcomes.logTries = 0
	}
}

func (b *boot) reportOutcome(ctx context.Context, progress wire.Progress, patience time.Duration) {
	deliver(ctx, b, b.hub.Report, progress, patience, slog.Any("stage", progress.Stage))
}

func (b *boot) reportErasure(ctx context.Context, result wire.EraseResult, patience time.Duration) {
	deliver(ctx, b, b.hub.ReportErasure, result, patience, slog.String("erasure", result.ID))
}

// deliver keeps sending a report until the hub takes it or the patience ends.
func deliver[T any](ctx context.Context, b *boot, send func(context.Context, wire.Registered, T) error, report T, patience time.Duration, about slog.Attr) (taken bool) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := b.call(ctx, func(host wire.Registered) error { return send(ctx, host, report) })
	if err != nil {
		b.Logger.Warn("the hub did not take the report", about, "error", err)
	}
	return err == nil
}

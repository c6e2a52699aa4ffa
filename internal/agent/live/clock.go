//go:build linux

package live

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"github.com/beevik/ntp"
	"golang.org/x/sys/unix"

	"github.com/rackwake/rackwake/internal/agent/backoff"
	"github.com/rackwake/rackwake/internal/wire"
)

const (
	ntpTimeout   = 2 * time.Second
	syncInterval = 15 * time.Minute
	// leastStep is the error below which the clock is left alone.
	leastStep = 500 * time.Millisecond
)

// lastRound holds what keepTime last found, as []wire.TimeSource. A system has one clock.
var lastRound atomic.Value

func timeSources() []wire.TimeSource {
	states, _ := lastRound.Load().([]wire.TimeSource)
	return states
}

// keepTime follows the first source that answers, and closes tried after its first round.
func keepTime(ctx context.Context, sources func() []string, tried chan<- struct{}, log *slog.Logger) {
	retries := backoff.Backoff{First: 4 * time.Second, Max: syncInterval}
	for ctx.Err() == nil {
		pause := retries.Next()
		var states []wire.TimeSource
		for _, source := range sources() {
			if err := syncClock(source, log); err != nil {
				log.Warn("cannot take the time from a server", "server", source, "error", err)
				states = append(states, wire.TimeSource{Name: source, State: wire.TimeUnreachable})
				continue
			}
			pause, states = syncInterval, append(states, wire.TimeSource{Name: source, State: wire.TimeSynced})
			break
		}
		lastRound.Store(states)
		if tried != nil {
			close(tried)
			tried = nil
		}
		_ = backoff.Sleep(ctx, pause) // The loop ends with ctx.
	}
}

func syncClock(source string, log *slog.Logger) error {
	answer, err := ntp.QueryWithOptions(source, ntp.QueryOptions{Timeout: ntpTimeout})
	if err == nil {
		err = answer.Validate()
	}
	if err != nil || answer.ClockOffset.Abs() < leastStep {
		return err
	}
	now := time.Now().Add(answer.ClockOffset).UTC()
	if err := unix.Settimeofday(new(unix.NsecToTimeval(now.UnixNano()))); err != nil {
		return err
	}
	log.Info("set the clock", "server", source, "step", answer.ClockOffset)
	// The installed system starts from this clock, and needs the time to check certificates.
	if err := setHardwareClock(now); err != nil {
		log.Warn("cannot set the hardware clock", "error", err)
	}
	return nil
}

func setHardwareClock(now time.Time) error {
	clock, err := os.Open("/dev/rtc0")
	if err != nil {
		return err
	}
	return errors.Join(unix.IoctlSetRTCTime(int(clock.Fd()), &unix.RTCTime{
		Year: int32(now.Year() - 1900), Mon: int32(now.Month() - 1), Mday: int32(now.Day()),
		Hour: int32(now.Hour()), Min: int32(now.Minute()), Sec: int32(now.Second()),
	}), clock.Close())
}

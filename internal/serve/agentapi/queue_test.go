package agentapi

import (
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

const usualWork = 80 * time.Millisecond

func TestCrowdsLeaveRoomForAnotherSenderAndHardlyDelayIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue()
		var crowds sync.WaitGroup
		for i, want := range []int64{1536, 384, 96, 24} {
			var refused atomic.Int64
			for range maxQueued {
				crowds.Go(func() {
					if !q.run(t.Context(), strconv.Itoa(i), func() { time.Sleep(usualWork) }) {
						refused.Add(1)
					}
				})
			}
			if synctest.Wait(); maxQueued-refused.Load() != want {
				t.Errorf("crowd %d has %d places, not %d", i, maxQueued-refused.Load(), want)
			}
		}
		if began := time.Now(); !q.run(t.Context(), "another", func() {}) || time.Since(began) > 4*usualWork {
			t.Errorf("another sender was refused, or waited for %v", time.Since(began))
		}
		if crowds.Wait(); len(q.lines) > 0 || q.total > 0 {
			t.Errorf("%d lines and %d requests are left", len(q.lines), q.total)
		}
	})
}

func TestNoWorkBeginsAfterItsHostHasGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue()
		var slow sync.WaitGroup
		for range routineWorkers {
			slow.Go(func() { q.run(t.Context(), "slow", func() { time.Sleep(time.Hour) }) })
		}
		synctest.Wait()
		for _, sender := range []string{"slow", "another"} {
			if began := time.Now(); q.run(t.Context(), sender, func() {}) || time.Since(began) != longestQueueing {
				t.Errorf("work of %s ran, or waited for %v", sender, time.Since(began))
			}
		}
		slow.Wait()
	})
}

// The clock is a fake one. A crowd connects at a thousand hosts a second, and meanwhile the work is slower.
func TestACrowdLeavesTheWorkersNoIdleTime(t *testing.T) {
	for _, wave := range []struct{ hosts, slowdown, refusalsEach int }{{3_000, 3, 1}, {10_000, 3, 1}, {10_000, 1, 2}, {20_000, 2, 2}} {
		synctest.Test(t, func(t *testing.T) {
			q, began := newQueue(), time.Now()
			var hosts sync.WaitGroup
			var worked, refusals atomic.Int64
			work := func() {
				takes := usualWork
				if time.Since(began) < time.Duration(wave.hosts)*time.Millisecond {
					takes *= time.Duration(wave.slowdown)
				}
				time.Sleep(takes)
				worked.Add(int64(takes))
			}
			for range wave.hosts {
				hosts.Go(func() {
					for !q.run(t.Context(), "crowd", work) {
						refusals.Add(1)
						time.Sleep(q.book("crowd").Truncate(time.Second) + time.Second)
					}
				})
				time.Sleep(time.Millisecond)
			}
			hosts.Wait()
			busy := time.Duration(worked.Load()) / routineWorkers
			if took := time.Since(began); took > busy+busy/10 || int(refusals.Load()) > wave.hosts*wave.refusalsEach {
				t.Errorf("%+v: %v of work took %v, with %d refusals", wave, busy, took, refusals.Load())
			}
		})
	}
}

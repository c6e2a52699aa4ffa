package agentapi

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestRefusedHostsComeBackAheadOfThePaceOfTheWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s schedule
		lastOf := func(hosts int, cost time.Duration) (last time.Duration) {
			for range 8 * costSamples {
				s.worked(cost)
			}
			for range hosts {
				last = s.book("crowd", 0)
			}
			return last
		}
		// The workers need ten seconds for a thousand hosts.
		if last := lastOf(1000, 160*time.Millisecond); last < 2400*time.Millisecond || last > 3400*time.Millisecond {
			t.Errorf("the thousandth host is to wait for %v", last)
		}
		if wait := s.book("another", 0); wait > 10*time.Millisecond {
			t.Errorf("one sender's crowd delays another by %v", wait)
		}
		if last := lastOf(1, 16*time.Millisecond); last > time.Second {
			t.Errorf("the work has become ten times as quick, and a host is to wait for %v", last)
		}
		lastOf(50_000, 160*time.Millisecond)
		var quarters [4]int
		for range 3000 {
			wait := s.book("crowd", 0)
			if wait > longestWait {
				t.Fatalf("a host is to wait for %v", wait)
			}
			quarters[4*(wait-1)/longestWait]++
		}
		if quarters[0] > 0 || slices.Min(quarters[1:]) < 750 {
			t.Errorf("hosts past the longest wait come back in its quarters as %v", quarters)
		}
		time.Sleep(longestWait + time.Second)
		if wait := s.book("crowd", 0); wait > 10*time.Millisecond || s.booked.count() != 1 {
			t.Errorf("after the crowd has gone, a host waits for %v, and %d are remembered", wait, s.booked.count())
		}
	})
}

func TestAPauseOfTheAPIServerSendsNoHostAwayForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s schedule
		for range 8 * costSamples {
			s.worked(160 * time.Millisecond)
		}
		for range 1000 {
			s.book("crowd", 0)
		}
		for range routineWorkers {
			s.worked(time.Second)
		}
		if wait := s.book("crowd", 0); wait > 5*time.Second {
			t.Errorf("the work ahead of a host takes ten seconds, and it is to wait for %v", wait)
		}
	})
}

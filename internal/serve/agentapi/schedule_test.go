package agentapi

import (
	"testing"
	"time"
)

func TestRefusedHostsComeBackAtThePaceOfTheWork(t *testing.T) {
	var s schedule
	for range 200 {
		s.worked(160 * time.Millisecond)
	}
	now, last := time.Unix(1_800_000_000, 0), time.Duration(0)
	for range 1000 {
		last = s.book("crowd", now)
	}
	// The workers need ten seconds for a thousand hosts.
	if last < 8*time.Second || last > 10*time.Second {
		t.Errorf("the thousandth host is to wait for %v", last)
	}
	if wait := s.book("another", now); wait > 10*time.Millisecond {
		t.Errorf("one sender's crowd delays another by %v", wait)
	}
	for range 20_000 {
		last = s.book("crowd", now)
	}
	if last != longestWait {
		t.Errorf("the longest wait is %v", last)
	}
	if wait := s.book("crowd", now.Add(longestWait+time.Second)); wait > 10*time.Millisecond || len(s.booked) != 1 {
		t.Errorf("after the crowd has gone, a host waits for %v, and %d senders are remembered", wait, len(s.booked))
	}
}

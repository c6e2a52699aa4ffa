package agentapi

import (
	"sync"
	"time"
)

// longestWait bounds Retry-After, since the estimate behind it grows stale.
const longestWait = 2 * time.Minute

// schedule tells each host that is turned away when to come back. A whole site
// that retried every few seconds would spend the hub's time on refusals.
type schedule struct {
	mu sync.Mutex
	// cost is a running mean of the time that one piece of work takes.
	cost time.Duration
	// booked is, for each sender, the last time that was given out. One sender's crowd thus delays no other.
	booked  map[string]time.Time
	sweptAt time.Time
}

func (s *schedule) worked(took time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cost += (took - s.cost) / 16
}

func (s *schedule) book(sender string, now time.Time) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now.Sub(s.sweptAt) > longestWait {
		kept := map[string]time.Time{}
		for name, last := range s.booked {
			if last.After(now) {
				kept[name] = last
			}
		}
		s.booked, s.sweptAt = kept, now
	}
	// A little ahead of the measured pace, so that the workers never wait for hosts, and few are turned away twice.
	wait := min(max(s.booked[sender].Sub(now), 0)+s.cost/routineWorkers*7/8, longestWait)
	s.booked[sender] = now.Add(wait)
	return wait
}

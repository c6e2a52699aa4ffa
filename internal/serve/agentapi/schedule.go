package agentapi

import (
	"math/rand/v2"
	"sync"
	"time"
)

// longestWait bounds Retry-After, since the estimate behind it grows stale.
const longestWait = 2 * time.Minute

// maxBooked bounds the timers. Past it a host is told a time that is not counted.
const maxBooked = 100_000

// costSamples outlasts a pause of the API server, which would else send a few hosts away for far too long.
const costSamples = 256

// schedule tells each host that is turned away when to come back. A whole site
// that retried every few seconds would spend the hub's time on refusals.
type schedule struct {
	mu sync.Mutex
	// cost is a running mean of the time that one piece of work takes.
	cost    time.Duration
	samples int
	// booked counts, for each sender, the times that have yet to come. One sender's crowd thus delays no other.
	booked tally
}

func (s *schedule) worked(took time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.samples = min(s.samples+1, costSamples)
	s.cost += (took - s.cost) / time.Duration(max(s.samples, routineWorkers))
}

// book takes the number of the sender's requests that are in the queue.
func (s *schedule) book(sender string, queued int) time.Duration {
	s.mu.Lock()
	pace := s.cost / routineWorkers
	s.mu.Unlock()
	// A host that comes early waits in the queue or costs one more refusal, and one that comes late leaves the workers idle.
	// Most are told while their crowd's handshakes slow the work to as little as a third. The jitter fills the gaps that an uneven pace leaves.
	ahead := time.Duration(queued+s.booked.of(sender)+1) * pace
	wait := ahead/3 - rand.N(ahead/12+1)
	if wait > longestWait {
		// If all these came back at the limit, the workers would stand idle before it and refuse most of them at it.
		wait = longestWait - rand.N(longestWait*3/4)
	}
	if leave, err := s.booked.enter(sender, maxBooked, maxBooked); err == nil {
		time.AfterFunc(wait, leave)
	}
	return wait
}

package agentapi

import (
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

type allowance struct {
	perSecond rate.Limit
	burst     int
	refusal   string
}

var (
	// A whole site may be powered on at once.
	registrationRate = allowance{200, 20000, "too many hosts are registering with this image; the limit is 200 a second after the first 20,000"}
	// An install makes about ten writes, and then one every ten seconds.
	hostRate = allowance{2, 120, "this host sends too much; the limit is 2 messages a second after the first 120"}
	// Anyone can send one, and each costs a read from the API server.
	unknownTokenRate = allowance{20, 200, "too many calls home have unknown tokens; the limit is 20 a second after the first 200"}
	// An API server that fails a whole site would else flood the hub's log.
	complaintRate = allowance{perSecond: 1, burst: 100}
)

const sweepInterval = time.Minute

// limits holds a token bucket per sender, for as long as it is not full.
type limits struct {
	mu      sync.Mutex
	buckets map[string]*rate.Limiter
	sweptAt time.Time
}

func (l *limits) allow(sender string, a allowance) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if now.Sub(l.sweptAt) > sweepInterval {
		kept := map[string]*rate.Limiter{}
		for name, bucket := range l.buckets {
			if bucket.TokensAt(now) < float64(bucket.Burst()) {
				kept[name] = bucket
			}
		}
		l.buckets, l.sweptAt = kept, now
	}
	if l.buckets[sender] == nil {
		l.buckets[sender] = rate.NewLimiter(a.perSecond, a.burst)
	}
	if !l.buckets[sender].AllowN(now, 1) {
		return problem{http.StatusTooManyRequests, a.refusal}
	}
	return nil
}

package infraenv

import (
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A new URL makes consumers reboot hosts, so edits are folded until they pause.
const (
	quietPeriod  = 500 * time.Millisecond
	longestBurst = 30 * time.Second
)

type burst struct{ first, last time.Time }

type bursts struct {
	mu      sync.Mutex
	ongoing map[client.ObjectKey]burst
}

func (b *bursts) note(key client.ObjectKey) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ongoing == nil {
		b.ongoing = map[client.ObjectKey]burst{}
	}
	now := time.Now()
	current, known := b.ongoing[key]
	if !known {
		current.first = now
	}
	b.ongoing[key] = burst{first: current.first, last: now}
}

// remaining returns how long to wait for further edits.
func (b *bursts) remaining(key client.ObjectKey) time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	current, known := b.ongoing[key]
	if !known {
		return 0
	}
	return min(quietPeriod-time.Since(current.last), longestBurst-time.Since(current.first))
}

func (b *bursts) forget(key client.ObjectKey) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.ongoing, key)
}

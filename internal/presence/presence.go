// Package presence remembers when each host was last heard from. It lives in
// memory, so that heartbeats cause no writes.
package presence

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/rackwake/rackwake/internal/host"
)

// A sighting is dropped at this many times the limit, since its host may never have got an Agent. No peer tells of one so old.
const keptLimits = 4

// Table is safe for concurrent use.
type Table struct {
	limit time.Duration

	mu sync.Mutex
	// since is when this table began to be relied on.
	since   time.Time
	seen    map[types.NamespacedName]sighting
	changed func(types.NamespacedName)
}

type sighting struct {
	at time.Time
	// lost is set once the silence has been announced.
	lost bool
}

// New returns a table in which a host is lost after this much silence.
func New(limit time.Duration, now time.Time) *Table {
	return &Table{limit: limit, since: now, seen: map[types.NamespacedName]sighting{}, changed: func(types.NamespacedName) {}}
}

// OnChange sets the function that hears when a host is found or lost. It must not block.
func (t *Table) OnChange(changed func(types.NamespacedName)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.changed = changed
}

// Touch notes that a host was heard from.
func (t *Table) Touch(key types.NamespacedName, at time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	last, known := t.seen[key]
	if known && !at.After(last.at) {
		return
	}
	t.seen[key] = sighting{at: at}
	if !known || at.Sub(last.at) >= t.limit || last.lost {
		t.changed(key)
	}
}

// Contact judges a host. While the table is too young to call it lost, it also
// returns how long that will last.
func (t *Table) Contact(key types.NamespacedName, now time.Time) (host.Contact, time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if last, known := t.seen[key]; known && now.Sub(last.at) < t.limit {
		return host.ContactRecent, 0
	}
	if left := t.limit - now.Sub(t.since); left > 0 {
		return host.ContactUnknown, left
	}
	return host.ContactLost, 0
}

// Since returns the hosts that were heard from after a moment, and when.
func (t *Table) Since(moment time.Time) map[types.NamespacedName]time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	heard := map[types.NamespacedName]time.Time{}
	for key, last := range t.seen {
		if last.at.After(moment) {
			heard[key] = last.at
		}
	}
	return heard
}

// Forget drops a host whose Agent has gone.
func (t *Table) Forget(key types.NamespacedName) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.seen, key)
}

// Distrust starts a full period in which no host is called lost. It is for a
// leader that is new, or that cannot hear from one of its peers.
func (t *Table) Distrust(now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.since = now
}

// Sweep announces the hosts that have fallen silent.
func (t *Table) Sweep(now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for key, last := range t.seen {
		if !last.lost && now.Sub(last.at) >= t.limit {
			t.seen[key] = sighting{at: last.at, lost: true}
			t.changed(key)
		} else if now.Sub(last.at) >= keptLimits*t.limit {
			delete(t.seen, key)
		}
	}
}

// Run sweeps until the context ends.
func (t *Table) Run(ctx context.Context) error {
	ticker := time.NewTicker(t.limit / 30)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			t.Sweep(time.Now())
		}
	}
}

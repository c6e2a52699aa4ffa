package blob

import (
	"fmt"
	"os"
	"sync"
)

// limitCheckBytes is how much a download of unknown size writes before it asks for room again.
const limitCheckBytes = 4 << 20

// quota books a download's whole size at its start. Else files that do not fit together would all stop short.
type quota struct {
	mu sync.Mutex
	// booked maps the digest of a running download to its size.
	booked  map[string]int64
	refused chan struct{}
}

// Crowded tells that a download did not fit the limit, so that a prune could help.
func (s *Store) Crowded() <-chan struct{} { return s.quota.refused }

// book holds room for a download of this size, until unbook.
func (s *Store) book(digest string, size int64) error {
	if s.Limit == 0 {
		return nil
	}
	q := &s.quota
	q.mu.Lock()
	defer q.mu.Unlock()
	sizes := map[string]int64{digest: size}
	for other, size := range q.booked {
		sizes[other] = max(sizes[other], size)
	}
	entries, _ := os.ReadDir(s.dir) // The next write tells of a directory that is gone.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			sizes[digestIn(entry.Name())] = max(sizes[digestIn(entry.Name())], info.Size())
		}
	}
	excess := -s.Limit
	for _, size := range sizes {
		excess += size
	}
	if excess > 0 {
		select {
		case q.refused <- struct{}{}:
		default:
		}
		return fmt.Errorf("the image cache would pass its limit by %d MiB; raise --data-size-limit, which is the chart's dataSizeLimit, or delete a BaseImage that no image has used for a day", excess>>20+1)
	}
	if q.booked == nil {
		q.booked = map[string]int64{}
	}
	q.booked[digest] = size
	return nil
}

func (s *Store) unbook(digest string) {
	s.quota.mu.Lock()
	defer s.quota.mu.Unlock()
	delete(s.quota.booked, digest)
}

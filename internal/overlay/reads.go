package overlay

import (
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/token"
)

// Touch notes that the image in a Secret was read, from this replica or from a peer.
func (s *Store) Touch(key client.ObjectKey, at time.Time) {
	entry, known := s.read.Load(key)
	if !known {
		if s.Secrets.Get(key) == nil {
			return // Nothing would remove the entry.
		}
		entry, _ = s.read.LoadOrStore(key, new(atomic.Int64))
	}
	if last := entry.(*atomic.Int64); at.Unix() > last.Load() {
		last.Store(at.Unix())
	}
}

// Since returns the Secrets whose images were read after a moment, and when.
func (s *Store) Since(moment time.Time) map[client.ObjectKey]time.Time {
	read := map[client.ObjectKey]time.Time{}
	for key, entry := range s.read.Range {
		if at := entry.(*atomic.Int64).Load(); at >= moment.Unix() {
			read[key.(client.ObjectKey)] = time.Unix(at, 0)
		}
	}
	return read
}

// lastRead is 0 for an image that nobody has asked for.
func (s *Store) lastRead(key client.ObjectKey) int64 {
	if entry, known := s.read.Load(key); known {
		return entry.(*atomic.Int64).Load()
	}
	return 0
}

// WasRead reports whether any of an image has been served. Only the leader knows of its peers' reads.
func (s *Store) WasRead(namespace string, claims token.Claims) bool {
	return s.lastRead(keyOf(namespace, claims)) != 0
}

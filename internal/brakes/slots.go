package brakes

import (
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// TurnText is in every message about a host that a cap or a pace holds back.
const TurnText = "waits for its turn"

// Slots lets a limited number of hosts do something at once. It lives in the
// leader's memory, and a new leader fills it from the hosts' records.
type Slots struct {
	// Limit is the number of slots; 0 is no limit.
	Limit int
	// Wake tells a waiting host that a slot may be free. It must not block.
	Wake func(client.ObjectKey)

	mu sync.Mutex
	// holders and waiters have no key in common.
	holders, waiters set
}

type set map[client.ObjectKey]struct{}

func (s *set) add(key client.ObjectKey) {
	if *s == nil {
		*s = set{}
	}
	(*s)[key] = struct{}{}
}

// Hold counts a host that is under way, even past the limit.
func (s *Slots) Hold(key client.ObjectKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.waiters, key)
	s.holders.add(key)
}

// Take reports whether the host has a slot, and whether that is new. A host without one waits.
func (s *Slots) Take(key client.ObjectKey) (held, fresh bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, held = s.holders[key]; held {
		return true, false
	}
	if s.Limit > 0 && len(s.holders) >= s.Limit {
		s.waiters.add(key)
		return false, false
	}
	delete(s.waiters, key)
	s.holders.add(key)
	return true, true
}

// Drop notes that a host neither has nor wants a slot.
func (s *Slots) Drop(key client.ObjectKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, held := s.holders[key]
	if _, waited := s.waiters[key]; !held && !waited {
		return
	}
	delete(s.holders, key)
	delete(s.waiters, key)
	free := s.Limit - len(s.holders)
	for waiter := range s.waiters {
		if free--; free < 0 {
			return
		}
		s.Wake(waiter)
	}
}

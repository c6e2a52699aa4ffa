package hoststore

import (
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/wire"
)

// briefing is all that a poll needs of one version of an Agent.
type briefing struct {
	version *v1beta1.Agent
	boot    host.Boot
	desired wire.Desired
	// finishing lets a host whose key is retired report on the disk that it has begun.
	finishing bool
}

// briefings keeps one for each host. A whole fleet polls in turn, so a list of recent records would miss every time.
type briefings struct {
	// cached returns the current version of an Agent, or nil.
	cached func(client.ObjectKey) *v1beta1.Agent

	mu    sync.Mutex
	known map[client.ObjectKey]*briefing
}

// Desired returns what the hub wants of a cached Agent, which may be nil, or
// ErrUnknown unless the secret is its latest boot's, under a key that stands. The result is shared, and must not be changed.
func (s *Store) Desired(agent *v1beta1.Agent, secret string) (wire.Desired, error) {
	if agent != nil {
		if b, err := s.briefings.of(agent); err == nil && b.boot.Admits(secret) && (b.finishing || !s.CutOff(b.boot)) {
			return b.desired, nil
		}
	}
	return wire.Desired{}, ErrUnknown
}

// CutOff reports whether a boot registered under a key that has been retired.
func (s *Store) CutOff(boot host.Boot) bool {
	return s.KeyStands != nil && boot.Key != "" && !s.KeyStands(boot.Key)
}

func (all *briefings) of(agent *v1beta1.Agent) (*briefing, error) {
	key := client.ObjectKeyFromObject(agent)
	all.mu.Lock()
	b := all.known[key]
	all.mu.Unlock()
	if b != nil && b.version == agent {
		return b, nil
	}
	record, err := RecordOf(agent)
	if err != nil {
		return nil, err
	}
	b = &briefing{version: agent, boot: record.Boot, finishing: record.Busy() || record.Underway() && record.Attempt.BootID == record.Boot.ID}
	if b.desired, err = host.Desired(agent, record); err != nil {
		return nil, err
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	// An Agent that has gone meanwhile would never be forgotten.
	if all.cached(key) == agent {
		if all.known == nil {
			all.known = map[client.ObjectKey]*briefing{}
		}
		all.known[key] = b
	}
	return b, nil
}

func (all *briefings) forget(key client.ObjectKey) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.known, key)
}

package brakes

import (
	"maps"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/kube"
)

// RemovalText is in every message about a host that Removals holds back.
const RemovalText = TurnText + " to be removed"

// Removals paces the deleted hosts that are taken out of service. Removing a Node takes no time, so Slots would hold none back.
// A turn ends after a minute, or those of an unreachable cluster would pile up and be used at once.
type Removals struct {
	// PerMinute is the number of turns; 0 is no limit.
	PerMinute int

	mu sync.Mutex
	// ends goes by the Agent's key, so that its BareMetalHost shares its turn.
	ends map[client.ObjectKey]time.Time
}

// Turn returns a waiting error unless the host has a turn, or gets one now.
func (r *Removals) Turn(agent client.ObjectKey, now time.Time) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.PerMinute == 0 || r.ends[agent].After(now) {
		return nil
	}
	maps.DeleteFunc(r.ends, func(_ client.ObjectKey, end time.Time) bool { return !end.After(now) })
	if len(r.ends) >= r.PerMinute {
		next := slices.MinFunc(slices.Collect(maps.Values(r.ends)), time.Time.Compare)
		return kube.Waiting(next.Sub(now), "it %s, since --max-removals is %d a minute", RemovalText, r.PerMinute)
	}
	if r.ends == nil {
		r.ends = map[client.ObjectKey]time.Time{}
	}
	r.ends[agent] = now.Add(time.Minute)
	return nil
}

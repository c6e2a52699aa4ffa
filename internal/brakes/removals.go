package brakes

import (
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/kube"
)

// Removals paces the deleted hosts that are taken out of service. Removing a Node
// takes no time, so Slots would hold none back. A new leader counts from zero.
type Removals struct {
	// PerMinute is how many may begin in any minute; 0 is no limit.
	PerMinute int

	mu sync.Mutex
	// begun holds Agents' keys, so that a host's several steps and tries count once.
	begun set
	// recent is when those of the last minute began, oldest first.
	recent []time.Time
}

// Begin returns a waiting error until the host has its turn.
func (r *Removals) Begin(agent client.ObjectKey, now time.Time) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, begun := r.begun[agent]; begun || r.PerMinute == 0 {
		return nil
	}
	r.recent = slices.DeleteFunc(r.recent, func(began time.Time) bool { return now.Sub(began) >= time.Minute })
	if len(r.recent) >= r.PerMinute {
		return kube.Waiting(time.Minute-now.Sub(r.recent[0]), "it %s, since --max-removals is %d a minute", TurnText, r.PerMinute)
	}
	r.begun.add(agent)
	r.recent = append(r.recent, now)
	return nil
}

// Forget drops a host that has gone. Its turn still counts for its minute.
func (r *Removals) Forget(agent client.ObjectKey) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.begun, agent)
}

package hoststore

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/presence"
)

// maxSwaps bounds the retries of a write that keeps losing to other writers.
const maxSwaps = 8

// ErrUnknown means that there is no such Agent, or that the credential is not its own.
var ErrUnknown = errors.New("the hub does not know this boot of this host")

// Store is safe for concurrent use.
type Store struct {
	Agents   *kube.Index[*v1beta1.Agent]
	Presence *presence.Table
	// KeyStands, if set, reports whether the hub still has the key under which a host registered.
	KeyStands func(id string) bool

	// live reads and writes past the cache.
	live client.Client
	api  *kube.AgentAPI

	briefings briefings

	mu         sync.Mutex
	watches    map[client.ObjectKey]*watch
	unapproved map[client.ObjectKey]int
}

type watch struct {
	changed chan struct{}
	users   int
}

// New takes a client that reads past the cache.
func New(ctx context.Context, informers cache.Informers, live client.Client, api *kube.AgentAPI) (*Store, error) {
	agents, err := kube.NewIndex(ctx, informers, &v1beta1.Agent{}, "hoststore", terms)
	if err != nil {
		return nil, err
	}
	s := &Store{
		Agents: agents, Presence: presence.New(host.SilenceLimit, time.Now()), live: live, api: api,
		watches: map[client.ObjectKey]*watch{}, unapproved: map[client.ObjectKey]int{}, briefings: briefings{cached: agents.Get},
	}
	return s, agents.OnChange(s.changed)
}

func (s *Store) changed(before, after *v1beta1.Agent) {
	key := client.ObjectKeyFromObject(cmp.Or(after, before))
	if after == nil {
		s.Presence.Forget(key)
	}
	s.briefings.forget(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.countUnapproved(before, -1)
	s.countUnapproved(after, +1)
	if w := s.watches[key]; w != nil {
		close(w.changed)
		delete(s.watches, key)
	}
}

func (s *Store) countUnapproved(agent *v1beta1.Agent, change int) {
	if agent == nil || agent.Spec.Approved {
		return
	}
	key := client.ObjectKey{Namespace: agent.Namespace, Name: agent.Labels[v1beta1.InfraEnvLabel]}
	if s.unapproved[key] += change; s.unapproved[key] == 0 {
		delete(s.unapproved, key)
	}
}

// Contact judges a host, and says when time alone may change that.
func (s *Store) Contact(h *Host, now time.Time) (host.Contact, time.Duration) {
	// The record of a boot reaches the leader before the word of the replica that took it.
	if began := h.Record.Boot.Began; now.Sub(began).Abs() < host.SilenceLimit {
		s.Presence.Touch(h.Key(), began)
	}
	contact, undecided := s.Presence.Contact(h.Key(), now)
	// A restored host has had no time to be heard, however long this hub has run.
	if age := now.Sub(h.Agent.CreationTimestamp.Time); contact == host.ContactLost && age.Abs() < host.SilenceLimit {
		return host.ContactUnknown, host.SilenceLimit - age
	}
	return contact, undecided
}

// Await calls done with the cached Agent, which may be nil, now and after each
// change, until it returns true or the context ends.
func (s *Store) Await(ctx context.Context, key client.ObjectKey, done func(*v1beta1.Agent) bool) {
	for finished := false; !finished; {
		s.mu.Lock()
		w := s.watches[key]
		if w == nil {
			w = &watch{changed: make(chan struct{})}
			s.watches[key] = w
		}
		w.users++
		s.mu.Unlock()

		if finished = done(s.Agents.Get(key)); !finished {
			select {
			case <-w.changed:
			case <-ctx.Done():
				finished = true
			}
		}

		s.mu.Lock()
		if w.users--; w.users == 0 && s.watches[key] == w {
			delete(s.watches, key)
		}
		s.mu.Unlock()
	}
}

// Update changes a host by compare-and-swap, starting from the cached copy.
// A change is stored even when it comes with a host.Refusal.
func (s *Store) Update(ctx context.Context, key client.ObjectKey, change func(*Host) error) error {
	if cached := s.Agents.Get(key); cached != nil {
		// A no may rest on a stale copy, so only a yes is final.
		if err := s.swap(ctx, cached, change); err == nil {
			return nil
		}
	}
	return s.UpdateLive(ctx, key, change)
}

// UpdateLive is Update for a decision that must never rest on the cache.
func (s *Store) UpdateLive(ctx context.Context, key client.ObjectKey, change func(*Host) error) error {
	for tries := 1; ; tries++ {
		agent := &v1beta1.Agent{}
		err := s.live.Get(ctx, key, agent)
		if apierrors.IsNotFound(err) {
			return ErrUnknown
		} else if err == nil {
			err = s.swap(ctx, agent, change)
		}
		if !apierrors.IsConflict(err) || tries == maxSwaps {
			return err
		}
	}
}

func (s *Store) swap(ctx context.Context, before *v1beta1.Agent, change func(*Host) error) error {
	h, err := Read(before.DeepCopy())
	if err != nil {
		return ErrUnknown
	}
	verdict := change(h)
	if _, refused := errors.AsType[host.Refusal](verdict); verdict != nil && !refused {
		return verdict
	}
	return cmp.Or(s.write(ctx, before, h), verdict)
}

func (s *Store) write(ctx context.Context, before *v1beta1.Agent, h *Host) error {
	if err := h.Stamp(); err != nil {
		return err
	}
	if equality.Semantic.DeepEqual(before.ObjectMeta, h.Agent.ObjectMeta) && equality.Semantic.DeepEqual(before.Spec, h.Agent.Spec) {
		return nil
	}
	return kube.Write(ctx, s.live, before, h.Agent)
}

package hoststore

import (
	"errors"
	"strconv"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/presence"
	"github.com/rackwake/rackwake/internal/wire"
)

// cachedAgents stands for the informer's store.
type cachedAgents map[client.ObjectKey]*v1beta1.Agent

func (c cachedAgents) store() *Store {
	return &Store{
		Presence: &presence.Table{}, unapproved: map[client.ObjectKey]int{},
		briefings: briefings{cached: func(key client.ObjectKey) *v1beta1.Agent { return c[key] }},
	}
}

func (c cachedAgents) boot(t *testing.T, name, hostname, secret string) *v1beta1.Agent {
	t.Helper()
	h := &Host{Agent: &v1beta1.Agent{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1beta1.AgentSpec{Hostname: hostname}}}
	h.Record = host.Record{Version: host.RecordVersion, HostID: name, Boot: host.Boot{SecretHash: wire.HashSecret(secret)}}
	if err := h.Stamp(); err != nil {
		t.Fatal(err)
	}
	c[h.Key()] = h.Agent
	return h.Agent
}

func TestAPollAllocatesNoMoreInALargeFleet(t *testing.T) {
	perPoll := func(hosts int) float64 {
		cache := cachedAgents{}
		s := cache.store()
		for i := range hosts {
			cache.boot(t, strconv.Itoa(i), "node", "secret")
		}
		return testing.AllocsPerRun(3, func() {
			for _, agent := range cache {
				if _, err := s.Desired(agent, "secret"); err != nil {
					t.Fatal(err)
				}
			}
		}) / float64(hosts)
	}
	if small, large := perPoll(10), perPoll(2000); large > small {
		t.Errorf("a poll makes %v allocations among 10 hosts, and %v among 2,000", small, large)
	}
}

func TestANewBootCountsBeforeItsEventIsHeard(t *testing.T) {
	cache := cachedAgents{}
	s := cache.store()
	if desired, err := s.Desired(cache.boot(t, "one", "before", "old"), "old"); err != nil || desired.Hostname != "before" {
		t.Fatalf("got %+v and %v", desired, err)
	}
	rebooted := cache.boot(t, "one", "after", "new")
	if desired, err := s.Desired(rebooted, "old"); !errors.Is(err, ErrUnknown) || desired.Hostname != "" {
		t.Errorf("the old boot got %+v and %v", desired, err)
	}
	if desired, err := s.Desired(rebooted, "new"); err != nil || desired.Hostname != "after" {
		t.Errorf("the new boot got %+v and %v", desired, err)
	}
}

func TestNothingIsKeptOfADeletedAgent(t *testing.T) {
	cache := cachedAgents{}
	s, agent := cache.store(), cache.boot(t, "one", "node", "secret")
	poll := func() {
		if _, err := s.Desired(agent, "secret"); err != nil {
			t.Fatal(err)
		}
	}
	poll()
	clear(cache)
	s.changed(agent, nil)
	poll() // This one had read the Agent just before.
	if kept := len(s.briefings.known); kept != 0 {
		t.Errorf("%d briefings are kept", kept)
	}
	if _, err := s.Desired(nil, "secret"); !errors.Is(err, ErrUnknown) {
		t.Errorf("the next poll got %v", err)
	}
}

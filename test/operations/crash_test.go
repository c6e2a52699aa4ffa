package operations_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/test/rig"
)

// ledger holds what the hub has acknowledged.
type ledger struct {
	// made is true for an object that was made, and false once it was deleted. One in doubt is absent.
	made     map[string]bool
	count    int
	approved map[*machine]types.UID
}

// write makes, changes and deletes objects until the hub dies.
func (l *ledger) write(ctx context.Context, s *site, round int) {
	for i := 0; ; i++ {
		object := &corev1.ConfigMap{ObjectMeta: named(fmt.Sprint("entry-", round, "-", i))}
		if s.Create(ctx, object) != nil {
			return
		}
		l.made[object.Name] = true
		if s.Edit(ctx, &corev1.ConfigMap{ObjectMeta: named("counter")}, fmt.Sprintf("data: {count: '%d'}", l.count+1)) != nil {
			return
		}
		if l.count++; i%2 == 0 {
			continue
		}
		if delete(l.made, object.Name); s.Delete(ctx, object) != nil {
			return
		}
		l.made[object.Name] = false
	}
}

// approve starts the install of each host that has registered, until the context ends.
func (l *ledger) approve(ctx context.Context, s *site, hosts []*machine) {
	for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		for _, m := range hosts {
			if agent := (&v1beta1.Agent{ObjectMeta: named(m.name)}); l.approved[m] == "" && s.Edit(ctx, agent, installChange) == nil {
				l.approved[m] = agent.UID
			}
		}
	}
}

func (l *ledger) check(s *site) {
	t := s.t
	t.Helper()
	var list corev1.ConfigMapList
	must.Succeed(t, s.List(t.Context(), &list, client.InNamespace(namespace)))
	found := map[string]bool{}
	for _, object := range list.Items {
		found[object.Name] = true
		if count, _ := strconv.Atoi(object.Data["count"]); object.Name == "counter" && count < l.count {
			t.Fatalf("the count is %d, and %d was acknowledged", count, l.count)
		}
	}
	for name, made := range l.made {
		if found[name] != made {
			t.Fatalf("%s should exist: %v", name, made)
		}
	}
	for m, uid := range l.approved {
		// A host writes only once its claim is acknowledged.
		claimed := m.writes.Load() > 0
		if agent := m.agent(); agent.UID != uid || !agent.Spec.Approved || claimed && !m.record().Committed() {
			t.Fatalf("the host was approved, and claimed: %v; its Agent is now %+v", claimed, agent.ObjectMeta)
		}
	}
}

func TestKillLosesNothingThatWasAcknowledged(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(9, 9))
	upTo := func(most time.Duration) time.Duration { return time.Duration(random.Int64N(int64(most))) }
	s := startHub(t, rig.Options{})
	// A start that is given too little time is killed wherever it has got to.
	killStarting := func() {
		ctx, cancel := context.WithTimeout(t.Context(), upTo(1500*time.Millisecond))
		defer cancel()
		if s.Resume(ctx) != nil && ctx.Err() == nil {
			t.Fatalf("the hub did not survive its last kill: %v", s.Process.Ended())
		}
		s.Process.Kill()
	}
	env := s.furnish()
	image, config := s.mount(env), s.bootConfig(env)
	s.add("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: counter}")
	acknowledged := &ledger{made: map[string]bool{"counter": true}, approved: map[*machine]types.UID{}}
	var hosts []*machine
	rounds := testenv.Rounds(4, 50)
	tooLittle := func() bool { return acknowledged.count == 0 || len(acknowledged.approved) == 0 }
	// A busy machine gets further rounds.
	for round := 0; round < rounds || tooLittle() && round < 5*rounds; round++ {
		ctx, stop := context.WithCancel(t.Context())
		hosts = append(hosts, s.newMachine(config, round))
		hosts[round].reset()
		var users sync.WaitGroup
		users.Go(func() { acknowledged.write(ctx, s, round) })
		users.Go(func() { acknowledged.approve(ctx, s, hosts) })
		time.Sleep(upTo(time.Second))
		s.Process.Kill()
		stop()
		if users.Wait(); round%3 == 0 {
			killStarting()
		}
		must.Succeed(t, s.Resume(t.Context()))
		acknowledged.check(s)
	}
	t.Logf("%d kills under load, %d acknowledged changes of the count, %d approvals", len(hosts), acknowledged.count, len(acknowledged.approved))
	if tooLittle() {
		t.Error("too little was acknowledged to show anything")
	}
	image.stillWorks(t)
	for _, m := range hosts {
		if acknowledged.approved[m] == "" {
			m.edit(installChange)
		}
		if m.firstBoot(); m.writes.Load() != 1 {
			t.Errorf("a host was written %d times", m.writes.Load())
		}
	}
}

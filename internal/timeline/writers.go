package timeline

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/usertext"
)

const (
	// handover covers the time in which no replica leads.
	handover = time.Minute
	// sameMoment is how far apart two replicas may see one change.
	sameMoment = 30 * time.Second
	// A change that the store refuses is tried again until it is that old.
	retryInterval, longestOutage = 5 * time.Second, 10 * time.Minute
	// lastChance is short, since a leader hands over only after it.
	lastChance = 2 * time.Second
)

// Run writes until the context ends, and then for a moment more.
func (r *Recorder) Run(ctx context.Context) error {
	writing, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	var running sync.WaitGroup
	for _, queue := range r.queues {
		// The store has a queue of its own, so that a slow one delays no Event.
		unstored := make(chan *change, backlog/writers)
		running.Go(func() {
			defer close(unstored)
			r.forward(ctx, queue, unstored)
		})
		running.Go(func() {
			for next := range unstored {
				r.keep(writing, next)
			}
		})
	}
	<-ctx.Done()
	written := make(chan struct{})
	go func() { running.Wait(); close(written) }()
	select {
	case <-written:
	case <-time.After(lastChance):
		r.Log.Warn("timelines are incomplete, since the hub stops before their store has taken every change")
	}
	return nil
}

func (r *Recorder) forward(ctx context.Context, queue <-chan *change, unstored chan<- *change) {
	if r.Shared {
		missed, leads := r.awaitElection(ctx, queue)
		if !leads {
			return
		}
		for _, next := range missed {
			next.inherited = true
			r.enqueue(unstored, next)
		}
	}
	for ctx.Err() == nil || len(queue) > 0 {
		select {
		case <-ctx.Done():
		case next := <-queue:
			r.announce(ctx, next)
			r.enqueue(unstored, next)
		}
	}
}

// awaitElection returns the changes that the last leader may not have written.
func (r *Recorder) awaitElection(ctx context.Context, queue <-chan *change) (recent []*change, leads bool) {
	for {
		select {
		case <-ctx.Done():
			return nil, false
		case <-r.Elected:
			return recent, true
		case next := <-queue:
			for recent = append(recent, next); next.at.Sub(recent[0].at) > handover; {
				recent = recent[1:]
			}
		}
	}
}

// untold drops what the timeline already has.
func (r *Recorder) untold(c *change) *change {
	told, _ := r.Store.Entries(c.subject) // Telling twice is better than not at all.
	c.transitions = slices.DeleteFunc(c.transitions, func(t host.Transition) bool {
		return slices.ContainsFunc(told, func(entry Entry) bool {
			return entry.Name == t.Reason && entry.Time.Sub(c.at).Abs() < sameMoment && strings.HasPrefix(entry.Message, usertext.Printable(t.Message, 2048))
		})
	})
	return c
}

// announce completes the messages, and on the leader makes Events of them.
func (r *Recorder) announce(ctx context.Context, c *change) {
	for i := range c.transitions {
		t, kind := &c.transitions[i], corev1.EventTypeNormal
		if t.Reason == host.ReasonApproved {
			t.Message += r.approver(ctx, c.subject.ObjectKey)
		}
		if t.Warning {
			kind = corev1.EventTypeWarning
		}
		select {
		case <-r.Elected:
			if t.Notable {
				r.Events.Eventf(c.reference, nil, kind, t.Reason, t.Reason, "%s", usertext.Printable(t.Message, 1000))
			}
		default:
		}
	}
}

func (r *Recorder) keep(ctx context.Context, c *change) {
	if c.inherited && ctx.Err() == nil {
		r.announce(ctx, r.untold(c))
	}
	var entries []Entry
	for _, t := range c.transitions {
		entry := Entry{Time: c.at, Name: t.Reason, Severity: "info", Message: usertext.Printable(t.Message, 2048)}
		if t.Warning {
			entry.Severity = "warning"
		}
		entries = append(entries, entry)
	}
	for len(entries) > 0 && ctx.Err() == nil {
		err := r.Store.Append(c.subject, entries...)
		if r.report(err); err == nil {
			return
		} else if time.Since(c.at) > longestOutage {
			r.dropped.Add(1)
			return
		}
		select {
		case <-ctx.Done():
		case <-time.After(retryInterval):
		}
	}
}

func (r *Recorder) report(err error) {
	last, now := r.complained.Load(), time.Now().Unix()
	if (err != nil || r.dropped.Load() > 0) && now-last > 60 && r.complained.CompareAndSwap(last, now) {
		r.Log.Warn("timelines are incomplete; check their store", "dropped", r.dropped.Swap(0), "error", err)
	}
}

// approver names the client that set spec.approved, which is all that the API tells. The cache does not keep it.
func (r *Recorder) approver(ctx context.Context, key client.ObjectKey) string {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	agent := &metav1.PartialObjectMetadata{}
	agent.SetGroupVersionKind(v1beta1.GroupVersion.WithKind("Agent"))
	if r.Live.Get(ctx, key, agent) != nil {
		return ""
	}
	for _, entry := range agent.ManagedFields {
		if entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:approved"`)) {
			return fmt.Sprintf(" The approval came from the client %q.", entry.Manager)
		}
	}
	return ""
}

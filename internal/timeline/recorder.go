package timeline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/usertext"
)

const (
	// Each subject has one of the writers. Past their backlog, changes are dropped.
	writers, backlog = 8, 32000
	// handover covers the time in which no replica leads.
	handover = time.Minute
	// sameMoment is how far apart two replicas may see one change.
	sameMoment = 30 * time.Second
)

// Recorder derives timelines from the changes that the cache sees, so every
// replica has them, and only what was stored is told.
type Recorder struct {
	Store  *Store
	Live   client.Reader
	Events events.EventRecorder
	// Elected is closed on the leader, which alone makes Kubernetes Events.
	Elected <-chan struct{}
	// Shared is set if all replicas have one store. Only the leader then writes it.
	Shared bool
	Log    *slog.Logger

	began   time.Time
	queues  [writers]chan *change
	dropped atomic.Int64
	// complained is in seconds of Unix time.
	complained atomic.Int64
}

type change struct {
	subject     Subject
	reference   *corev1.ObjectReference
	at          time.Time
	transitions []host.Transition
}

// Follow must be called before Run.
func (r *Recorder) Follow(agents *kube.Index[*v1beta1.Agent], envs *kube.Index[*v1beta1.InfraEnv]) error {
	r.began = time.Now().Truncate(time.Second)
	for i := range r.queues {
		r.queues[i] = make(chan *change, backlog/writers)
	}
	return errors.Join(agents.OnChange(r.agentChanged), envs.OnChange(r.envChanged))
}

func snapshot(agent *v1beta1.Agent) host.Snapshot {
	h, _ := hoststore.Read(agent) // What cannot be read has no transitions.
	return host.Snapshot{Agent: agent, Record: h.Record, Inventory: &h.Inventory}
}

func (r *Recorder) agentChanged(before, after *v1beta1.Agent) {
	switch {
	case after == nil:
		r.note(KindAgent, before, host.Transition{Reason: "Deleted", Message: "The Agent was deleted."})
	case before != nil:
		record, _ := hoststore.RecordOf(before)
		r.note(KindAgent, after, host.Transitions(host.Snapshot{Agent: before, Record: record}, snapshot(after))...)
	case after.CreationTimestamp.Time.Before(r.began) || after.Status.DebugInfo.State != "":
		// It was there before this start.
	default:
		if now := snapshot(after); now.Record.Attempt != nil {
			r.note(KindAgent, after, host.Transition{Reason: "Restored", Message: "The Agent was made from a copy that records an install."})
		} else {
			r.note(KindAgent, after, host.Transitions(host.Snapshot{Agent: &v1beta1.Agent{}}, now)...)
		}
	}
}

func (r *Recorder) envChanged(before, after *v1beta1.InfraEnv) {
	if before == nil || after == nil {
		return
	}
	was, is := v1beta1.FindCondition(before.Status.Conditions, v1beta1.ConditionImageCreated), v1beta1.FindCondition(after.Status.Conditions, v1beta1.ConditionImageCreated)
	if is != nil && (was == nil || was.Message != is.Message || before.Status.ISODownloadURL != after.Status.ISODownloadURL) {
		r.note(KindInfraEnv, after, host.Transition{Reason: is.Reason, Message: is.Message, Warning: is.Status != metav1.ConditionTrue})
	}
}

func (r *Recorder) note(kind string, object client.Object, transitions ...host.Transition) {
	if len(transitions) == 0 {
		return
	}
	reference := &corev1.ObjectReference{APIVersion: v1beta1.GroupVersion.String(), Kind: "Agent", Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID()}
	subject := Subject{kind, client.ObjectKeyFromObject(object)}
	select {
	case r.queues[subject.handle()[0]%writers] <- &change{subject, reference, time.Now().UTC(), transitions}:
	default:
		r.dropped.Add(1)
	}
}

// Run writes until the context ends.
func (r *Recorder) Run(ctx context.Context) error {
	var running sync.WaitGroup
	for _, queue := range r.queues {
		running.Go(func() {
			if r.Shared {
				for _, missed := range r.awaitElection(ctx, queue) {
					r.report(r.write(ctx, r.untold(missed)))
				}
			}
			for ctx.Err() == nil {
				select {
				case <-ctx.Done():
				case next := <-queue:
					r.report(r.write(ctx, next))
				}
			}
		})
	}
	running.Wait()
	return nil
}

// awaitElection returns the changes that the last leader may not have written.
func (r *Recorder) awaitElection(ctx context.Context, queue <-chan *change) (recent []*change) {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-r.Elected:
			return recent
		case next := <-queue:
			for recent = append(recent, next); next.at.Sub(recent[0].at) > handover; {
				recent = recent[1:]
			}
		}
	}
}

// untold drops what the timeline already has.
func (r *Recorder) untold(c *change) *change {
	told, _ := r.Store.Entries(c.subject) // The write then fails too, and says why.
	c.transitions = slices.DeleteFunc(c.transitions, func(t host.Transition) bool {
		return slices.ContainsFunc(told, func(entry Entry) bool {
			return entry.Name == t.Reason && entry.Time.Sub(c.at).Abs() < sameMoment && strings.HasPrefix(entry.Message, usertext.Printable(t.Message, 2048))
		})
	})
	return c
}

func (r *Recorder) report(err error) {
	last, now := r.complained.Load(), time.Now().Unix()
	if (err != nil || r.dropped.Load() > 0) && now-last > 60 && r.complained.CompareAndSwap(last, now) {
		r.Log.Warn("timelines are incomplete; check their store", "dropped", r.dropped.Swap(0), "error", err)
	}
}

func (r *Recorder) write(ctx context.Context, c *change) error {
	if len(c.transitions) == 0 {
		return nil
	}
	var entries []Entry
	for _, t := range c.transitions {
		if t.Reason == host.ReasonApproved {
			t.Message += r.approver(ctx, c.subject.ObjectKey)
		}
		severity, kind := "info", corev1.EventTypeNormal
		if t.Warning {
			severity, kind = "warning", corev1.EventTypeWarning
		}
		entries = append(entries, Entry{Time: c.at, Name: t.Reason, Severity: severity, Message: usertext.Printable(t.Message, 2048)})
		select {
		case <-r.Elected:
			if t.Notable {
				r.Events.Eventf(c.reference, nil, kind, t.Reason, t.Reason, "%s", usertext.Printable(t.Message, 1000))
			}
		default:
		}
	}
	return r.Store.Append(c.subject, entries...)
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

package timeline

import (
	"errors"
	"log/slog"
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
)

// Each subject has one of the writers. Past their backlog, changes are dropped.
const writers, backlog = 8, 32000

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
	// inherited is set if the last leader may have told of it.
	inherited bool
}

// Follow must be called before Run.
func (r *Recorder) Follow(agents *kube.Index[*v1beta1.Agent], envs *kube.Index[*v1beta1.InfraEnv]) error {
	r.begin()
	return errors.Join(agents.OnChange(r.agentChanged), envs.OnChange(r.envChanged))
}

func (r *Recorder) begin() {
	r.began = time.Now().Truncate(time.Second)
	for i := range r.queues {
		r.queues[i] = make(chan *change, backlog/writers)
	}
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
	r.enqueue(r.queues[subject.handle()[0]%writers], &change{subject: subject, reference: reference, at: time.Now().UTC(), transitions: transitions})
}

func (r *Recorder) enqueue(queue chan<- *change, c *change) {
	select {
	case queue <- c:
	default:
		r.dropped.Add(1)
	}
}

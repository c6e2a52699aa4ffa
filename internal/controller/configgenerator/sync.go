package configgenerator

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/generate"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/usertext"
)

const (
	// pollEvery finds what no watch reports: refs, the template tree, and virtual machines.
	pollEvery = 20 * time.Second
	pollJob   = 3 * time.Second
	// A failed run is repeated after firstBackoff, then after twice as long each time.
	firstBackoff, lastBackoff = 30 * time.Second, time.Hour
)

// state is where a pass ended.
type state struct {
	kind, reason, message string
	// retry, if not 0, is sooner than the usual poll.
	retry time.Duration
	// transient marks a failed call, after which nothing is known about the inputs.
	transient error
}

func at(kind, reason, format string, args ...any) *state {
	return &state{kind: kind, reason: reason, message: fmt.Sprintf(format, args...)}
}

func (s *state) retryIn(wait time.Duration) *state {
	s.retry = wait
	return s
}

// trouble is the state after a failed call to the API server, and nil after one that worked.
func trouble(reason string, err error) *state {
	if err == nil {
		return nil
	}
	return &state{kind: ospv1.StateError, reason: reason, message: err.Error(), transient: err}
}

// failure is a generator's last failed run.
type failure struct {
	key     string
	state   state
	backoff time.Duration
	until   time.Time
}

func (r *reconciler) sync(ctx context.Context, p *pass) error {
	g := p.Object
	if paused, err := r.pausedByBackup(ctx, g); paused || err != nil {
		p.RecheckIn(pollEvery)
		return err
	}
	end := r.advance(ctx, p)
	if ctx.Err() != nil || apierrors.IsConflict(end.transient) || apierrors.IsAlreadyExists(end.transient) {
		return kube.Waiting(200*time.Millisecond, "the cache is behind, or the hub is stopping")
	}
	r.show(g, end)
	p.RecheckIn(wait.Jitter(pollEvery, 0.1))
	p.RecheckIn(end.retry)
	return end.transient
}

func (r *reconciler) show(g *generator, s *state) {
	message := usertext.Printable(s.message, 2000)
	if old := g.Status.Conditions.Current(); old.Type != s.kind || old.Reason != s.reason {
		r.log.Info("a generator changed state", "generator", client.ObjectKeyFromObject(g).String(), "state", s.kind, "reason", s.reason, "message", message)
	}
	g.Status.Conditions.Set(s.kind, s.reason, message, time.Now())
	g.Status.CurrentState, g.Status.CurrentReason = s.kind, message
}

func (r *reconciler) pausedByBackup(ctx context.Context, g *generator) (bool, error) {
	var requests ospv1.OpenStackBackupRequestList
	err := r.cached.List(ctx, &requests, client.InNamespace(g.Namespace))
	return slices.ContainsFunc(requests.Items, func(request ospv1.OpenStackBackupRequest) bool {
		now := request.Status.CurrentState
		return now == ospv1.BackupSaving || now == ospv1.BackupLoading || now == ospv1.BackupQuiescing && g.Status.CurrentState == ospv1.StateFinished
	}), err
}

func (r *reconciler) advance(ctx context.Context, p *pass) *state {
	g := p.Object
	w, halt := r.gather(ctx, g)
	if halt != nil {
		// Whatever is running was made from other inputs.
		if halt.transient == nil {
			return first(r.endRun(ctx, g), halt)
		}
		return halt
	}
	current, err := r.observe(ctx, g)
	switch {
	case err != nil:
		return trouble(ospv1.ReasonJobFailed, err)
	case current != nil && current.key != w.key:
		return first(r.endRun(ctx, g), at(ospv1.StateInitializing, ospv1.ReasonConfigMapUpdated, "An input changed, so the run was cancelled.").retryIn(100*time.Millisecond))
	case current != nil && current.report == nil && !g.Spec.Interactive:
		return r.running(ctx, g, w, current)
	case current != nil && current.report != nil:
		r.noteEnd(g, w, *current.report)
		current = nil
	}
	if current == nil {
		if halt := r.endRun(ctx, g); halt != nil {
			return halt
		}
	}
	done, halt := r.mirror(ctx, g, w)
	switch {
	case halt != nil:
		return halt
	case done:
		// The hash is recorded last, so that it vouches for the version.
		if halt := r.endRun(ctx, g); halt != nil {
			return halt
		}
		g.Status.ConfigHash, r.memoryOf(g).failure = w.hash, failure{}
		return at(ospv1.StateFinished, ospv1.ReasonJobFinished, "%s", strings.Join(append([]string{"The version " + w.hash + " is in git"}, w.warnings...), "; ")+".")
	case current != nil:
		return r.running(ctx, g, w, current)
	}
	return r.begin(ctx, p, w)
}

func first(states ...*state) *state {
	return states[slices.IndexFunc(states, func(s *state) bool { return s != nil })]
}

// noteEnd starts the back-off. It does so after a success too, in case the branch is not there after all.
func (r *reconciler) noteEnd(g *generator, w *work, report generate.Report) {
	last := &r.memoryOf(g).failure
	if last.key != w.key {
		*last = failure{key: w.key}
	}
	last.backoff = min(max(2*last.backoff, firstBackoff), lastBackoff)
	last.until, last.state = time.Now().Add(last.backoff), *at(ospv1.StateError, ospv1.ReasonJobFailed, "%s", w.request.Secrets().Mask()(report.Failure))
	switch {
	case report.Failure == "":
		last.state = *at(ospv1.StateError, ospv1.ReasonGitSyncError, "the run succeeded, but %s has no branch %s", w.repository, w.hash)
	case report.Stage == generate.StageGit:
		last.state.reason = ospv1.ReasonGitSyncError
	case report.Stage == generate.StageExports:
		last.state.reason = ospv1.ReasonCtlplaneExportFailed
	}
}

func (r *reconciler) begin(ctx context.Context, p *pass, w *work) *state {
	g := p.Object
	if last := r.memoryOf(g).failure; last.key == w.key && time.Now().Before(last.until) {
		return last.state.retryIn(time.Until(last.until))
	}
	if halt := awaitNodes(g, w.objects); halt != nil {
		return halt
	}
	if g.Spec.Interactive && w.image == "" {
		return at(ospv1.StateWaiting, reasonInteractive, `spec.interactive is set and there is no Job to enter, so nothing runs; unset it, or run "rackwake openstack generate" on the manifests`)
	}
	r.show(g, at(ospv1.StateInitializing, ospv1.ReasonEphemeralHeatUpdated, "Preparing the run of the version %s.", w.hash))
	if halt := trouble(ospv1.ReasonEphemeralHeatUpdated, p.SaveStatus(ctx)); halt != nil {
		return halt
	}
	if halt := r.record(ctx, g, w, false); halt != nil {
		return halt
	}
	if halt := trouble(ospv1.ReasonJobFailed, r.start(ctx, g, w)); halt != nil {
		return halt
	}
	return at(ospv1.StateInitializing, ospv1.ReasonJobCreated, "Started the run of the version %s.", w.hash).retryIn(time.Second)
}

func (r *reconciler) running(ctx context.Context, g *generator, w *work, current *run) *state {
	now := at(ospv1.StateGenerating, ospv1.ReasonConfigCreate, "Generating the version %s.", w.hash)
	switch {
	case current.obstacle != "":
		now = at(ospv1.StateInitializing, ospv1.ReasonEphemeralHeatLaunch, "%s", current.obstacle)
	case g.Spec.Interactive:
		now.message = fmt.Sprintf("The Job %s sleeps. In its pod, run: %s", jobName(g), strings.Join(r.jobCommand(), " "))
	}
	if w.image != "" && !g.Spec.Interactive {
		now.retry = pollJob
	}
	return first(r.record(ctx, g, w, current.obstacle == ""), now)
}

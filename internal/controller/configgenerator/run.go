package configgenerator

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/generate"
)

// run is a look at a child process or a Job.
type run struct {
	key string
	// obstacle says why it has not begun.
	obstacle string
	// report is nil until it has ended.
	report *generate.Report
}

// arguments are those that both kinds of run share.
func (r *reconciler) arguments(templates, inputs, report string) []string {
	args := []string{"openstack", "generate", "--openstack-templates=" + templates, "--inputs=" + inputs, "--report=" + report}
	if r.Python != "" {
		args = append(args, "--openstack-python="+r.Python)
	}
	if r.AllowLocalGit {
		args = append(args, "--allow-local-git")
	}
	return args
}

func (r *reconciler) observe(ctx context.Context, g *generator) (*run, error) {
	if current := r.children.observe(client.ObjectKeyFromObject(g)); current != nil || !r.hasJobs {
		return current, nil
	}
	return r.observeJob(ctx, g)
}

func (r *reconciler) start(ctx context.Context, g *generator, w *work) error {
	if w.image != "" {
		return r.startJob(ctx, g, w)
	}
	r.children.start(client.ObjectKeyFromObject(g), w.key, func(ctx context.Context) generate.Report { return r.runChild(ctx, w.request) })
	return nil
}

// endRun removes whatever there is of a run.
func (r *reconciler) endRun(ctx context.Context, g *generator) *state {
	r.children.stop(client.ObjectKeyFromObject(g))
	if r.hasJobs {
		if err := r.deleteJob(ctx, g); err != nil {
			return trouble(ospv1.ReasonJobDelete, fmt.Errorf("cannot delete the Job %s: %w", jobName(g), err))
		}
	}
	return trouble(ospv1.ReasonEphemeralHeatDelete, r.deleteRecord(ctx, g))
}

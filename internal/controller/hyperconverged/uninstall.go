package hyperconverged

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
	"github.com/rackwake/rackwake/internal/controller/hyperconverged/stack"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/operand"
	"github.com/rackwake/rackwake/internal/usertext"
)

var (
	errBlocked  = errors.New("the uninstall is blocked")
	errRemoving = errors.New("the stack is being uninstalled")

	refusalEvents = map[*operand.Kind]string{operand.KubeVirt: "ErrVirtUninstall", operand.CDI: "ErrCDIUninstall"}
)

// remnant is an operand that is still there.
type remnant struct {
	operand.Place
	live *unstructured.Unstructured
}

func (r *reconciler) uninstall(ctx context.Context, frame *kube.Pass[*hcov1.HyperConverged]) error {
	p := r.newPass(frame)
	err := p.uninstall(ctx)
	switch {
	case err == nil, errors.Is(err, errRival):
		return nil
	case errors.Is(err, errBlocked):
		conditions := p.findings.Conditions()
		conditions[0] = metav1.Condition{Type: conditions[0].Type, Status: no, Reason: hcov1.ReasonBlocked, Message: usertext.Printable(err.Error(), 4*maxNote)}
		p.setConditions(conditions)
		return err
	case errors.Is(err, errRemoving):
		p.setConditions(operand.Uniform(hcov1.ReasonUninstalling, err.Error(), statuses{no, no, yes, no, no}))
		return err
	case p.target == nil && !fleeting(err):
		err = fmt.Errorf("the uninstall waits, since %w. If the cluster has gone for good, remove the finalizer %s", err, hcov1.Finalizer)
		p.warn("ErrHCOUninstall", nil, err.Error())
	}
	return p.report(err)
}

func (p *pass) uninstall(ctx context.Context) error {
	if err := p.connect(ctx); err != nil {
		return err
	}
	cluster, err := p.target.Kinds(ctx, p.id)
	if err != nil {
		return err
	}
	if p.Object.Annotations[hcov1.KeepOperandsAnnotation] == "true" {
		for _, place := range operand.Places(p.id, cluster) {
			err = errors.Join(err, p.target.Release(ctx, place, p.Object.UID))
		}
		return err
	}
	remnants, err := p.findRemnants(ctx, operand.Places(p.id, cluster))
	if err != nil || len(remnants) == 0 {
		return err
	}
	if err := p.checkRemovable(ctx, cluster, remnants); err != nil {
		return err
	}
	// The rest goes first. Then KubeVirt, whose machines use CDI's volumes, and then CDI.
	stage := slices.DeleteFunc(slices.Clone(remnants), func(r remnant) bool { return r.Kind.Required })
	if len(stage) == 0 {
		stage = remnants[:1]
	}
	var names []string
	var failures []error
	for _, r := range stage {
		names = append(names, r.String())
		if r.live.GetDeletionTimestamp() != nil {
			continue
		}
		if stack.Shared(r.Place, r.live) {
			failures = append(failures, p.target.Disown(ctx, r.Place, r.live))
			continue
		}
		if err := p.target.Remove(ctx, r.Place, r.live); err != nil {
			failures = append(failures, err)
			continue
		}
		p.raise(corev1.EventTypeNormal, "Killing", r.live, "Deleted "+r.String())
	}
	if err := errors.Join(failures...); err != nil {
		p.warn("ErrHCOUninstall", nil, err.Error())
		return err
	}
	return kube.Waiting(0, "%w; waiting until these have gone: %s", errRemoving, strings.Join(names, ", "))
}

func (p *pass) findRemnants(ctx context.Context, places []operand.Place) ([]remnant, error) {
	if err := checkUnclaimed(ctx, p.live, p.target, p.id, nil); err != nil {
		return nil, err
	}
	var remnants []remnant
	for _, place := range places {
		live, err := p.target.Read(ctx, place)
		if err != nil {
			return nil, err
		}
		if live != nil && live.GetLabels()[operand.AppLabel] == p.id.Name && mayOwn(p.id, live) {
			remnants = append(remnants, remnant{place, live})
		}
	}
	p.Object.Status.RelatedObjects = nil
	for _, r := range remnants {
		p.observe(r.Kind, r.live)
	}
	return remnants, nil
}

// checkRemovable asks about both KubeVirt and CDI before anything goes, so a refusal leaves the stack whole.
// Workloads count even if those two are someone else's or their CRDs have gone, since they use the other operands too.
func (p *pass) checkRemovable(ctx context.Context, cluster operand.Cluster, remnants []remnant) error {
	var refusals []string
	for _, kind := range operand.Kinds {
		r := remnant{Place: operand.Place{Kind: kind, Version: cmp.Or(cluster.Served[kind], kind.Versions[0])}}
		if at := slices.IndexFunc(remnants, func(other remnant) bool { return other.Kind == kind }); at >= 0 {
			r = remnants[at]
		}
		if !r.Kind.Required || r.live != nil && r.live.GetDeletionTimestamp() != nil {
			continue
		}
		refusal, err := p.refusal(ctx, r)
		if err != nil {
			return err
		}
		if refusal != "" {
			p.warn(refusalEvents[r.Kind], r.live, "The uninstall is blocked: "+refusal)
			refusals = append(refusals, refusal)
		}
	}
	if len(refusals) > 0 {
		return kube.Waiting(refusalRetry, "%w: %s. Delete the workloads, or set uninstallStrategy to %s. To keep the stack instead, set the annotation %s to true",
			errBlocked, strings.Join(refusals, "; "), hcov1.RemoveWorkloads, hcov1.KeepOperandsAnnotation)
	}
	return nil
}

func (p *pass) refusal(ctx context.Context, r remnant) (string, error) {
	strategy := operand.UninstallStrategy(&p.Object.Spec)
	if r.live != nil {
		if err := p.target.SetUninstallStrategy(ctx, r.Place, r.live, strategy); err != nil {
			return "", err
		}
	}
	if strategy != hcov1.RemoveWorkloads {
		if name, err := p.target.Workload(ctx, r.Place); err != nil {
			return "", err
		} else if name != "" {
			return name + " still needs " + r.Kind.Name, nil
		}
	}
	if r.live == nil {
		return "", nil
	}
	err := p.target.TryRemove(ctx, r.Place, r.live)
	// Admission webhooks and policies refuse with one of these three.
	if apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) || apierrors.IsInvalid(err) {
		return err.Error(), nil
	}
	return "", err
}

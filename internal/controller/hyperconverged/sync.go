package hyperconverged

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
	"github.com/rackwake/rackwake/internal/controller/hyperconverged/stack"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/operand"
	"github.com/rackwake/rackwake/internal/spoke"
)

// pass holds the facts of one reconcile.
type pass struct {
	*reconciler
	*kube.Pass[*hcov1.HyperConverged]
	id     operand.Identity
	memory *memory

	// cluster is nil for the hub's own.
	cluster    *spoke.Cluster
	baseDomain string
	target     *stack.Target

	findings operand.Findings
	warned   map[string]bool
}

func (r *reconciler) newPass(frame *kube.Pass[*hcov1.HyperConverged]) *pass {
	controllerutil.RemoveFinalizer(frame.Object, hcov1.FormerFinalizer)
	return &pass{
		reconciler: r, Pass: frame, id: operand.Identify(frame.Object),
		memory: r.memoryOf(client.ObjectKeyFromObject(frame.Object)), warned: map[string]bool{},
	}
}

func (r *reconciler) sync(ctx context.Context, frame *kube.Pass[*hcov1.HyperConverged]) error {
	p := r.newPass(frame)
	return p.report(p.sync(ctx))
}

// step is one operand on its way through a pass. After an error it goes no further.
type step struct {
	stack.Change
	err error
}

func (s step) isAt(reference corev1.ObjectReference) bool {
	return reference.Kind == s.Kind.Name && reference.Namespace == s.Namespace && reference.Name == s.Name
}

func (p *pass) sync(ctx context.Context) error {
	if err := checkActive(p.Object, p.all.Find(clusterOf(p.Object).String())); err != nil {
		p.memory.disconnect()
		return err
	}
	p.beginUpgrade()
	model, err := operand.Fold(p.Object)
	if err := errors.Join(err, checkUnmoved(p.Object)); err != nil {
		return kube.Invalid("%w", err)
	}
	if err := p.connect(ctx); err != nil {
		return err
	}
	cluster, err := p.target.Survey(ctx, model)
	if err != nil {
		return err
	}
	cluster.BaseDomain = cmp.Or(cluster.BaseDomain, p.baseDomain)
	plan, err := operand.Render(model, cluster, p.Settings)
	if err != nil {
		return kube.Invalid("%w", err)
	}
	steps, live := p.read(ctx, plan)
	if err := checkUnclaimed(ctx, p.live, p.target, p.id, live); err != nil {
		return err
	}
	if err := p.claim(ctx); err != nil {
		return err
	}
	if !cluster.Namespaces[p.id.Site.Namespace] && slices.ContainsFunc(steps, func(s step) bool { return s.Namespace == p.id.Site.Namespace }) {
		if err := p.target.CreateNamespace(ctx, p.id.Site.Namespace); err != nil {
			return err
		}
	}
	if err := p.compare(ctx, steps); err != nil {
		return err
	}
	p.apply(ctx, steps)
	p.target.Forget()
	return p.conclude(plan, cluster, steps)
}

func (p *pass) read(ctx context.Context, plan *operand.Plan) ([]step, []*unstructured.Unstructured) {
	steps, live := make([]step, len(plan.Operands)), make([]*unstructured.Unstructured, len(plan.Operands))
	for i, wanted := range plan.Operands {
		live[i], steps[i].err = p.target.Read(ctx, wanted.Place)
		steps[i].Operand, steps[i].Live = wanted, live[i]
	}
	return steps, live
}

// compare comes before every write, so that a patch which the server refuses changes nothing.
func (p *pass) compare(ctx context.Context, steps []step) error {
	for i := range steps {
		s := &steps[i]
		if s.err != nil {
			continue
		}
		p.holdNetworkDuringUpgrade(s)
		s.Change, s.err = p.target.Compare(ctx, s.Operand, s.Live, stack.Owner(p.Object, s.Place))
		if p.target.RefusesPatch(ctx, s.Change, s.err) {
			return kube.Waiting(refusalRetry, "%w", operand.BadPatch(s.Kind, s.err))
		}
	}
	return nil
}

func (p *pass) apply(ctx context.Context, steps []step) {
	for i := range steps {
		s := &steps[i]
		if s.err != nil {
			continue
		}
		if s.Action != stack.Keep && s.Drifted() && !p.memory.mayUndo(s.String()) {
			s.err = kube.Waiting(refusalRetry, "something keeps editing %s, so that is undone only every %s; stop the other controller or hub", s.Place, refusalRetry)
			continue
		}
		stored, err := p.target.Apply(ctx, s.Change)
		switch s.err = err; {
		case err != nil:
			continue
		case s.Action == stack.Keep:
		case s.Action == stack.Create:
			p.raise(corev1.EventTypeNormal, "Created", stored, "Created "+s.String())
		case s.Drifted():
			p.raise(corev1.EventTypeWarning, "Overwritten", stored, "Undid an edit of "+s.String()+"; change the HyperConverged instead")
		default:
			p.raise(corev1.EventTypeNormal, "Updated", stored, "Updated "+s.String())
		}
		s.Live = stored
		if lost := stack.Pruned(s.Operand, stored); len(lost) > 0 && stored.GetDeletionTimestamp() == nil {
			p.warn("FieldsPruned", stored, "The installed CRD of "+s.Kind.Name+" does not have these, so they have no effect: "+strings.Join(lost, ", "))
		}
	}
}

// conclude records what the steps found, and joins their errors.
func (p *pass) conclude(plan *operand.Plan, cluster operand.Cluster, steps []step) error {
	status := &p.Object.Status
	status.NodeInfo, status.InfrastructureHighlyAvailable = plan.NodeInfo, new(cluster.HighlyAvailable())
	status.DataImportSchedule, status.DataImportCronTemplates = plan.ImportSchedule, plan.Imports
	listed := status.RelatedObjects
	status.RelatedObjects, p.findings.Skipped = nil, plan.Skipped
	if len(plan.Warnings) > 0 {
		p.warn("FieldsIgnored", nil, strings.Join(plan.Warnings, ". "))
	}
	for _, kind := range plan.Missing {
		p.findings.Complaints = append(p.findings.Complaints, operand.NotInstalled(kind))
	}
	var failures []error
	for _, s := range steps {
		failures = append(failures, s.err)
		if s.Live != nil {
			p.observe(s.Kind, s.Live)
		} else if i := slices.IndexFunc(listed, s.isAt); i >= 0 && s.Action != stack.Create {
			// It could not be read, which does not mean that it has gone.
			status.RelatedObjects = append(status.RelatedObjects, listed[i])
		}
	}
	switch failed, unrendered := errors.Join(failures...), errors.Join(plan.Failures...); {
	case failed != nil:
		return errors.Join(failed, unrendered)
	case unrendered != nil:
		return kube.Invalid("%w", unrendered)
	}
	p.endUpgrade(steps)
	return nil
}

func (p *pass) observe(kind *operand.Kind, live *unstructured.Unstructured) {
	p.Object.Status.RelatedObjects = append(p.Object.Status.RelatedObjects, *referenceTo(live))
	p.findings.Complaints = append(p.findings.Complaints, operand.Complaints(kind, live)...)
}

func referenceTo(live *unstructured.Unstructured) *corev1.ObjectReference {
	return &corev1.ObjectReference{
		APIVersion: live.GetAPIVersion(), Kind: live.GetKind(), Namespace: live.GetNamespace(), Name: live.GetName(),
		UID: live.GetUID(), ResourceVersion: live.GetResourceVersion(),
	}
}

package hyperconverged

import (
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/operand"
	"github.com/rackwake/rackwake/internal/spoke"
	"github.com/rackwake/rackwake/internal/usertext"
)

const (
	yes, no, unknown = metav1.ConditionTrue, metav1.ConditionFalse, metav1.ConditionUnknown

	// refusalRetry is for a server's refusal, whose end no watch reports.
	refusalRetry = 10 * time.Second
	// maxNote is the API's limit for an event.
	maxNote = 1024
)

type statuses = [5]metav1.ConditionStatus

func reasonOf(object *hcov1.HyperConverged, conditionType string) string {
	if condition := meta.FindStatusCondition(object.Status.Conditions, conditionType); condition != nil {
		return condition.Reason
	}
	return ""
}

func reconcileReason(object *hcov1.HyperConverged) string {
	return reasonOf(object, hcov1.ConditionReconcileComplete)
}

// fleeting reports whether a retry will most likely succeed, so that the status should not flicker.
func fleeting(err error) bool {
	if joined, isJoined := err.(interface{ Unwrap() []error }); isJoined {
		for _, part := range joined.Unwrap() {
			if !fleeting(part) {
				return false
			}
		}
		return true
	}
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || errors.Is(err, spoke.ErrBusy) || errors.Is(err, spoke.ErrConnecting)
}

// report turns the end of a pass into conditions, and returns the error that decides the retry.
func (p *pass) report(err error) error {
	if err != nil && p.cluster != nil {
		if health := p.cluster.Health(); health != nil && !errors.Is(health, spoke.ErrConnecting) {
			p.setConditions(operand.Uniform(hcov1.ReasonUnreachable, health.Error(), statuses{unknown, unknown, unknown, unknown, unknown}))
			return health
		}
	}
	switch {
	case errors.Is(err, errRival):
		p.standDown()
		p.Object.Status = hcov1.Status{Conditions: p.Object.Status.Conditions}
		p.setConditions(operand.Uniform(hcov1.ReasonInvalidRequest, err.Error(), statuses{no, unknown, unknown, unknown, unknown}))
	case fleeting(err):
		if len(p.Object.Status.Conditions) == 0 {
			p.setConditions(operand.Uniform(hcov1.ReasonInit, "Initializing HyperConverged cluster", statuses{unknown, no, yes, no, unknown}))
		}
		if apierrors.IsAlreadyExists(err) {
			return kube.Waiting(time.Second, "%w", err)
		}
	default:
		if p.findings.Failure = err; err != nil {
			p.warn("ReconcileError", nil, usertext.Steady(err.Error()))
		}
		p.setConditions(p.findings.Conditions())
	}
	return err
}

func (p *pass) setConditions(conditions []metav1.Condition) {
	status := &p.Object.Status
	p.announce(conditions)
	if operand.Tainted(p.Object) {
		conditions = append(conditions, metav1.Condition{
			Type: hcov1.ConditionTainted, Status: yes, Reason: hcov1.ReasonTainted, Message: "A jsonpatch annotation changes an operand in ways that are not checked",
		})
	} else {
		meta.RemoveStatusCondition(&status.Conditions, hcov1.ConditionTainted)
	}
	for _, condition := range conditions {
		condition.ObservedGeneration, condition.Message = p.Object.Generation, usertext.Steady(condition.Message)
		meta.SetStatusCondition(&status.Conditions, condition)
	}
	status.ObservedGeneration, status.SystemHealthStatus = p.Object.Generation, operand.SystemHealth(status.Conditions)
	p.memory.warned = p.warned
}

// announce raises the events that mark a change of state.
func (p *pass) announce(next []metav1.Condition) {
	before := p.Object.Status.Conditions
	if len(before) == 0 {
		p.raise(corev1.EventTypeNormal, "InitHCO", nil, "Initializing HyperConverged cluster")
	}
	if progress := meta.FindStatusCondition(next, hcov1.ConditionProgressing); progress.Reason == hcov1.ReasonUpgrading && reasonOf(p.Object, progress.Type) != progress.Reason {
		p.raise(corev1.EventTypeNormal, "UpgradeHCO", nil, progress.Message)
	}
	if meta.IsStatusConditionTrue(next, hcov1.ConditionAvailable) && !meta.IsStatusConditionTrue(before, hcov1.ConditionAvailable) {
		p.raise(corev1.EventTypeNormal, "ReconcileHCO", nil, "Every operand is available")
	}
}

// raise records an event. Those that differ only in their note are merged, so each names its operand, if it has one.
func (p *pass) raise(eventType, reason string, about *unstructured.Unstructured, note string) {
	var related runtime.Object
	if about != nil {
		related = referenceTo(about)
	}
	// The recorder reads the object before it returns.
	p.events.Eventf(p.Object, related, eventType, reason, "Reconcile", "%s", usertext.Printable(note, maxNote))
}

// warn raises a warning unless the last pass did.
func (p *pass) warn(reason string, about *unstructured.Unstructured, note string) {
	if p.warned[note] = true; !p.memory.warned[note] {
		p.raise(corev1.EventTypeWarning, reason, about, note)
	}
}

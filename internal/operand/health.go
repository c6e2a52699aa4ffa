package operand

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
	"github.com/rackwake/rackwake/internal/usertext"
)

const (
	yes, no, unknown = metav1.ConditionTrue, metav1.ConditionFalse, metav1.ConditionUnknown

	available, progressing = hcov1.ConditionAvailable, hcov1.ConditionProgressing
	degraded, upgradeable  = hcov1.ConditionDegraded, hcov1.ConditionUpgradeable

	// These keep a condition that quotes every operand under the API's limit of 32 KiB.
	maxQuoted, maxMessage = 2000, 30000

	completedMessage = "Reconcile completed successfully"
)

// well holds each condition's status in a healthy stack, and ill its opposite.
var (
	healthTypes = []string{available, progressing, degraded, upgradeable}
	well        = map[string]metav1.ConditionStatus{available: yes, progressing: no, degraded: no, upgradeable: yes}
	ill         = map[string]metav1.ConditionStatus{available: no, progressing: yes, degraded: yes, upgradeable: no}
)

// Complaint is one thing that is wrong with one operand.
type Complaint struct {
	Kind *Kind
	// Types are the conditions that it spoils.
	Types           []string
	Reason, Message string
}

func complain(kind *Kind, reason, message string, types ...string) Complaint {
	return Complaint{Kind: kind, Types: types, Reason: kind.Name + reason, Message: message}
}

// NotInstalled is the complaint about a required kind that is not served.
func NotInstalled(kind *Kind) Complaint {
	return complain(kind, "NotAvailable", fmt.Sprintf("%s is not available: the CRD %s is not served as %s; install %s",
		kind.Name, kind.CRDName(), strings.Join(kind.Versions, " or "), kind.Operator), available)
}

// OwnConditions returns the type, status and message of an operand's conditions.
func OwnConditions(live *unstructured.Unstructured) []metav1.Condition {
	value, _, _ := unstructured.NestedFieldNoCopy(live.Object, "status", "conditions")
	list, _ := value.([]any)
	conditions := make([]metav1.Condition, len(list))
	for i, item := range list {
		fields, _ := item.(map[string]any)
		text := func(name string) string { value, _ := fields[name].(string); return value }
		conditions[i] = metav1.Condition{
			Type: text("type"), Status: metav1.ConditionStatus(text("status")), Message: usertext.Printable(cmp.Or(text("message"), text("reason")), maxQuoted),
		}
	}
	return conditions
}

// ReportedVersion returns the release that an operand says it runs.
func ReportedVersion(kind *Kind, live *unstructured.Unstructured) string {
	version, _, _ := unstructured.NestedString(live.Object, "status", kind.VersionField)
	return version
}

// Complaints reads an operand's health.
func Complaints(kind *Kind, live *unstructured.Unstructured) []Complaint {
	conditions := OwnConditions(live)
	switch {
	case live.GetDeletionTimestamp() != nil:
		return []Complaint{complain(kind, "NotAvailable", kind.Name+" is not available: it is being deleted, and will then be made again", available, upgradeable)}
	case kind.Operator == "":
		return nil
	case len(conditions) == 0:
		return []Complaint{complain(kind, "Conditions", kind.Name+" resource has no conditions", available, progressing, upgradeable)}
	}
	var list []Complaint
	if own := meta.FindStatusCondition(conditions, available); own == nil {
		list = append(list, complain(kind, "NotAvailable", `missing "Available" condition`, available))
	} else if own.Status != yes {
		list = append(list, complain(kind, "NotAvailable", kind.Name+" is not available: "+own.Message, available))
	}
	for _, rule := range []struct {
		reason, words string
		types         []string
	}{
		{"Progressing", "is progressing", []string{progressing, upgradeable}},
		{"Degraded", "is degraded", []string{degraded}},
		{"NotUpgradeable", "is not upgradeable", []string{upgradeable}},
	} {
		if own := meta.FindStatusCondition(conditions, rule.types[0]); own != nil && own.Status == ill[own.Type] {
			list = append(list, complain(kind, rule.reason, kind.Name+" "+rule.words+": "+own.Message, rule.types...))
		}
	}
	return list
}

// Findings is what one pass learnt.
type Findings struct {
	// Complaints are in the order of the operands.
	Complaints []Complaint
	Failure    error
	Skipped    []string
	// UpgradingTo is set until an upgrade has ended.
	UpgradingTo string
}

// Conditions computes all five conditions afresh.
func (f Findings) Conditions() []metav1.Condition {
	found := f.spoiled()
	conditions := []metav1.Condition{{
		Type: hcov1.ConditionReconcileComplete, Status: yes, Reason: hcov1.ReasonCompleted,
		Message: strings.Join(append([]string{completedMessage}, f.Skipped...), ". "),
	}}
	if f.Failure != nil {
		conditions[0].Status, conditions[0].Reason = no, hcov1.ReasonFailed
		conditions[0].Message = "Error while reconciling: " + strings.ReplaceAll(f.Failure.Error(), "\n", "; ")
	}
	for _, name := range healthTypes {
		condition, isSpoiled := found[name]
		switch {
		case isSpoiled:
			condition.Status = ill[name]
		case f.Failure != nil:
			condition = metav1.Condition{Status: unknown, Reason: hcov1.ReasonStatusUnknown, Message: "Unknown until the error in ReconcileComplete is cleared"}
		default:
			condition = metav1.Condition{Status: well[name], Reason: hcov1.ReasonCompleted, Message: completedMessage}
		}
		condition.Type = name
		conditions = append(conditions, condition)
	}
	for i := range conditions {
		conditions[i].Message = usertext.Printable(conditions[i].Message, maxMessage)
	}
	return conditions
}

// spoiled gives the reason and message of each condition that is not well.
func (f Findings) spoiled() map[string]metav1.Condition {
	found := map[string]metav1.Condition{}
	if f.UpgradingTo != "" {
		found[progressing] = metav1.Condition{Reason: hcov1.ReasonUpgrading, Message: "HCO is now upgrading to version " + f.UpgradingTo}
	}
	// The last operand leads, and the others follow it.
	for _, complaint := range slices.Backward(f.Complaints) {
		for _, name := range complaint.Types {
			condition, led := found[name]
			switch {
			case !led:
				condition = metav1.Condition{Reason: complaint.Reason, Message: complaint.Message}
			case strings.HasPrefix(complaint.Message, complaint.Kind.Name):
				condition.Message += "; " + complaint.Message
			default:
				condition.Message += "; " + complaint.Kind.Name + ": " + complaint.Message
			}
			found[name] = condition
		}
	}
	for _, rule := range []struct{ cause, effect, reason string }{
		{degraded, available, hcov1.ReasonDegraded}, {degraded, upgradeable, hcov1.ReasonDegraded}, {progressing, upgradeable, hcov1.ReasonProgressing},
	} {
		cause, holds := found[rule.cause]
		if _, set := found[rule.effect]; holds && !set {
			found[rule.effect] = metav1.Condition{Reason: rule.reason, Message: cause.Message}
		}
	}
	return found
}

// Uniform returns the five conditions with one reason, for when no operand was read.
// The statuses are those of ReconcileComplete, Available, Progressing, Degraded and Upgradeable.
func Uniform(reason, message string, statuses [5]metav1.ConditionStatus) []metav1.Condition {
	var conditions []metav1.Condition
	for i, name := range slices.Concat([]string{hcov1.ConditionReconcileComplete}, healthTypes) {
		conditions = append(conditions, metav1.Condition{Type: name, Status: statuses[i], Reason: reason, Message: usertext.Printable(message, maxMessage)})
	}
	return conditions
}

// SystemHealth sums conditions up in a word.
func SystemHealth(conditions []metav1.Condition) string {
	holds := func(name string) bool { return meta.IsStatusConditionTrue(conditions, name) }
	upgrading := valueOf(meta.FindStatusCondition(conditions, progressing)).Reason == hcov1.ReasonUpgrading
	switch {
	case holds(degraded) || !upgrading && !holds(available):
		return hcov1.HealthError
	case !holds(hcov1.ConditionReconcileComplete) || !upgrading && holds(progressing):
		return hcov1.HealthWarning
	}
	return hcov1.HealthHealthy
}

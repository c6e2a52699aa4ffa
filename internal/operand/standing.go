package operand

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
)

// Standing is one operand's health, as a word of SystemHealth or "unknown".
type Standing struct {
	Kind    string `json:"kind"`
	Health  string `json:"health"`
	Message string `json:"message,omitempty"`
}

// Standings takes a status apart again. It reads no operand, since those may be on another cluster.
func Standings(status *hcov1.Status) (standings []Standing) {
	for _, kind := range Kinds {
		own := Standing{Kind: kind.Name, Health: hcov1.HealthHealthy}
		// A pass that did not end may not have read this one.
		if !meta.IsStatusConditionTrue(status.Conditions, hcov1.ConditionReconcileComplete) {
			own.Health = "unknown"
		}
		for _, rule := range [][2]string{{upgradeable, hcov1.HealthWarning}, {progressing, hcov1.HealthWarning}, {available, hcov1.HealthError}, {degraded, hcov1.HealthError}} {
			condition := valueOf(meta.FindStatusCondition(status.Conditions, rule[0]))
			if complaint := complaintOf(kind, condition.Reason, condition.Message); condition.Status == ill[rule[0]] && complaint != "" {
				own.Health, own.Message = rule[1], complaint
			}
		}
		related := slices.ContainsFunc(status.RelatedObjects, func(ref corev1.ObjectReference) bool { return ref.Kind == kind.Name })
		if own.Message != "" || related && kind.Operator != "" {
			standings = append(standings, own)
		}
	}
	return standings
}

// complaintOf finds a kind's part of a message that spoiled joined.
func complaintOf(kind *Kind, reason, message string) string {
	var parts []string
	mine := strings.HasPrefix(reason, kind.Name)
	for part := range strings.SplitSeq(message, "; ") {
		first, _, _ := strings.Cut(part, " ")
		if i := slices.IndexFunc(Kinds, func(k *Kind) bool { return k.Name == strings.TrimSuffix(first, ":") }); i >= 0 {
			mine = Kinds[i] == kind
		}
		if mine {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, "; ")
}

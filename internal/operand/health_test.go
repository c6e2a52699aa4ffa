package operand

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
)

// showing returns the complaints of an operand whose conditions are written as "Type=Status".
func showing(kind *Kind, message, conditions string) []Complaint {
	var list []paths
	for condition := range strings.FieldsSeq(conditions) {
		name, status, _ := strings.Cut(condition, "=")
		list = append(list, paths{"type": name, "status": status, "message": message})
	}
	return Complaints(kind, &unstructured.Unstructured{Object: paths{"status.conditions": list}.tree()})
}

func TestConditions(t *testing.T) {
	kv := func(conditions string) Findings { return Findings{Complaints: showing(KubeVirt, "why", conditions)} }
	for name, c := range map[string]struct {
		findings Findings
		// want holds the health, then ReconcileComplete, Available, Progressing, Degraded and Upgradeable.
		want string
	}{
		"healthy":       {kv("Available=True Progressing=False Degraded=False"), "healthy True True False False True"},
		"no conditions": {kv(""), "error True False/KubeVirtConditions True/KubeVirtConditions False False/KubeVirtConditions"},
		"unavailable":   {kv("Available=False"), "error True False/KubeVirtNotAvailable False False True"},
		"unknown":       {kv("Available=Unknown"), "error True False/KubeVirtNotAvailable False False True"},
		"no Available":  {kv("Degraded=False"), "error True False/KubeVirtNotAvailable False False True"},
		"progressing":   {kv("Available=True Progressing=True"), "warning True True True/KubeVirtProgressing False False/KubeVirtProgressing"},
		"degraded":      {kv("Available=True Degraded=True"), "error True False/HCODegraded False True/KubeVirtDegraded False/HCODegraded"},
		"held back":     {kv("Available=True Upgradeable=False"), "healthy True True False False False/KubeVirtNotUpgradeable"},
		"upgrading":     {Findings{UpgradingTo: "2"}, "healthy True True True/HCOUpgrading False False/HCOProgressing"},
		"failed": {
			Findings{Failure: errors.New("no"), Complaints: showing(CDI, "why", "Available=False")},
			"error False/ReconcileFailed False/CDINotAvailable Unknown/StatusUnknown Unknown/StatusUnknown Unknown/StatusUnknown",
		},
	} {
		conditions := c.findings.Conditions()
		got := SystemHealth(conditions)
		for _, condition := range conditions {
			got += strings.TrimSuffix(fmt.Sprintf(" %s/%s", condition.Status, condition.Reason), "/ReconcileCompleted")
		}
		if got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestLastComplaintLeadsAndAllAreShown(t *testing.T) {
	got := Findings{Complaints: slices.Concat(
		showing(KubeVirt, "", "Degraded=False"), showing(CDI, "no\npods", "Available=False"), showing(SSP, "no quota", "Available=False"),
	)}.Conditions()[1]
	const want = `SSP is not available: no quota; CDI is not available: no pods; KubeVirt: missing "Available" condition`
	if got.Reason != "SSPNotAvailable" || got.Message != want {
		t.Errorf("got %s: %s", got.Reason, got.Message)
	}
}

func TestLongComplaintsStillFit(t *testing.T) {
	findings := Findings{Failure: errors.New(strings.Repeat("é", 1<<16))}
	for _, kind := range []*Kind{KubeVirt, CDI, NetworkAddons, CommonTemplates, NodeLabeller, TemplateValidator, MetricsAggregation} {
		findings.Complaints = append(findings.Complaints, showing(kind, strings.Repeat("é", 1<<16), "Available=False Progressing=True Upgradeable=False")...)
	}
	conditions := findings.Conditions()
	for i := range conditions {
		conditions[i].LastTransitionTime = metav1.Now()
	}
	if problems := metavalidation.ValidateConditions(conditions, nil); len(problems) > 0 || !strings.Contains(conditions[4].Message, "KubeVirt is progressing") {
		t.Errorf("the first operand was cut off, or: %.200v", problems)
	}
}

package hub_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

func classificationManifest(name, key, value, query string) string {
	return fmt.Sprintf("{apiVersion: agent-install.openshift.io/v1beta1, kind: AgentClassification, metadata: {name: %s}, spec: {labelKey: %s, labelValue: %s, query: %q}}", name, key, value, query)
}

func (m *machine) classified(key, value string) {
	m.site.t.Helper()
	m.await(func(a *v1beta1.Agent) bool { return a.Labels[v1beta1.ClassificationLabelPrefix+key] == value })
}

func TestClassificationsLabelCountAndCleanUp(t *testing.T) {
	s := newSite(t)
	env := s.infraEnv("lab", "")
	small := s.boot(env, 0, func(i *wire.Inventory) { i.CPU.Count = 2 })
	s.add(classificationManifest("big", "size", "big", ".cpu.count > 4"), classificationManifest("small", "size", "small", ".cpu.count <= 4"))
	big := s.boot(env, 1)
	small.classified("size", "small")
	big.classified("size", "big")
	rule := await(s, "big", func(c *v1beta1.AgentClassification) bool { return c.Status.MatchedCount == 1 })
	must.Contain(t, rig.Condition(rule.Status.Conditions, v1beta1.ConditionQueryErrors), "False/NoQueryErrors")
	s.edit(rule, "spec: {query: 'false'}")
	big.classified("size", "")
	small.classified("size", "small")
	must.Contain(t, fmt.Sprint(s.Edit(t.Context(), rule, "spec: {labelKey: other}")), "cannot be changed")
	must.Contain(t, fmt.Sprint(s.Add(t.Context(), s.namespace, classificationManifest("x", "a", "QUERYERROR-x", "true"))), "must not begin")

	long := strings.Repeat("v", 63)
	for query, says := range map[string]string{".cpu.count[": "not valid jq", "true, true": "several", "def f: f; f": "ran for over 1s", ".hostname + 1": "cannot add"} {
		s.add(classificationManifest("broken", "broken", long, query))
		rule := await(s, "broken", func(c *v1beta1.AgentClassification) bool { return c.Status.ErrorCount == 2 })
		must.Contain(t, rig.Condition(rule.Status.Conditions, v1beta1.ConditionQueryErrors), "True/HasQueryErrors", says)
		big.classified("broken", ("QUERYERROR-" + long)[:63])
		s.remove(rule)
		if s.awaitGone(rule); big.agent().Labels[v1beta1.ClassificationLabelPrefix+"broken"] != "" {
			t.Error("the label outlived its classification")
		}
	}
}

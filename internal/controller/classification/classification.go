// Package classification is the controller of AgentClassifications.
package classification

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/usertext"
)

type (
	classification = v1beta1.AgentClassification
	pass           = kube.Pass[*classification]
)

type classifier struct {
	client          client.Client
	agents          *kube.Index[*v1beta1.Agent]
	classifications *kube.Index[*classification]
	// queries maps a classification's key to its *query.
	queries sync.Map
}

// Setup adds two controllers: one labels each Agent, and one counts.
func Setup(ctx context.Context, mgr manager.Manager) error {
	agents, errAgents := kube.NewIndex(ctx, mgr.GetCache(), &v1beta1.Agent{}, "classification", func(a *v1beta1.Agent) []string {
		terms := []string{a.Namespace}
		for name, value := range a.Labels {
			if strings.HasPrefix(name, v1beta1.ClassificationLabelPrefix) {
				terms = append(terms, a.Namespace+" "+name+"="+value)
			}
		}
		return terms
	})
	classifications, errRules := kube.NewIndex(ctx, mgr.GetCache(), &classification{}, "classification", func(c *classification) []string { return []string{c.Namespace} })
	if err := errors.Join(errAgents, errRules); err != nil {
		return err
	}
	c := &classifier{client: mgr.GetClient(), agents: agents, classifications: classifications}
	frame := &kube.Frame[*classification]{
		Client: c.client, Finalizer: v1beta1.ClassificationFinalizer, Sync: c.count, Finalize: c.finalize,
		Gone: func(key client.ObjectKey) { c.queries.Delete(key) },
	}
	var labelling, counting kube.Waker
	return errors.Join(
		agents.OnChange(func(before, after *v1beta1.Agent) {
			if before == nil || after == nil || !maps.Equal(before.Labels, after.Labels) {
				counting.Wake(kube.Requests(classifications.Find(cmp.Or(after, before).Namespace))...)
			}
		}),
		classifications.OnChange(func(before, after *classification) {
			if before == nil || after == nil || before.Generation != after.Generation || len(before.Finalizers) != len(after.Finalizers) {
				labelling.Wake(kube.Requests(agents.Find(cmp.Or(after, before).Namespace))...)
			}
		}),
		builder.ControllerManagedBy(mgr).Named("agentlabels").WatchesRawSource(&labelling).
			For(&v1beta1.Agent{}, builder.WithPredicates(predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
				before, after := e.ObjectOld.(*v1beta1.Agent), e.ObjectNew.(*v1beta1.Agent)
				return !maps.Equal(before.Labels, after.Labels) || !equality.Semantic.DeepEqual(&before.Status.Inventory, &after.Status.Inventory)
			}})).
			WithOptions(controller.Options{MaxConcurrentReconciles: 2}).Complete(reconcile.Func(c.label)),
		builder.ControllerManagedBy(mgr).For(&classification{}).WatchesRawSource(&counting).Complete(frame),
	)
}

func (c *classifier) queryOf(rule *classification) *query {
	key := client.ObjectKeyFromObject(rule)
	if known, ok := c.queries.Load(key); ok && known.(*query).text == rule.Spec.Query {
		return known.(*query)
	}
	compiled := compile(rule.Spec.Query)
	c.queries.Store(key, compiled)
	return compiled
}

func (c *classifier) label(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	agent, rules := c.agents.Get(request.NamespacedName), c.classifications.Find(request.Namespace)
	if agent == nil || len(rules) == 0 {
		return reconcile.Result{}, nil
	}
	labels := c.labelsFor(ctx, agent, rules)
	if maps.Equal(labels, agent.Labels) || ctx.Err() != nil {
		return reconcile.Result{}, ctx.Err()
	}
	changed := agent.DeepCopy()
	changed.Labels = labels
	return reconcile.Result{}, client.IgnoreNotFound(c.client.Patch(ctx, changed, client.MergeFrom(agent)))
}

func (c *classifier) labelsFor(ctx context.Context, agent *v1beta1.Agent, rules []*classification) map[string]string {
	labels := map[string]string{}
	maps.Copy(labels, agent.Labels)
	// Where two rules match with one key, the last by name wins, every time.
	slices.SortFunc(rules, func(a, b *classification) int { return cmp.Compare(a.Name, b.Name) })
	given := map[string]bool{}
	for _, rule := range rules {
		var matched bool
		var err error
		if rule.DeletionTimestamp == nil {
			// Without its finalizer a rule could vanish and leave labels, and without an inventory there is nothing to judge.
			if !slices.Contains(rule.Finalizers, v1beta1.ClassificationFinalizer) || len(agent.Status.Inventory.Interfaces) == 0 {
				continue
			}
			matched, err = c.queryOf(rule).matches(ctx, &agent.Status.Inventory)
		}
		switch {
		case err != nil:
			labels[labelOf(rule)], given[labelOf(rule)] = errorValue(rule), true
		case matched:
			labels[labelOf(rule)], given[labelOf(rule)] = rule.Spec.LabelValue, true
		case holds(labels, rule) && !given[labelOf(rule)]: // Another rule may give the same label.
			delete(labels, labelOf(rule))
		}
	}
	return labels
}

func (c *classifier) carrying(rule *classification, value string) int {
	return len(c.agents.Find(rule.Namespace + " " + labelOf(rule) + "=" + value))
}

func (c *classifier) count(_ context.Context, p *pass) error {
	rule, status := p.Object, &p.Object.Status
	status.MatchedCount, status.ErrorCount = c.carrying(rule, rule.Spec.LabelValue), c.carrying(rule, errorValue(rule))
	condition := v1beta1.Condition{Type: v1beta1.ConditionQueryErrors, Status: metav1.ConditionFalse, Reason: v1beta1.ReasonNoQueryErrors, Message: "The query fails for no host."}
	if q := c.queryOf(rule); status.ErrorCount > 0 || q.invalid != nil {
		condition.Status, condition.Reason = metav1.ConditionTrue, v1beta1.ReasonHasQueryErrors
		condition.Message = "spec.query fails for " + usertext.Count(status.ErrorCount, "host")
		if failure := q.failure.Load(); failure != nil {
			condition.Message += ": " + usertext.Printable((*failure).Error(), 300)
		}
		condition.Message += "; correct it."
	}
	v1beta1.SetCondition(&status.Conditions, condition, metav1.Now().Rfc3339Copy())
	return nil
}

func (c *classifier) finalize(_ context.Context, p *pass) error {
	rule := p.Object
	inherited := slices.ContainsFunc(c.classifications.Find(rule.Namespace), func(other *classification) bool {
		return other.DeletionTimestamp == nil && other.Spec.LabelKey == rule.Spec.LabelKey && other.Spec.LabelValue == rule.Spec.LabelValue
	})
	if !inherited && c.carrying(rule, rule.Spec.LabelValue)+c.carrying(rule, errorValue(rule)) > 0 {
		return kube.Waiting(0, "Agents still carry the label")
	}
	return nil
}

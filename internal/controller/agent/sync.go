package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/spoke"
	"github.com/rackwake/rackwake/internal/target"
)

type pass = kube.Pass[*v1beta1.Agent]

func (c *Controller) sync(ctx context.Context, p *pass) error {
	agent, now := p.Object, time.Now()
	h, err := hoststore.Read(agent)
	if errors.Is(err, hoststore.ErrNoRecord) {
		if record, adopted := host.Adopt(agent, &h.Inventory, now); adopted {
			h.Record, err = record, h.SetInventory(h.Inventory)
		}
	}
	if err != nil {
		c.dropSlots(h.Key())
		agent.Status = host.Held(&agent.Status, host.Unavailable("%v", err), now)
		return nil
	}
	// The garbage collector must never remove a host.
	agent.OwnerReferences = slices.DeleteFunc(agent.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.Kind == "InfraEnv" })
	// This comes first, so that what it finds is there for every later look-up.
	awaited := c.awaited(ctx, h, now)
	resolved, err := c.Targets.Resolve(ctx, h)
	if err != nil {
		return err
	}
	facts := host.Facts{Now: now, Agent: agent, Inventory: h.Inventory, DisabledChecks: c.DisabledChecks, FreshAttemptID: newAttemptID()}
	if env := resolved.InfraEnv; env != nil {
		facts.FixedCluster = host.ClusterKey(env.Spec.ClusterRef, env.Namespace)
		agent.Spec.Approved = agent.Spec.Approved || env.Spec.AgentApproval != nil && env.Spec.AgentApproval.AutoApprove && h.Record.MayApproveByRule(env)
	}
	if err := c.payOwed(ctx, p, h, now); err != nil {
		facts.CleanupError = worthTelling(p, err)
	}
	if h.Record.Underway() && h.Record.Binding.Cluster != "" {
		c.followJoin(ctx, p, h)
	}
	if h.Record.Reclaim.Running() && awaited != "" {
		h.Record = h.Record.Reclaiming(false, "it "+waitFor(p, awaited))
	} else if h.Record.Reclaim.Running() {
		c.reclaim(ctx, p, h, resolved.InfraEnv)
	}
	if bound := h.Record.Binding.Cluster; bound != "" {
		cluster, _ := c.Targets.Clusters.Find(kube.ParseKey(bound))
		facts.ClusterLeaving = cluster.Leaving()
	}
	facts.BootNeedsApproval = !h.Record.InheritsApproval(resolved.InfraEnv)
	facts.Reclaims, facts.DuplicateOf = c.reclaims(h), c.duplicateOf(h)
	if facts.NameTakenBy, err = c.nameTakenBy(ctx, h, resolved); err != nil {
		return err
	}
	var undecided time.Duration
	facts.Contact, undecided = c.Hosts.Contact(h, now)
	facts.Record, facts.Target = h.Record, resolved.Target
	if agent.Spec.Approved && resolved.Profile != nil && !h.Record.Committed() {
		facts.Target.Waiting = cmp.Or(c.Unapplied(h), facts.Target.Waiting)
	}

	outcome, err := c.decide(ctx, p, facts, awaited)
	if err != nil {
		return err
	}
	h.Record, agent.Status, agent.Spec.Approved = outcome.Record, outcome.Status, outcome.Approved
	c.Links.Fill(agent, h.Record)
	for _, wait := range []time.Duration{outcome.Recheck, undecided, resolved.Retry} {
		p.RecheckIn(wait)
	}
	return h.Stamp()
}

func newAttemptID() string {
	id := make([]byte, 16)
	_, _ = rand.Read(id) // It never fails.
	return hex.EncodeToString(id)
}

// spokeRetry is the pause after a cluster has refused a request.
const spokeRetry = 10 * time.Second

// worthTelling arranges the retry for an error from a cluster, and returns its
// text unless it will pass in a moment.
func worthTelling(p *pass, err error) string {
	class, retry := kube.ClassOf(err)
	if class == kube.ClassTransient {
		retry = spokeRetry
	}
	if p.RecheckIn(retry); errors.Is(err, spoke.ErrBusy) || errors.Is(err, spoke.ErrConnecting) {
		return ""
	}
	return err.Error()
}

// nameTakenBy names another Agent, or a Node, that has the name which the host would get.
func (c *Controller) nameTakenBy(ctx context.Context, h *hoststore.Host, resolved *target.Resolved) (string, error) {
	wanted := host.WantedCluster(h.Agent)
	if wanted == "" || resolved.BindFault != nil || h.Record.Committed() {
		return "", nil
	}
	name := host.NodeName(h.Agent, h.Record, &h.Inventory)
	if rivals := c.rivals(h, wanted, name); len(rivals) > 0 {
		return "the Agent " + slices.MinFunc(rivals, byName).Name, nil
	}
	if resolved.FirstBoot == nil || slices.Contains(h.Record.Owed, host.Cleanup{Cluster: wanted, Node: name}) {
		return "", nil
	}
	_, view, err := c.view(ctx, resolved.Cluster)
	if err == nil && view.Node(name) != nil {
		return "a Node of the cluster", nil
	}
	// An OpenShift node can be installed with no help from the cluster's API.
	if resolved.Profile.Spec.Join == v1alpha1.JoinOpenShift && !errors.Is(err, spoke.ErrConnecting) {
		return "", nil
	}
	return "", resolved.Note(err)
}

// duplicateOf names another Agent with one of the host's MACs. It names none of another namespace.
func (c *Controller) duplicateOf(h *hoststore.Host) string {
	var names []string
	for _, mac := range host.MACs(&h.Inventory) {
		sharers := c.Hosts.WithMAC(mac)
		// Some BMCs show every host the same virtual NIC, and that is no sign of anything.
		if len(sharers) > hoststore.MaxSharers {
			continue
		}
		for _, other := range sharers {
			if other.Namespace != h.Agent.Namespace {
				names = append(names, "of another namespace")
			} else if other.Name != h.Agent.Name {
				names = append(names, other.Name)
			}
		}
	}
	if len(names) == 0 {
		return ""
	}
	return slices.Min(names)
}

func byName(a, b *v1beta1.Agent) int { return strings.Compare(a.Name, b.Name) }

// rivals returns the other Agents that have a name in a cluster, or may get it.
func (c *Controller) rivals(h *hoststore.Host, cluster, name string) []*v1beta1.Agent {
	deployment := c.Targets.Clusters.Deployments.Get(kube.ParseKey(cluster))
	return slices.DeleteFunc(c.Hosts.OfNode(kube.ParseKey(cluster), name), func(other *v1beta1.Agent) bool {
		return other.Name == h.Agent.Name && other.Namespace == h.Agent.Namespace || deployment != nil && !c.Targets.Admits(deployment, other.Namespace)
	})
}

func (c *Controller) view(ctx context.Context, cluster target.Cluster) (*spoke.Cluster, *spoke.View, error) {
	connection, err := c.Targets.Spokes.For(ctx, cluster.Deployment)
	if err != nil {
		return nil, nil, err
	}
	view, err := connection.View()
	return connection, view, err
}

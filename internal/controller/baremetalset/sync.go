package baremetalset

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/overcloud"
)

type pass = kube.Pass[*ospv1.OpenStackBaremetalSet]

// round is one pass over one set.
//
// A host joins in three writes: labels on its Agent, the claim on the set, and then the binding. It leaves in
// the reverse order. So a host is bound only while its claim keeps its address reserved, wherever a pass is cut.
type round struct {
	*Controller
	pass *pass
	set  *ospv1.OpenStackBaremetalSet

	objects overcloud.Objects
	// reserved, claims and members are by host name. A claim with no member is a host that is lost.
	reserved map[string]ospv1.ReservedHost
	claims   map[string]string
	members  map[string]*hoststore.Host
	// strays have the set's labels and no claim.
	strays []*hoststore.Host
	// unreserved is why no host may be given a name now.
	unreserved *overcloud.Problem
	// obstacle is what this pass could not get past.
	obstacle *overcloud.Problem
	// refusals counts the Agents that the set could not take, by cause.
	refusals map[string]int
	// unreleased is the first Agent that was refused for a receipt.
	unreleased string
}

func (c *Controller) sync(ctx context.Context, p *pass) error {
	_, err := c.run(ctx, p)
	return err
}

func (c *Controller) finalize(ctx context.Context, p *pass) error {
	r, err := c.run(ctx, p)
	switch {
	case err != nil:
		return err
	case r.claims == nil || len(r.claims)+len(r.strays) > 0:
		return kube.Waiting(0, "hosts are being released")
	case slices.ContainsFunc(r.objects.IPSets, func(ips ospv1.OpenStackIPSet) bool { return overcloud.Owns(r.set, &ips) }):
		return kube.Waiting(0, "addresses are being released")
	}
	return r.deleteProfile(ctx)
}

func (c *Controller) run(ctx context.Context, p *pass) (*round, error) {
	r := &round{Controller: c, pass: p, set: p.Object, refusals: map[string]int{}}
	if r.claims, r.obstacle = overcloud.Claims(r.set); r.obstacle == nil {
		if err := r.act(ctx); !r.note(err) {
			return r, err
		}
	}
	r.describe()
	return r, nil
}

// note turns an error that a person should see into the obstacle. It is false for one that a retry may cure.
func (r *round) note(err error) bool {
	problem, known := errors.AsType[*overcloud.Problem](err)
	if known {
		r.obstacle = cmp.Or(r.obstacle, problem)
	}
	return known || err == nil
}

func (r *round) act(ctx context.Context) error {
	if err := r.survey(ctx, r.client, r.agents.Find(r.set.Namespace)); err != nil {
		return err
	}
	var unready error
	if r.wanted() > 0 {
		if unready = r.keepProfile(ctx); !r.note(unready) {
			return unready
		}
	}
	if !r.hasWork(unready == nil) {
		return nil
	}
	// The cache only tells that there is work. A disk is at stake, so the work goes by the API server.
	var labelled v1beta1.AgentList
	if err := r.live.List(ctx, &labelled, client.InNamespace(r.set.Namespace), client.MatchingLabels(overcloud.OwnerLabels(r.set))); err != nil {
		return err
	}
	agents := make([]*v1beta1.Agent, len(labelled.Items))
	for i := range agents {
		agents[i] = &labelled.Items[i]
	}
	if err := r.survey(ctx, r.live, agents); err != nil || !r.hasWork(unready == nil) {
		return err
	}
	if err := r.spareUnwritten(ctx); err != nil {
		return err
	}
	if err := r.Pause.Forbids(ctx); err != nil {
		return r.explain(err, ospv1.ReasonPaused)
	}
	if err := r.shrink(ctx); err != nil || unready != nil || r.unreserved != nil {
		return err
	}
	return r.grow(ctx)
}

// hasWork is also true for a lost host, so that a stale cache is never reported as one.
func (r *round) hasWork(mayGrow bool) bool {
	if len(r.leavers()) > 0 || len(r.spareStrays()) > 0 || len(r.members) < len(r.claims) || r.encodedClaims() != r.set.Annotations[ospv1.ClaimsAnnotation] {
		return true
	}
	if !mayGrow || r.unreserved != nil {
		return false
	}
	return slices.ContainsFunc(names(r.members), func(name string) bool { return r.rebound(name) != nil }) || len(r.vacancies()) > 0 && len(r.candidates()) > 0
}

// survey reads the reservations, and matches Agents to claims. Labels make up for a claim that is missing, or whose Agent is.
func (r *round) survey(ctx context.Context, reader client.Reader, agents []*v1beta1.Agent) (err error) {
	if r.objects, err = kube.ListOvercloud(ctx, reader, r.set.Namespace); err != nil {
		return err
	}
	if listed := overcloud.Named(r.objects.BaremetalSets, r.set.Name); listed == nil || listed.ResourceVersion != r.set.ResourceVersion {
		return apierrors.NewConflict(ospv1.GroupVersion.WithResource("openstackbaremetalsets").GroupResource(), r.set.Name, errors.New("it changed during the pass"))
	}
	r.reserved, r.unreserved = r.objects.Reserved(r.set)
	r.claims, _ = overcloud.Claims(r.set) // The pass began with that check.
	r.members, r.strays = map[string]*hoststore.Host{}, nil
	var others []*hoststore.Host
	for _, agent := range agents {
		if !overcloud.Owns(r.set, agent) {
			continue
		}
		h, _ := hoststore.Read(agent) // The Agent's status tells of an unreadable record.
		if r.claims[nameOf(h)] == h.Key().String() {
			r.members[nameOf(h)] = h
		} else {
			others = append(others, h)
		}
	}
	slices.SortFunc(others, func(a, b *hoststore.Host) int { return strings.Compare(a.Agent.Name, b.Agent.Name) })
	for _, h := range others {
		name := nameOf(h)
		_, reserved := r.reserved[name]
		// A successor counts once a person has bound it, to a disk that they were shown.
		if r.members[name] == nil && name != "" && (r.binds(h) || reserved && r.claims[name] == "" && !marked(h) && !r.leaving()) {
			r.members[name], r.claims[name] = h, h.Key().String()
		} else {
			r.strays = append(r.strays, h)
		}
	}
	return nil
}

func (r *round) leaving() bool { return r.set.DeletionTimestamp != nil }

func (r *round) wanted() int {
	if r.leaving() {
		return 0
	}
	return r.set.Spec.Count
}

func (r *round) encodedClaims() string {
	if len(r.claims) == 0 {
		return ""
	}
	text, _ := json.Marshal(r.claims) // Strings always marshal.
	return string(text)
}

func (r *round) saveClaims(ctx context.Context) error {
	if text := r.encodedClaims(); text == "" {
		delete(r.set.Annotations, ospv1.ClaimsAnnotation)
	} else {
		metav1.SetMetaDataAnnotation(&r.set.ObjectMeta, ospv1.ClaimsAnnotation, text)
	}
	return r.pass.Save(ctx)
}

// change patches an Agent, unless it has changed since it was read.
func (r *round) change(ctx context.Context, h *hoststore.Host, next *v1beta1.Agent) error {
	if err := r.client.Patch(ctx, next, kube.LockedPatch(h.Agent)); err != nil {
		return fmt.Errorf("cannot change the Agent %s: %w", h.Agent.Name, err)
	}
	h.Agent = next
	return nil
}

// explain makes a problem of an error that lasts, and arranges the retry that it asks for.
func (r *round) explain(err error, reason string) error {
	class, retry := kube.ClassOf(err)
	switch r.pass.RecheckIn(retry); class {
	case kube.ClassWaiting:
		return problem(ospv1.StateWaiting, reason, "%v", err)
	case kube.ClassInvalid:
		return invalid("%v", err)
	}
	return err
}

func problem(state, reason, format string, args ...any) *overcloud.Problem {
	return &overcloud.Problem{State: state, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) *overcloud.Problem {
	return problem(ospv1.StateError, ospv1.ReasonInvalidSpec, format, args...)
}

func nameOf(h *hoststore.Host) string { return h.Agent.Labels[ospv1.HostnameLabel] }

func names[V any](byHost map[string]V) []string {
	return slices.SortedFunc(maps.Keys(byHost), overcloud.ByNumber)
}

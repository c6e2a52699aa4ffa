package infraenv

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/kube"
)

const maxNamed = 5

// finalize deletes the InfraEnv's Agents, but none that is on its way to being installed.
func (c *Controller) finalize(ctx context.Context, p *pass) error {
	env := p.Object
	failure := c.Images.Overlays.Discard(ctx, env)
	agents := c.Hosts.OfInfraEnv(client.ObjectKeyFromObject(env))
	var kept []string
	var going []*v1beta1.Agent
	for _, agent := range agents {
		switch {
		case agent.DeletionTimestamp != nil:
		case mayGo(agent):
			going = append(going, agent)
		default:
			kept = append(kept, agent.Name)
		}
	}
	paused, err := c.deleteUnlessPaused(ctx, going)
	failure = errors.Join(failure, err)
	if failure == nil && len(agents) == 0 {
		return nil
	}
	message := "The InfraEnv is being deleted, and its URLs are revoked."
	if slices.Sort(kept); len(kept) > 0 {
		message += fmt.Sprintf(" It waits for %d Agents that are bound and not installed (%s); let them finish, unbind them, or delete them.",
			len(kept), strings.Join(kept[:min(len(kept), maxNamed)], ", "))
	}
	if paused != "" {
		message += " Its Agents stay for now. " + paused
	}
	withdraw(env, message)
	if failure != nil {
		return failure
	}
	return kube.Waiting(time.Second, "%d Agents remain", len(agents))
}

// deleteUnlessPaused returns the notice of a pause that kept the Agents.
func (c *Controller) deleteUnlessPaused(ctx context.Context, agents []*v1beta1.Agent) (paused string, err error) {
	if len(agents) == 0 {
		return "", nil
	}
	if paused, err = c.Pause.Read(ctx); paused != "" || err != nil {
		return paused, err
	}
	for _, agent := range agents {
		// The precondition keeps a host that has just been bound.
		err = errors.Join(err, client.IgnoreNotFound(c.client.Delete(ctx, agent.DeepCopy(), client.Preconditions{ResourceVersion: &agent.ResourceVersion})))
	}
	return "", err
}

func mayGo(agent *v1beta1.Agent) bool {
	record, err := hoststore.RecordOf(agent)
	if err != nil && !errors.Is(err, hoststore.ErrNoRecord) {
		return false
	}
	return record.Phase() == host.PhaseDone || !record.Binding.Bound() && !record.Committed()
}

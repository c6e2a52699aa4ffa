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
	for _, agent := range agents {
		switch {
		case agent.DeletionTimestamp != nil:
		case mayGo(agent):
			// The precondition keeps a host that has just been bound.
			err := c.client.Delete(ctx, agent.DeepCopy(), client.Preconditions{ResourceVersion: &agent.ResourceVersion})
			failure = errors.Join(failure, client.IgnoreNotFound(err))
		default:
			kept = append(kept, agent.Name)
		}
	}
	if failure == nil && len(agents) == 0 {
		return nil
	}
	message := "The InfraEnv is being deleted, and its URLs are revoked."
	if slices.Sort(kept); len(kept) > 0 {
		message += fmt.Sprintf(" It waits for %d Agents that are bound and not installed (%s); let them finish, unbind them, or delete them.",
			len(kept), strings.Join(kept[:min(len(kept), maxNamed)], ", "))
	}
	withdraw(env, message)
	if failure != nil {
		return failure
	}
	return kube.Waiting(time.Second, "%d Agents remain", len(agents))
}

func mayGo(agent *v1beta1.Agent) bool {
	record, err := hoststore.RecordOf(agent)
	if err != nil && !errors.Is(err, hoststore.ErrNoRecord) {
		return false
	}
	return record.Phase() == host.PhaseDone || !record.Binding.Bound() && !record.Committed()
}

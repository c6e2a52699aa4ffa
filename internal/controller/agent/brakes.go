package agent

import (
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/brakes"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
)

// pauseRecheck covers a pause that ends before a poll has seen it.
const pauseRecheck = 5 * time.Second

// decide is host.Decide under the brakes. A step that they hold back is not
// recorded at all, so undoing the edit that asked for it loses nothing.
func (c *Controller) decide(ctx context.Context, p *pass, facts host.Facts, awaited string) (host.Outcome, error) {
	c.counted.Do(c.countUnderway)
	key, rebooted := client.ObjectKeyFromObject(facts.Agent), c.mayHaveBMC(facts.Agent, facts.Record, facts.Now)
	outcome := host.Decide(facts)
	var err error
	reclaiming := facts.Record.ReclaimTimeLeft(rebooted, c.AgentImage != "", facts.Now)
	switch {
	case reclaiming > 0:
		c.Reclaims.Hold(key)
		p.RecheckIn(reclaiming)
	case awaited != "" && facts.Record.Binding.Bound() && outcome.Record.Binding != facts.Record.Binding:
		c.Reclaims.Drop(key)
		facts.UnbindHeld = "It " + waitFor(p, awaited) + "."
	case outcome.Record.ReclaimTimeLeft(rebooted, c.AgentImage != "", facts.Now) > 0:
		facts.UnbindHeld, err = c.turn(ctx, p, &c.Reclaims, "reclaims")
	default:
		c.Reclaims.Drop(key)
	}
	switch {
	case err != nil:
	case outcome.Record.Phase() == host.PhaseOffered && outcome.Status.DebugInfo.State != v1beta1.StateError:
		facts.InstallHeld, err = c.turn(ctx, p, &c.Installs, "installs")
	case installing(facts.Agent, facts.Record):
		c.Installs.Hold(key)
	default:
		c.Installs.Drop(key)
	}
	if facts.InstallHeld != "" || facts.UnbindHeld != "" {
		outcome = host.Decide(facts)
	}
	return outcome, err
}

// turn returns why the host must wait, or "" once it has a slot.
func (c *Controller) turn(ctx context.Context, p *pass, slots *brakes.Slots, what string) (notice string, err error) {
	key := client.ObjectKeyFromObject(p.Object)
	if notice = c.Pause.Notice(); notice == "" {
		held, fresh := slots.Take(key)
		if !held {
			return fmt.Sprintf("The host %s: the hub runs %d %s at once (--max-%[3]s).", brakes.TurnText, slots.Limit, what), nil
		}
		if fresh {
			if notice, err = c.Pause.Read(ctx); notice != "" {
				p.RecheckIn(pauseRecheck)
			}
		}
	}
	if notice != "" || err != nil {
		slots.Drop(key)
	}
	return notice, err
}

// installing lasts until the disk is written. An overdue host gives its slot up.
func installing(agent *v1beta1.Agent, record host.Record) bool {
	return (record.Phase() == host.PhaseOffered || record.Phase() == host.PhaseClaimed) && agent.Status.DebugInfo.State != v1beta1.StateError
}

// countUnderway takes over what an earlier leader began.
func (c *Controller) countUnderway() {
	for _, agent := range c.Hosts.Agents.All() {
		c.count(agent)
	}
}

// count reports whether the host was given a slot for work that is under way.
func (c *Controller) count(agent *v1beta1.Agent) (counted bool) {
	record, _ := hoststore.RecordOf(agent) // An unreadable one holds no slot.
	if counted = installing(agent, record); counted {
		c.Installs.Hold(client.ObjectKeyFromObject(agent))
	}
	if now := time.Now(); record.ReclaimTimeLeft(c.mayHaveBMC(agent, record, now), c.AgentImage != "", now) > 0 {
		c.Reclaims.Hold(client.ObjectKeyFromObject(agent))
		counted = true
	}
	return counted
}

// countRestored gives an Agent its slots as it appears, since a waiting host's pass may come before its own.
func (c *Controller) countRestored(before, after *v1beta1.Agent) {
	if after == nil {
		c.dropSlots(client.ObjectKeyFromObject(before))
	} else if before == nil && c.count(after) {
		c.wake([]*v1beta1.Agent{after}) // The work may have ended meanwhile.
	}
}

func (c *Controller) dropSlots(key client.ObjectKey) {
	c.Installs.Drop(key)
	c.Reclaims.Drop(key)
}

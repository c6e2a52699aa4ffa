package agentapi

import (
	"context"
	"net/http"
	"time"

	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/firstboot"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/target"
	"github.com/rackwake/rackwake/internal/token"
	"github.com/rackwake/rackwake/internal/wire"
)

// claim is the last check before a host writes its disk.
func (s *Server) claim(ctx context.Context, c *call) error {
	if err := s.admitWrite(c); err != nil {
		return err
	}
	claim, err := read[wire.Claim](c)
	if err == nil {
		err = s.unlessPaused(ctx)
	}
	if err != nil {
		return err
	}
	var (
		grant    wire.Grant
		resolved *target.Resolved
		plan     host.Plan
		key      = s.Keys.Active().Key
	)
	err = s.Hosts.UpdateLive(ctx, c.key, s.entrusting(c, func(h *hoststore.Host) error {
		claimed, err := h.Record.Claim(h.Agent, &h.Inventory, *claim, time.Now())
		if err != nil {
			h.Record = claimed
			return err
		}
		plan = claimed.Attempt.Plan
		if resolved, err = s.resolveForClaim(ctx, h); err != nil {
			return err
		}
		if !plan.Follows(resolved.Target) {
			h.Record = h.Record.Withdrawn()
			return host.Refusal("the profile, the cluster or the first-boot data changed after the offer")
		}
		if h.Record = claimed; plan.Join == v1alpha1.JoinNone {
			h.Record = claimed.Expecting(key.CallHome(claim.Attempt))
		}
		grant.Files, err = s.firstBootFiles(ctx, h, resolved, key)
		return err
	}))
	// The token is made only once the claim is on record, so that none is ever left without an owner.
	if err == nil && plan.Join == v1alpha1.JoinKubeadm {
		err = s.mintToken(ctx, resolved, claim.Attempt, key, plan.NodeName)
	}
	if err == nil {
		c.reply(http.StatusOK, grant)
	}
	return err
}

// resolveForClaim tells a passing obstacle, which the host waits out, from a change.
func (s *Server) resolveForClaim(ctx context.Context, h *hoststore.Host) (*target.Resolved, error) {
	resolved, err := s.Targets.Resolve(ctx, h)
	if err == nil && resolved.Waiting != "" && resolved.Cluster.Deployment != nil {
		// This replica may never have spoken to the cluster.
		if connection, absent := s.Targets.Spokes.For(ctx, resolved.Cluster.Deployment); absent == nil {
			connection.AwaitContact(ctx)
			resolved, err = s.Targets.Resolve(ctx, h)
		}
	}
	if err == nil && resolved.FirstBoot == nil {
		return nil, problem{http.StatusServiceUnavailable, "the first-boot data is not available now; the Agent's conditions say why"}
	}
	return resolved, err
}

func (s *Server) firstBootFiles(ctx context.Context, h *hoststore.Host, resolved *target.Resolved, key token.Key) (files []wire.File, err error) {
	attempt := h.Record.Attempt
	secrets := firstboot.Secrets{Attempt: attempt.ID}
	switch attempt.Plan.Join {
	case v1alpha1.JoinNone:
		secrets.Token = key.CallHome(attempt.ID)
	case v1alpha1.JoinKubeadm:
		secrets.Token = token.BootstrapID(attempt.ID) + "." + key.BootstrapSecret(attempt.ID)
	case v1alpha1.JoinOpenShift:
		if secrets.Token, err = s.Targets.IgnitionToken(ctx, h.Agent, resolved.Cluster); err != nil {
			return nil, err
		}
	}
	if attempt.Plan.FirstBoot == v1alpha1.FirstBootIgnition {
		return resolved.FirstBoot.Ignition(secrets)
	}
	return resolved.FirstBoot.CloudInit(secrets)
}

func (s *Server) mintToken(ctx context.Context, resolved *target.Resolved, attempt string, key token.Key, nodeName string) error {
	connection, err := s.Targets.Spokes.For(ctx, resolved.Cluster.Deployment)
	if err != nil {
		return err
	}
	return connection.PutToken(ctx, attempt, key.BootstrapSecret(attempt), nodeName)
}

func (s *Server) progress(ctx context.Context, c *call) error {
	if err := s.admitWrite(c); err != nil {
		return err
	}
	progress, err := read[wire.Progress](c)
	if err != nil {
		return err
	}
	change := c.own(func(h *hoststore.Host) (err error) {
		h.Record, err = h.Record.Report(*progress, time.Now())
		return err
	})
	// A stale copy would take the outcome of a write for a repeat, and drop it.
	if progress.Stage == wire.StageRebooting || progress.Stage == wire.StageFailed {
		return c.done(s.Hosts.UpdateLive(ctx, c.key, change))
	}
	return c.done(s.Hosts.Update(ctx, c.key, change))
}

var errSpent = host.Refusal("this host is not waiting for that token")

func (s *Server) callHome(ctx context.Context, c *call) error {
	accept := func(h *hoststore.Host) error {
		var ok bool
		if h.Record, ok = h.Record.CalledHome(c.bearer, time.Now()); !ok {
			return errSpent
		}
		return nil
	}
	agent := s.Hosts.Agents.Get(c.key)
	if agent == nil {
		return hoststore.ErrUnknown // It may yet be restored, so the host keeps trying.
	}
	h, err := hoststore.Read(agent)
	if err != nil {
		return hoststore.ErrUnknown
	}
	// A refusal is final, so it must not rest on a cache that has yet to see the claim.
	if accept(h) != nil {
		if err := s.limits.allow("call-home", unknownTokenRate); err != nil {
			return err
		}
	}
	return c.done(s.Hosts.Update(ctx, c.key, accept))
}

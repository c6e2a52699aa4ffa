package agentapi

import (
	"context"
	"math/rand/v2"
	"net/http"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/wire"
)

// desired answers once the desired state differs from the one that the host has.
func (s *Server) desired(ctx context.Context, c *call) error {
	if err := s.admit(c); err != nil {
		return err
	}
	// The jitter spreads out hosts that booted together.
	ctx, cancel := context.WithTimeout(ctx, wire.PollTimeout-rand.N(wire.PollTimeout/10))
	defer cancel()
	defer context.AfterFunc(s.Stopping, cancel)()
	have := c.r.URL.Query().Get("revision")
	var (
		desired wire.Desired
		err     error
	)
	s.Hosts.Await(ctx, c.key, func(agent *v1beta1.Agent) bool {
		if err = hoststore.ErrUnknown; agent != nil {
			if record, unreadable := hoststore.RecordOf(agent); unreadable == nil && record.Admits(c.bearer) {
				desired, err = host.Desired(agent, record)
			}
		}
		return err != nil || desired.Revision != have
	})
	if err == nil {
		c.reply(http.StatusOK, desired)
	}
	return err
}

func (s *Server) inventory(ctx context.Context, c *call) error {
	if err := s.admitWrite(c); err != nil {
		return err
	}
	reported, err := read[wire.Inventory](c, wire.MaxInventoryBytes)
	if err != nil {
		return err
	}
	return c.done(s.Hosts.Update(ctx, c.key, c.own(func(h *hoststore.Host) error { return h.Report(*reported) })))
}

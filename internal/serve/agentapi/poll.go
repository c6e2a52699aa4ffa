package agentapi

import (
	"context"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/wire"
)

const (
	// A host has one poll, and some that it has given up on.
	maxPolls, maxPollsOfOne = 50000, 16
	// A stopping hub lets its polls go gradually, so that they do not all hit another replica at once.
	releaseSpacing, longestRelease = time.Millisecond, 10 * time.Second
	// Polls end in batches, since waking a quiet hub costs more than the answer.
	pollBatch = 250 * time.Millisecond
)

// holdTime has a jitter, which spreads out hosts that booted together.
func holdTime(now time.Time) time.Duration {
	return now.Add(wire.PollTimeout - rand.N(wire.PollTimeout/10)).Truncate(pollBatch).Sub(now)
}

func releaseDelay(open int) time.Duration {
	return rand.N(min(time.Duration(open+1)*releaseSpacing, longestRelease))
}

// OpenPolls counts the hosts that wait for news.
func (s *Server) OpenPolls() float64 { return float64(s.polls.count()) }

// desired answers once the desired state differs from the one that the host has.
func (s *Server) desired(ctx context.Context, c *call) error {
	if err := s.admit(c); err != nil {
		return err
	}
	leave, err := s.polls.enter(c.key.String(), maxPollsOfOne, maxPolls)
	if err != nil {
		return err
	}
	defer leave()
	ctx, cancel := context.WithTimeout(ctx, holdTime(time.Now()))
	defer cancel()
	defer context.AfterFunc(s.Stopping, func() { time.AfterFunc(releaseDelay(s.polls.count()), cancel) })()
	have := c.r.URL.Query().Get("revision")
	var desired wire.Desired
	s.Hosts.Await(ctx, c.key, func(agent *v1beta1.Agent) bool {
		desired, err = s.Hosts.Desired(agent, c.bearer)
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
	return c.done(s.routinely(ctx, c, c.key.String(), wire.MaxInventoryBytes, &s.hostsBytes, func(body []byte) error {
		reported, err := decode[wire.Inventory](body)
		if err != nil {
			return err
		}
		// A stale copy would take a change back for no change, and a host sends each only once.
		return s.Hosts.UpdateLive(ctx, c.key, c.own(func(h *hoststore.Host) error { return h.Report(*reported) }))
	}))
}

package agentapi

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/timeline"
	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/internal/wire"
)

// Logs are stored outside the routine workers, so that a slow store holds up no registration.
const maxStoring, maxStoringOfOne = 32, 2

func (s *Server) logs(ctx context.Context, c *call) error {
	if err := s.admitWrite(c); err != nil {
		return err
	}
	var clean bytes.Buffer
	err := s.routinely(ctx, c, c.key.String(), wire.MaxLogBytes, &s.hostsBytes, func(text []byte) error {
		// People read this in a terminal.
		for line := range bytes.Lines(text) {
			clean.WriteString(usertext.Printable(string(bytes.TrimRight(line, "\r\n")), len(line)) + "\n")
		}
		return nil
	})
	if err == nil {
		err = s.keepLog(ctx, c.key, clean.Bytes())
	}
	return c.done(err)
}

func (s *Server) keepLog(ctx context.Context, key client.ObjectKey, text []byte) error {
	leave, err := s.storing.enter(key.String(), maxStoringOfOne, maxStoring)
	if err != nil {
		return err
	}
	defer leave()
	if err := s.Timelines.PutLog(timeline.Subject{Kind: timeline.KindAgent, ObjectKey: key}, text); err != nil {
		s.Log.Warn("cannot keep a host's log", "agent", key, "error", err)
		return host.Refusal("the hub cannot keep the log")
	}
	// A host does not wait long before it reboots, and its log is there whether or not it has.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), workTimeout)
	defer cancel()
	return s.Hosts.Update(ctx, key, func(h *hoststore.Host) error {
		h.Record.HasLogs, h.Record.LogDigest = true, s.Timelines.Mark(text)
		return nil
	})
}

func (s *Server) endpoint(ctx context.Context, c *call) error {
	if err := s.admitWrite(c); err != nil {
		return err
	}
	var endpoint *wire.Endpoint
	// The answer may hold a token, so an approval in the cache is not enough.
	err := s.Hosts.UpdateLive(ctx, c.key, s.entrusting(c, func(h *hoststore.Host) error {
		if h.Record.Endpoint.ID == "" || h.Record.Committed() {
			return nil
		}
		resolved, err := s.Targets.Resolve(ctx, h)
		if err == nil && resolved.EndpointTest == h.Record.Endpoint.ID {
			endpoint = resolved.Endpoint
		}
		return err
	}))
	if err != nil {
		return err
	}
	if endpoint == nil {
		return host.Refusal("this host has no endpoint to try")
	}
	c.reply(http.StatusOK, endpoint)
	return nil
}

// apply reads a message, and stores what a rule makes of the live record.
func apply[T any](ctx context.Context, s *Server, c *call, rule func(*hoststore.Host, T) (host.Record, error)) error {
	if err := s.admitWrite(c); err != nil {
		return err
	}
	message, err := read[T](c)
	if err != nil {
		return err
	}
	return c.done(s.Hosts.UpdateLive(ctx, c.key, c.own(func(h *hoststore.Host) (err error) {
		h.Record, err = rule(h, *message)
		return err
	})))
}

func (s *Server) endpointResult(ctx context.Context, c *call) error {
	return apply(ctx, s, c, func(h *hoststore.Host, result wire.EndpointResult) (host.Record, error) {
		return h.Record.Tested(result), nil
	})
}

func (s *Server) eraseClaim(ctx context.Context, c *call) error {
	return apply(ctx, s, c, func(h *hoststore.Host, claim wire.EraseClaim) (host.Record, error) {
		if err := s.unlessPaused(ctx); err != nil {
			return h.Record, err
		}
		return h.Record.ClaimErasure(h.Agent, claim, time.Now())
	})
}

func (s *Server) eraseResult(ctx context.Context, c *call) error {
	return apply(ctx, s, c, func(h *hoststore.Host, result wire.EraseResult) (host.Record, error) {
		return h.Record.EndErasure(result, time.Now())
	})
}

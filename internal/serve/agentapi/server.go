// Package agentapi is the hub's side of the agent protocol. Hosts are untrusted.
package agentapi

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/brakes"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/keyring"
	"github.com/rackwake/rackwake/internal/overlay"
	"github.com/rackwake/rackwake/internal/target"
	"github.com/rackwake/rackwake/internal/timeline"
	"github.com/rackwake/rackwake/internal/wire"
)

const workTimeout = time.Minute

// Server holds what the handlers use.
type Server struct {
	Hosts     *hoststore.Store
	Keys      *keyring.Ring
	Owners    *overlay.Owners
	Targets   *target.Resolver
	Timelines *timeline.Store
	// Live writes past the cache.
	Live client.Client
	Log  *slog.Logger
	// Stopping ends the long polls.
	Stopping context.Context
	Pause    *brakes.Pause
	// Isolated reports whether this replica's cache may be far out of date.
	Isolated func() bool
	// Refused counts the answers 429.
	Refused prometheus.Counter

	limits         limits
	polls, storing tally
	queue          *queue
	// Strangers have a pool of their own, so that they cannot starve registered hosts.
	strangersBytes, hostsBytes pool
}

// Mount adds the routes. They belong on the HTTPS listener alone.
func (s *Server) Mount(mux *http.ServeMux) {
	s.queue = newQueue()
	route := func(method string, action wire.Action, serve handler) {
		mux.HandleFunc(method+" "+wire.HostsPath+"{namespace}/{name}/"+string(action), s.handle(serve))
	}
	mux.HandleFunc("POST "+wire.RegisterPath, s.handle(s.register))
	route(http.MethodGet, wire.ActionDesired, s.desired)
	route(http.MethodPut, wire.ActionInventory, s.inventory)
	route(http.MethodPost, wire.ActionClaim, s.claim)
	route(http.MethodPost, wire.ActionProgress, s.progress)
	route(http.MethodPost, wire.ActionCallHome, s.callHome)
	route(http.MethodPut, wire.ActionLogs, s.logs)
	route(http.MethodGet, wire.ActionEndpoint, s.endpoint)
	route(http.MethodPost, wire.ActionEndpointResult, s.endpointResult)
	route(http.MethodPost, wire.ActionEraseClaim, s.eraseClaim)
	route(http.MethodPost, wire.ActionEraseResult, s.eraseResult)
}

// call is one request.
type call struct {
	w      http.ResponseWriter
	r      *http.Request
	key    client.ObjectKey
	bearer string
	// retryAfter goes with a refusal that will pass.
	retryAfter time.Duration
}

type handler func(context.Context, *call) error

// problem is an answer whose message is meant for the host's console.
type problem struct {
	status  int
	message string
}

func (p problem) Error() string { return p.message }

var errIsolated = problem{http.StatusServiceUnavailable, "this replica of the hub cannot reach its API server"}

func (s *Server) handle(serve handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), workTimeout)
		defer cancel()
		c := &call{w: w, r: r, key: client.ObjectKey{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")}}
		c.bearer, _ = strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		var err error = errIsolated
		if s.Isolated() {
			// A new connection may reach a replica that is not.
			w.Header().Set("Connection", "close")
			_ = s.admit(c) // It is still a sign of life.
		} else {
			err = serve(ctx, c)
		}
		if err == nil {
			return
		}
		answer, known := problemOf(err)
		if !known && r.Context().Err() == nil && s.limits.allow("the log", complaintRate) == nil {
			s.Log.Warn("cannot answer a host", "agent", c.key, "route", r.Pattern, "error", err)
		}
		if answer.status == http.StatusTooManyRequests || answer.status == http.StatusServiceUnavailable {
			w.Header().Set("Retry-After", strconv.Itoa(1+int(c.retryAfter.Seconds())))
		}
		if answer.status == http.StatusTooManyRequests {
			s.Refused.Inc()
		}
		c.reply(answer.status, wire.Problem{Message: answer.message})
	}
}

func problemOf(err error) (problem, bool) {
	if p, ok := errors.AsType[problem](err); ok {
		return p, true
	}
	_, refused := errors.AsType[host.Refusal](err)
	_, malformed := errors.AsType[hoststore.Malformed](err)
	for status, applies := range map[int]bool{
		http.StatusConflict:           refused,
		http.StatusBadRequest:         malformed,
		http.StatusUnauthorized:       errors.Is(err, hoststore.ErrUnknown),
		http.StatusTooManyRequests:    errors.Is(err, hoststore.ErrFull),
		http.StatusServiceUnavailable: errors.Is(err, hoststore.ErrDeleting),
	} {
		if applies {
			return problem{status, err.Error()}, true
		}
	}
	return problem{http.StatusServiceUnavailable, "the hub cannot do that now; its log says why"}, false
}

func (c *call) reply(status int, body any) {
	c.w.Header().Set("Content-Type", "application/json")
	c.w.Header().Set("Cache-Control", "no-store")
	c.w.WriteHeader(status)
	_ = json.NewEncoder(c.w).Encode(body) // A host that has gone will ask again.
}

// read is for a message that is small and urgent.
func read[T any](c *call) (*T, error) {
	body, err := readBody(c, c.r.Body, wire.MaxMessageBytes)
	if err != nil {
		return nil, err
	}
	return decode[T](body)
}

func decode[T any](body []byte) (*T, error) {
	message := new(T)
	if json.Unmarshal(body, message) != nil {
		return nil, hoststore.Malformed("the message is not the JSON that this route takes")
	}
	return message, nil
}

// admit checks the credential against the cache, so that a stranger costs no
// API call, and counts the request as a sign of life.
func (s *Server) admit(c *call) error {
	if _, err := s.Hosts.Desired(s.Hosts.Agents.Get(c.key), c.bearer); err != nil {
		return err
	}
	s.Hosts.Presence.Touch(c.key, time.Now())
	return nil
}

// admitWrite is admit for a request that may change the Agent.
func (s *Server) admitWrite(c *call) error {
	if err := s.admit(c); err != nil {
		return err
	}
	return s.limits.allow(c.key.String(), hostRate)
}

// unlessPaused comes before a host is allowed to change a disk.
func (s *Server) unlessPaused(ctx context.Context) error {
	notice, err := s.Pause.Read(ctx)
	if notice != "" {
		return problem{http.StatusServiceUnavailable, notice}
	}
	return err
}

// own wraps a change, since the copy that is changed may be newer than the one that admitted the host.
func (c *call) own(change func(*hoststore.Host) error) func(*hoststore.Host) error {
	return func(h *hoststore.Host) error {
		if !h.Record.Boot.Admits(c.bearer) {
			return hoststore.ErrUnknown
		}
		return change(h)
	}
}

// entrusting is own for an answer that holds a secret, which a host that is finishing under a retired key must not get.
func (s *Server) entrusting(c *call, change func(*hoststore.Host) error) func(*hoststore.Host) error {
	return c.own(func(h *hoststore.Host) error {
		if s.Hosts.CutOff(h.Record.Boot) {
			return host.Refusal("the key of this host's image has been retired; boot it from a current image")
		}
		return change(h)
	})
}

func (c *call) done(err error) error {
	if err == nil {
		c.w.WriteHeader(http.StatusNoContent)
	}
	return err
}

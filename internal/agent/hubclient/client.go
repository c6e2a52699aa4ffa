// Package hubclient speaks the agent protocol. It makes single requests;
// retrying is up to the caller.
package hubclient

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rackwake/rackwake/internal/version"
	"github.com/rackwake/rackwake/internal/wire"
)

const (
	requestTimeout = 30 * time.Second
	pollMargin     = 15 * time.Second
	// maxAnswerBytes has room for a grant with the largest first-boot data.
	maxAnswerBytes = 12 << 20
	maxRetryAfter  = 5 * time.Minute
)

// Client talks to one hub for one boot of one host.
type Client struct {
	config wire.BootConfig
	base   string
	secret string
	http   *http.Client
	clock  atomic.Pointer[clockReading]
}

// clockReading is the hub's time at a moment of the local monotonic clock.
type clockReading struct{ hub, local time.Time }

// Refusal is an answer with an error status.
type Refusal struct {
	Status     int
	Message    string
	RetryAfter time.Duration
}

func (r *Refusal) Error() string {
	if r.Message == "" {
		return fmt.Sprintf("the hub answered %d %s", r.Status, http.StatusText(r.Status))
	}
	return fmt.Sprintf("the hub answered %d: %s", r.Status, r.Message)
}

// Temporary reports whether the same request may succeed later.
func (r *Refusal) Temporary() bool {
	return r.Status >= 500 || r.Status == http.StatusTooManyRequests || r.Status == http.StatusRequestTimeout
}

// New returns a client whose host routes carry secret.
func New(config wire.BootConfig, secret string) (*Client, error) {
	hub, err := url.Parse(config.HubURL)
	if err != nil || hub.Scheme != "https" || hub.Host == "" || hub.User != nil || hub.RawQuery != "" {
		return nil, errors.New("hubURL in the agent's configuration is not of the form https://host:port")
	}
	c := &Client{config: config, base: strings.TrimRight(hub.String(), "/"), secret: secret}
	transport, err := c.hubTransport(hub)
	if err != nil {
		return nil, err
	}
	c.http = &http.Client{
		Transport: transport,
		// Credentials go to the hub and nowhere else.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return c, nil
}

// Close drops the connections to the hub.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Now returns the hub's time, or the host's until the hub has answered.
func (c *Client) Now() time.Time {
	if reading := c.clock.Load(); reading != nil {
		return reading.hub.Add(time.Since(reading.local))
	}
	return time.Now()
}

// Register announces this boot.
func (c *Client) Register(ctx context.Context, r wire.Registration) (wire.Registered, error) {
	var host wire.Registered
	err := c.do(ctx, requestTimeout, http.MethodPost, wire.RegisterPath, c.config.Token, r, &host)
	if err == nil && (host.Namespace == "" || host.Name == "") {
		err = errors.New("the hub's answer names no Agent")
	}
	return host, err
}

// Desired returns what the hub wants. Given a revision, it waits for another.
func (c *Client) Desired(ctx context.Context, host wire.Registered, revision string) (wire.Desired, error) {
	path := wire.HostPath(host.Namespace, host.Name, wire.ActionDesired)
	if revision != "" {
		path += "?revision=" + url.QueryEscape(revision)
	}
	var desired wire.Desired
	err := c.do(ctx, wire.PollTimeout+pollMargin, http.MethodGet, path, c.secret, nil, &desired)
	return desired, err
}

// PutInventory replaces the host's inventory.
func (c *Client) PutInventory(ctx context.Context, host wire.Registered, inventory wire.Inventory) error {
	return c.do(ctx, requestTimeout, http.MethodPut, wire.HostPath(host.Namespace, host.Name, wire.ActionInventory), c.secret, inventory, nil)
}

// Claim asks for leave to write.
func (c *Client) Claim(ctx context.Context, host wire.Registered, claim wire.Claim) (wire.Grant, error) {
	var grant wire.Grant
	err := c.do(ctx, requestTimeout, http.MethodPost, wire.HostPath(host.Namespace, host.Name, wire.ActionClaim), c.secret, claim, &grant)
	return grant, err
}

// Report tells the hub how an attempt is going.
func (c *Client) Report(ctx context.Context, host wire.Registered, progress wire.Progress) error {
	return c.do(ctx, requestTimeout, http.MethodPost, wire.HostPath(host.Namespace, host.Name, wire.ActionProgress), c.secret, progress, nil)
}

// PutLog sends the end of a log.
func (c *Client) PutLog(ctx context.Context, host wire.Registered, log []byte) error {
	tail := plainText(log[max(0, len(log)-wire.MaxLogBytes):])
	return c.do(ctx, requestTimeout, http.MethodPut, wire.HostPath(host.Namespace, host.Name, wire.ActionLogs), c.secret, tail, nil)
}

// Endpoint returns the Ignition endpoint that the host is to test.
func (c *Client) Endpoint(ctx context.Context, host wire.Registered) (wire.Endpoint, error) {
	var endpoint wire.Endpoint
	err := c.do(ctx, requestTimeout, http.MethodGet, wire.HostPath(host.Namespace, host.Name, wire.ActionEndpoint), c.secret, nil, &endpoint)
	return endpoint, err
}

// ReportEndpoint tells the hub how the test went.
func (c *Client) ReportEndpoint(ctx context.Context, host wire.Registered, result wire.EndpointResult) error {
	return c.do(ctx, requestTimeout, http.MethodPost, wire.HostPath(host.Namespace, host.Name, wire.ActionEndpointResult), c.secret, result, nil)
}

// ClaimErasure asks for leave to erase.
func (c *Client) ClaimErasure(ctx context.Context, host wire.Registered, claim wire.EraseClaim) error {
	return c.do(ctx, requestTimeout, http.MethodPost, wire.HostPath(host.Namespace, host.Name, wire.ActionEraseClaim), c.secret, claim, nil)
}

// ReportErasure tells the hub how an erasure ended.
func (c *Client) ReportErasure(ctx context.Context, host wire.Registered, result wire.EraseResult) error {
	return c.do(ctx, requestTimeout, http.MethodPost, wire.HostPath(host.Namespace, host.Name, wire.ActionEraseResult), c.secret, result, nil)
}

// plainText is a body that is sent as it is.
type plainText []byte

func (c *Client) do(ctx context.Context, timeout time.Duration, method, path, bearer string, in, out any) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	body, isText := in.(plainText)
	contentType := "text/plain; charset=utf-8"
	if in != nil && !isText {
		var err error
		contentType = "application/json"
		if body, err = json.Marshal(in); err != nil {
			return err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, c.base+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+bearer)
	req.Header.Set("User-Agent", "rackwake-agent/"+version.Version)
	if in != nil {
		req.Header.Set("Content-Type", contentType)
	}
	resp, err := c.http.Do(req)
	if err != nil {
		if urlErr, ok := errors.AsType[*url.Error](err); ok {
			err = urlErr.Err
		}
		return fmt.Errorf("cannot reach the hub at %s: %w", c.base, err)
	}
	defer func() { _ = resp.Body.Close() }()
	if date, err := http.ParseTime(resp.Header.Get("Date")); err == nil {
		// The header is cut to whole seconds. Rounding up keeps a certificate
		// that was issued this very second valid.
		c.clock.Store(&clockReading{hub: date.Add(time.Second), local: time.Now()})
	}
	answer, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswerBytes))
	if err != nil {
		return fmt.Errorf("the hub's answer broke off: %w", err)
	}
	if resp.StatusCode/100 != 2 {
		var problem wire.Problem
		_ = json.Unmarshal(answer, &problem) // A proxy's page has no message.
		return &Refusal{Status: resp.StatusCode, Message: problem.Message, RetryAfter: c.retryAfter(resp.Header.Get("Retry-After"))}
	}
	if out != nil {
		if err := json.Unmarshal(answer, out); err != nil {
			return fmt.Errorf("the hub's answer cannot be understood: %w", err)
		}
	}
	return nil
}

func (c *Client) retryAfter(header string) time.Duration {
	var wait time.Duration
	if seconds, err := strconv.ParseInt(header, 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(header); err == nil {
		wait = at.Sub(c.Now()) + time.Second
	}
	return min(max(wait, 0), maxRetryAfter)
}

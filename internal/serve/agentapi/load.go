package agentapi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/rackwake/rackwake/internal/serve/lobby"
)

// An agent adds its own back-off to the time that it is told.
const lateness = 30 * time.Second

var errBusy = problem{http.StatusTooManyRequests, "the hub is busy; the host will try again"}

// routinely is for registrations, inventories and logs. Claims and results never queue, so they go ahead.
// It reads the body before it waits for a worker, so that a slow sender holds none.
func (s *Server) routinely(ctx context.Context, c *call, sender string, limit int64, shared *pool, work func(body []byte) error) error {
	metered := &meteredReader{source: c.r.Body, pool: shared, sender: sender}
	defer metered.release()
	body, err := readBody(c, metered, limit)
	if err != nil && !errors.Is(err, errBusy) {
		return err
	}
	if err == nil && s.queue.run(ctx, sender, func() { err = work(body) }) {
		return err
	}
	if ctx.Err() == nil {
		c.retryAfter = s.queue.book(sender)
		lobby.Expect(c.r, c.retryAfter+lateness)
	}
	return errBusy
}

func readBody(c *call, source io.Reader, limit int64) ([]byte, error) {
	var body bytes.Buffer
	var err error
	if c.r.ContentLength <= limit {
		_, err = body.ReadFrom(io.LimitReader(source, limit+1))
	}
	switch {
	case c.r.ContentLength > limit || int64(body.Len()) > limit:
		return nil, problem{http.StatusRequestEntityTooLarge, fmt.Sprintf("the message is larger than the limit of %d bytes", limit)}
	case err != nil && !errors.Is(err, errBusy):
		return nil, problem{http.StatusRequestTimeout, "the message broke off"}
	}
	return body.Bytes(), err
}

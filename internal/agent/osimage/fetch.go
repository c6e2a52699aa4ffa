package osimage

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/rackwake/rackwake/internal/agent/backoff"
)

// Fetcher downloads images. The zero values of its times mean the defaults.
type Fetcher struct {
	Client *http.Client
	// Stall is how long a connection may deliver nothing before it is replaced.
	Stall time.Duration
	// Patience is how long a download that has begun may make no progress.
	Patience time.Duration
	// Memory is how many bytes are free. Zero asks the kernel.
	Memory int64
}

const (
	defaultStall    = 30 * time.Second
	defaultPatience = 5 * time.Minute
	// An image that has never answered is most likely misnamed, and its
	// operator is waiting to hear so.
	firstContactTries = 4
)

var errStalled = errors.New("the server sent nothing for too long")

// finalError is a failure that another try would not mend.
type finalError struct{ error }

func (e finalError) Unwrap() error { return e.error }

// download reads a file from offset on, and resumes when a connection breaks.
type download struct {
	ctx    context.Context
	source *source
	offset int64
	// end, when not zero, asks for a range, and the server must honour it.
	end int64
	// size is that of the whole file, or -1.
	size int64
	// proven is set if the URL has served bytes before. A refusal may then be one mirror's, and is tried again.
	proven bool
	// busy is set once a server has asked for patience, as when a whole rack comes at once.
	busy bool

	contacted bool
	body      io.ReadCloser
	hangUp    context.CancelCauseFunc
	watchdog  *time.Timer
	request   context.Context
}

func (d *download) Read(p []byte) (int, error) {
	delays := backoff.Backoff{First: 100 * time.Millisecond, Max: 10 * time.Second}
	began := time.Now()
	for try := 1; ; try++ {
		n, err := d.readOnce(p)
		d.offset, d.proven = d.offset+int64(n), d.proven || n > 0
		if atEnd(err) && d.offset < d.expectedEnd() {
			err = io.ErrUnexpectedEOF
		}
		if err == nil || atEnd(err) {
			return n, err
		}
		if d.request != nil && errors.Is(context.Cause(d.request), errStalled) {
			err = errStalled
		}
		d.disconnect()
		switch {
		case n > 0:
			return n, nil
		case d.ctx.Err() != nil:
			return 0, d.ctx.Err()
		case errors.As(err, new(finalError)) && !d.proven, !d.contacted && !d.busy && try == firstContactTries, time.Since(began) > d.source.Patience:
			return 0, d.failure(err)
		}
		if err := backoff.Sleep(d.ctx, delays.Next()); err != nil {
			return 0, err
		}
	}
}

func (d *download) expectedEnd() int64 {
	if d.end > 0 {
		return d.end
	}
	return d.size
}

func (d *download) readOnce(p []byte) (int, error) {
	if d.offset == d.expectedEnd() {
		return 0, io.EOF
	}
	if d.body == nil {
		if err := d.connect(); err != nil {
			return 0, err
		}
	}
	return d.readBody(p)
}

// readBody runs the watchdog only while it waits for the server: time spent
// waiting for a slow disk is no stall.
func (d *download) readBody(p []byte) (int, error) {
	d.watchdog.Reset(d.source.Stall)
	defer d.watchdog.Stop()
	return d.body.Read(p)
}

func (d *download) connect() error {
	ctx, hangUp := context.WithCancelCause(d.ctx)
	d.request, d.hangUp = ctx, hangUp
	d.watchdog = time.AfterFunc(d.source.Stall, func() { hangUp(errStalled) })
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, d.source.url, nil)
	if err != nil {
		return finalError{err}
	}
	// The digest is of the file, not of an encoding that the server picks.
	req.Header.Set("Accept-Encoding", "identity")
	if d.end > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", d.offset, d.end-1))
	} else if d.offset > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", d.offset))
	}
	resp, err := d.source.Client.Do(req) //nolint:bodyclose // disconnect closes it.
	if errors.As(err, new(*tls.CertificateVerificationError)) {
		return finalError{err}
	} else if err != nil {
		return err
	}
	d.body = resp.Body

	switch code := resp.StatusCode; {
	case code == http.StatusPartialContent:
		if !strings.HasPrefix(resp.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", d.offset)) {
			return finalError{errors.New("the server answered with another range than was asked for")}
		}
	case code == http.StatusOK && d.end > 0:
		return finalError{errNoRanges}
	case code == http.StatusOK:
		d.contacted, d.size = true, resp.ContentLength
		return d.skipToOffset()
	case code >= 500, code == http.StatusTooManyRequests, code == http.StatusRequestTimeout:
		d.busy = d.busy || code == http.StatusTooManyRequests || code == http.StatusServiceUnavailable
		return statusError(code)
	default:
		return finalError{statusError(code)}
	}
	return nil
}

func statusError(code int) error {
	return fmt.Errorf("the server answered %d %s", code, http.StatusText(code))
}

// skipToOffset resumes on a server that ignores Range.
func (d *download) skipToOffset() error {
	buf := make([]byte, min(d.offset, 64<<10))
	for left := d.offset; left > 0; {
		n, err := d.readBody(buf[:min(left, int64(len(buf)))])
		left -= int64(n)
		if err != nil && left > 0 {
			return io.ErrUnexpectedEOF
		}
	}
	return nil
}

func (d *download) disconnect() {
	if d.hangUp == nil {
		return
	}
	d.watchdog.Stop()
	if d.body != nil {
		_ = d.body.Close()
	}
	d.hangUp(nil)
	d.body, d.hangUp, d.request = nil, nil, nil
}

var errNoRanges = errors.New("no range requests")

// downloadError is worded for the operator already.
type downloadError struct{ error }

func (d *download) failure(err error) error {
	name := d.source.name
	switch {
	case errors.Is(err, errNoRanges):
		err = fmt.Errorf("the server of %s does not answer range requests, which a qcow2 image needs; serve it from one that does, or convert it to raw", name)
	case errors.As(err, new(*tls.CertificateVerificationError)):
		err = fmt.Errorf("the server of %s is not trusted: %s; mend its certificate, or add its CA to the InfraEnv's additionalTrustBundle", name, describe(err))
	case d.contacted && d.offset > 0:
		err = fmt.Errorf("the download of %s broke off after %d bytes and could not be resumed: %s; check the server and the network", name, d.offset, describe(err))
	default:
		err = fmt.Errorf("the image %s cannot be downloaded: %s; check the URL, and that this host can reach it", name, describe(err))
	}
	return downloadError{err}
}

// urlSecrets matches credentials and queries, which can turn up inside an
// error about a redirect or a proxy.
var urlSecrets = regexp.MustCompile(`(//)[^/\s"]*@|\?[^\s"]*`)

func describe(err error) string {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	return urlSecrets.ReplaceAllString(err.Error(), "$1")
}

// atEnd is for io.EOF itself. Wrapped, it means that a connection broke.
func atEnd(err error) bool { return err == io.EOF } //nolint:errorlint // See above.

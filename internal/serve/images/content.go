package images

import (
	"errors"
	"io"
	"net/http"
	"os"
	"syscall"
	"time"

	"github.com/rackwake/rackwake/internal/iso"
	"github.com/rackwake/rackwake/internal/serve/lobby"
)

// The bytes behind a URL never change, so any fixed time is true of them.
var lastModified = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

// serveView leaves HEAD, ranges and conditions to net/http, and sends the body
// from a file of the request's own, which is what sendfile needs.
func (s *Server) serveView(w http.ResponseWriter, r *http.Request, view *iso.View, basePath string) error {
	base, err := os.Open(basePath)
	if err != nil {
		return err
	}
	defer func() { _ = base.Close() }()
	w.Header().Set("Content-Type", "application/octet-stream")
	sent := func(bytes int64) {
		s.Served.Add(float64(bytes))
		s.open.advance(r)
	}
	http.ServeContent(directWriter{w, lobby.SocketUnderTLS(r)}, r, "", lastModified, &cursor{view: view, base: base, sent: sent})
	return nil
}

type cursor struct {
	view *iso.View
	base *os.File
	at   int64
	sent func(bytes int64)
}

func (c *cursor) Seek(offset int64, whence int) (int64, error) {
	switch whence {
	case io.SeekCurrent:
		offset += c.at
	case io.SeekEnd:
		offset += c.view.Size()
	}
	if offset < 0 {
		return 0, errors.New("seek before the start")
	}
	c.at = offset
	return offset, nil
}

// Read serves only requests for several ranges at once.
func (c *cursor) Read(p []byte) (int, error) {
	if c.at >= c.view.Size() {
		return 0, io.EOF
	}
	n, err := c.copyTo(&filler{p}, int64(len(p)))
	return int(n), err
}

// copyTo goes in strides, since one call of sendfile tells nothing of its progress.
func (c *cursor) copyTo(w io.Writer, length int64) (written int64, err error) {
	for length = min(length, c.view.Size()-c.at); written < length && err == nil; {
		var n int64
		n, err = c.view.WriteRange(w, c.base, c.at, min(length-written, stride))
		c.at, written = c.at+n, written+n
		c.sent(n)
	}
	return written, err
}

type filler struct{ room []byte }

func (f *filler) Write(p []byte) (int, error) {
	n := copy(f.room, p)
	f.room = f.room[n:]
	return n, nil
}

// directWriter turns ServeContent's copy from a cursor into copies from its file.
type directWriter struct {
	http.ResponseWriter
	// underTLS is nil for plain HTTP.
	underTLS syscall.RawConn
}

func (w directWriter) ReadFrom(source io.Reader) (int64, error) {
	if limited, ok := source.(*io.LimitedReader); ok {
		if c, ok := limited.R.(*cursor); ok && w.underTLS != nil {
			return c.copyTo(throughMemory{w.ResponseWriter, w.underTLS}, limited.N)
		} else if ok {
			return c.copyTo(w.ResponseWriter, limited.N)
		}
	}
	return io.Copy(w.ResponseWriter, source)
}

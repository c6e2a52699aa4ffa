// Package lobby bounds the connections on which a server waits for its client:
// for a handshake, a request or a body. A crowd of slow clients then costs a
// fixed amount of memory, and pushes out only its own.
package lobby

import (
	"container/list"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"sync"
	"syscall"
	"time"
)

const bodyTimeout = time.Minute

// Lobby guards one server.
type Lobby struct {
	// Seats is how many may wait. Past that, one that has waited for Grace is closed, and until then none is accepted.
	Seats int
	Grace time.Duration

	mu     sync.Mutex
	queue  list.List
	places map[net.Conn]*list.Element
}

type guest struct {
	conn  net.Conn
	since time.Time
}

type connKey struct{}

// Guard must be called after the server has its handler, and before it serves.
func (l *Lobby) Guard(server *http.Server) {
	l.places = map[net.Conn]*list.Element{}
	server.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, connKey{}, conn)
	}
	server.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateNew {
			l.makeRoom() // This holds up the accepting loop.
		}
		l.set(conn, state == http.StateNew || state == http.StateIdle)
	}
	next := server.Handler
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength != 0 {
			conn := r.Context().Value(connKey{}).(net.Conn)
			l.set(conn, true)
			_ = conn.SetReadDeadline(time.Now().Add(bodyTimeout)) // A closed connection fails the read anyway.
			// Else the server would wait for the rest of a body before it sent a refusal.
			w.Header().Set("Connection", "close")
			r = r.WithContext(r.Context())
			r.Body = &body{r.Body, func() { l.set(conn, false); w.Header().Del("Connection") }}
		}
		next.ServeHTTP(w, r)
	})
}

// SocketUnderTLS returns the socket of an HTTPS request to a guarded server, or else nil.
func SocketUnderTLS(r *http.Request) (socket syscall.RawConn) {
	if secure, ok := r.Context().Value(connKey{}).(*tls.Conn); ok {
		if conn, ok := secure.NetConn().(syscall.Conn); ok {
			socket, _ = conn.SyscallConn() // It fails only for a connection that was never made.
		}
	}
	return socket
}

type body struct {
	io.ReadCloser
	arrived func()
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err == io.EOF {
		b.arrived()
	}
	return n, err
}

func (l *Lobby) set(conn net.Conn, waiting bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if place := l.places[conn]; place != nil {
		l.queue.Remove(place)
		delete(l.places, conn)
	}
	if waiting {
		l.places[conn] = l.queue.PushBack(guest{conn, time.Now()})
	}
}

func (l *Lobby) makeRoom() {
	for {
		oldest, full := l.oldest()
		if !full {
			return
		}
		if time.Since(oldest.since) < l.Grace {
			time.Sleep(5 * time.Millisecond)
			continue
		}
		l.set(oldest.conn, false)
		// TLS would first write a farewell, which a slow client need not read.
		if secure, ok := oldest.conn.(*tls.Conn); ok {
			oldest.conn = secure.NetConn()
		}
		_ = oldest.conn.Close()
	}
}

func (l *Lobby) oldest() (_ guest, full bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.queue.Len() < l.Seats {
		return guest{}, false
	}
	return l.queue.Front().Value.(guest), true
}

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

// maxExpected is as many hosts as may register at once.
const maxExpected = 20000

// Lobby guards one server.
type Lobby struct {
	// Seats is how many may wait. Past that, one that has waited for Grace is closed, and until then none is accepted.
	Seats int
	Grace time.Duration
	// Dismissed, if set, is called for each that is closed so.
	Dismissed func()

	mu     sync.Mutex
	queue  list.List
	places map[net.Conn]*list.Element
	// expected holds the connections that need no seat until their timer closes them.
	expected map[net.Conn]*time.Timer
}

type guest struct {
	conn  net.Conn
	since time.Time
}

type (
	connKey  struct{}
	lobbyKey struct{}
)

// Guard must be called after the server has its handler, and before it serves.
func (l *Lobby) Guard(server *http.Server) {
	l.places, l.expected = map[net.Conn]*list.Element{}, map[net.Conn]*time.Timer{}
	server.BaseContext = func(net.Listener) context.Context { return context.WithValue(context.Background(), lobbyKey{}, l) }
	server.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, connKey{}, conn)
	}
	server.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateNew {
			l.makeRoom() // This holds up the accepting loop.
		}
		expected := l.stillExpects(conn, state)
		l.set(conn, state == http.StateNew || state == http.StateIdle && !expected)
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

// Expect keeps the connection of a known client that was told to come back,
// which spares both a second handshake. It is closed if no request has come in time.
func Expect(r *http.Request, within time.Duration) {
	l, guarded := r.Context().Value(lobbyKey{}).(*Lobby)
	if !guarded {
		return
	}
	conn := r.Context().Value(connKey{}).(net.Conn)
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.expected) < maxExpected && l.expected[conn] == nil {
		l.expected[conn] = time.AfterFunc(within, func() { dismiss(conn) })
	}
}

func (l *Lobby) stillExpects(conn net.Conn, state http.ConnState) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	timer := l.expected[conn]
	if timer != nil && state != http.StateIdle {
		timer.Stop()
		delete(l.expected, conn)
	}
	return l.expected[conn] != nil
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
		if dismiss(oldest.conn); l.Dismissed != nil {
			l.Dismissed()
		}
	}
}

func dismiss(conn net.Conn) {
	// TLS would first write a farewell, which a slow client need not read.
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	_ = conn.Close()
}

func (l *Lobby) oldest() (_ guest, full bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.queue.Len() < l.Seats {
		return guest{}, false
	}
	return l.queue.Front().Value.(guest), true
}

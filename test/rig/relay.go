package rig

import (
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
)

// Relay passes TCP connections to its targets in turn, as a Service does. It can be cut.
type Relay struct {
	net.Listener
	turn atomic.Int64

	mu      sync.Mutex
	targets []string
	link    context.Context
	cut     context.CancelFunc
}

// NewRelay listens on loopback until the context ends.
func NewRelay(ctx context.Context, targets ...string) (*Relay, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &Relay{Listener: listener}
	r.Point(targets...)
	context.AfterFunc(ctx, func() { _ = r.Close(); r.Point() })
	go func() {
		for conn, err := r.Accept(); err == nil; conn, err = r.Accept() {
			go r.pass(conn)
		}
	}()
	return r, nil
}

// Point breaks every connection, and sends new ones to these targets. With none, the relay is cut.
func (r *Relay) Point(targets ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cut != nil {
		r.cut()
	}
	r.targets = targets
	r.link, r.cut = context.WithCancel(context.Background())
}

func (r *Relay) pass(near net.Conn) {
	defer func() { _ = near.Close() }()
	r.mu.Lock()
	targets, link := r.targets, r.link
	r.mu.Unlock()
	first := int(r.turn.Add(1))
	for i := range targets {
		far, err := net.Dial("tcp", targets[(first+i)%len(targets)])
		if err != nil {
			continue
		}
		hangUp := func() { _, _ = near.Close(), far.Close() }
		stop := context.AfterFunc(link, hangUp)
		go func() { _, _ = io.Copy(far, near); hangUp() }()
		_, _ = io.Copy(near, far)
		hangUp()
		stop()
		return
	}
}

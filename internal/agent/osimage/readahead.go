package osimage

import (
	"context"
	"io"
)

// ahead is a reader whose blocks another goroutine produces.
type ahead struct {
	ctx          context.Context
	filled, free chan []byte
	// err is set before filled is closed.
	err             error
	current, unread []byte
}

// readAhead calls produce for up to depth blocks before they are needed, until
// it fails or ctx ends, and then calls done.
func readAhead(ctx context.Context, blockSize, depth int, produce func([]byte) (int, error), done func()) *ahead {
	a := &ahead{ctx: ctx, filled: make(chan []byte, depth), free: make(chan []byte, depth)}
	for range depth {
		a.free <- nil // Allocated on first use: a small image needs few.
	}
	go func() {
		defer close(a.filled)
		defer done()
		for a.err == nil {
			select {
			case <-ctx.Done():
				a.err = ctx.Err()
			case block := <-a.free:
				if block == nil {
					block = make([]byte, blockSize)
				}
				var n int
				if n, a.err = produce(block[:blockSize]); n > 0 {
					a.filled <- block[:n]
				}
			}
		}
	}()
	return a
}

// next returns a block that is valid until the next call.
func (a *ahead) next() ([]byte, error) {
	if a.current != nil {
		a.free <- a.current
	}
	var ok bool
	if a.current, ok = <-a.filled; !ok {
		return nil, a.err
	}
	return a.current, a.ctx.Err()
}

func (a *ahead) Read(p []byte) (int, error) {
	if len(a.unread) == 0 {
		var err error
		if a.unread, err = a.next(); err != nil {
			return 0, err
		}
	}
	n := copy(p, a.unread)
	a.unread = a.unread[n:]
	return n, nil
}

// fill is io.ReadFull, except that it returns the reader's own error, so that
// a clean end and a truncated stream stay apart.
func fill(r io.Reader, p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var m int
		m, err = r.Read(p[n:])
		n += m
	}
	return n, err
}

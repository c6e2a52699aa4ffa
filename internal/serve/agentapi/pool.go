package agentapi

import (
	"io"
	"sync"
)

// Each body has freeBodyBytes to itself. What is over that comes from a shared pool.
const freeBodyBytes, sharedBodyBytes = 32 << 10, 16 << 20

// pool is the memory for large bodies. As in the queue, a sender leaves room for others.
type pool struct {
	mu    sync.Mutex
	total int64
	each  map[string]int64
}

// charge reports whether the sender is within its share. A negative size gives bytes back.
func (p *pool) charge(sender string, size int64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.each == nil {
		p.each = map[string]int64{}
	}
	held := p.each[sender] + size
	if p.each[sender], p.total = held, p.total+size; held == 0 {
		delete(p.each, sender)
	}
	return held <= placesPerFree*(sharedBodyBytes-p.total)
}

// meteredReader charges bytes as they arrive, since a declared length costs its sender nothing.
type meteredReader struct {
	source        io.Reader
	pool          *pool
	sender        string
	read, charged int64
}

func (m *meteredReader) Read(p []byte) (int, error) {
	n, err := m.source.Read(p)
	m.read += int64(n)
	if due := m.read - freeBodyBytes - m.charged; due > 0 {
		if m.charged += due; !m.pool.charge(m.sender, due) {
			return n, errBusy
		}
	}
	return n, err
}

func (m *meteredReader) release() {
	if m.charged > 0 {
		m.pool.charge(m.sender, -m.charged)
	}
}

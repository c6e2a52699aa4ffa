package agentapi

import (
	"context"
	"sync"
	"time"
)

const (
	routineWorkers = 16
	// maxQueued is seconds of work, so that hosts who come back early wait here, and are not refused again.
	maxQueued = 2048
	// A sender holds at most this many places for each that is free, so crowds leave room for others.
	placesPerFree = 3
	// An agent gives up on a request after 30 seconds, and work begun later would be wasted.
	longestQueueing = 20 * time.Second
)

// queue hands out the workers. Each sender has a line of its own, of which
// only the front competes for them, so a crowd delays no other sender.
type queue struct {
	workers  chan struct{}
	schedule schedule

	mu    sync.Mutex
	lines map[string]*line
	total int
}

type line struct {
	front  chan struct{}
	length int
}

func newQueue() *queue {
	return &queue{workers: make(chan struct{}, routineWorkers), lines: map[string]*line{}}
}

// run reports false if the work found no place, or its turn did not come in time.
func (q *queue) run(ctx context.Context, sender string, work func()) bool {
	own := q.join(sender)
	if own == nil {
		return false
	}
	defer q.part(sender, own)
	ctx, cancel := context.WithTimeout(ctx, longestQueueing)
	defer cancel()
	return holding(ctx, own.front, func() bool {
		return holding(ctx, q.workers, func() bool {
			began := time.Now()
			work()
			q.schedule.worked(time.Since(began))
			return true
		})
	})
}

// book says when a sender whose work did not run is to come back.
func (q *queue) book(sender string) time.Duration {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.schedule.book(sender, q.lengthOf(sender))
}

// lengthOf needs the lock.
func (q *queue) lengthOf(sender string) int {
	if own := q.lines[sender]; own != nil {
		return own.length
	}
	return 0
}

func holding(ctx context.Context, places chan struct{}, then func() bool) bool {
	select {
	case places <- struct{}{}:
		defer func() { <-places }()
		return then()
	case <-ctx.Done():
		return false
	}
}

// join returns nil if the sender has had its share.
func (q *queue) join(sender string) *line {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.lengthOf(sender) >= placesPerFree*(maxQueued-q.total) {
		return nil
	}
	q.total++
	if q.lines[sender] == nil {
		q.lines[sender] = &line{front: make(chan struct{}, routineWorkers)}
	}
	q.lines[sender].length++
	return q.lines[sender]
}

func (q *queue) part(sender string, own *line) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.total--
	if own.length--; own.length == 0 {
		delete(q.lines, sender)
	}
}

package agentapi

import (
	"context"
	"sync"
	"time"
)

const (
	routineWorkers = 16
	// One image or host cannot fill the queue. Its share holds seconds of work,
	// so that hosts who come back early wait here, and are not refused again.
	maxQueued, maxQueuedOfOne = 2048, 1536
	// An agent gives up on a request after 30 seconds, and work begun later would be wasted.
	longestQueueing = 20 * time.Second
)

// queue hands out the workers. Each sender has a line of its own, of which
// only the front competes for them, so a crowd delays no other sender.
type queue struct {
	workers  chan struct{}
	waiting  tally
	schedule schedule

	mu    sync.Mutex
	lines map[string]*line
}

type line struct {
	front chan struct{}
	users int
}

func newQueue() *queue {
	return &queue{workers: make(chan struct{}, routineWorkers), lines: map[string]*line{}}
}

// run reports false if the work found no place, or its turn did not come in time.
func (q *queue) run(ctx context.Context, sender string, work func()) bool {
	leave, err := q.waiting.enter(sender, maxQueuedOfOne, maxQueued)
	if err != nil {
		return false
	}
	defer leave()
	own := q.join(sender)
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
	return q.schedule.book(sender, q.waiting.of(sender))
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

func (q *queue) join(sender string) *line {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.lines[sender] == nil {
		q.lines[sender] = &line{front: make(chan struct{}, routineWorkers)}
	}
	q.lines[sender].users++
	return q.lines[sender]
}

func (q *queue) part(sender string, own *line) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if own.users--; own.users == 0 {
		delete(q.lines, sender)
	}
}

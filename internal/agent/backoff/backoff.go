// Package backoff spaces out retries, so that a fleet does not retry in step.
package backoff

import (
	"context"
	"math/rand/v2"
	"time"
)

// Backoff yields delays that double from First up to Max, with jitter.
type Backoff struct {
	First, Max time.Duration

	current time.Duration
}

// Next returns the next delay.
func (b *Backoff) Next() time.Duration {
	b.current = min(max(2*b.current, b.First), b.Max)
	return Jitter(b.current)
}

// Reset starts again at First.
func (b *Backoff) Reset() { b.current = 0 }

// Jitter returns a random time from half of d up to d.
func Jitter(d time.Duration) time.Duration { return d - rand.N(d/2+1) }

// Sleep waits for d, or returns the context's error if that ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-timer.C:
	}
	return ctx.Err()
}

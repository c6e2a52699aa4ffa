package kube

import (
	"errors"
	"fmt"
	"time"
)

// Class sorts failures by what must happen next.
type Class int

// The classes of failure.
const (
	// ClassTransient is retried with backoff. It is the class of any plain error.
	ClassTransient Class = iota
	// ClassInvalid lasts until someone edits an object.
	ClassInvalid
	// ClassWaiting ends when something arrives.
	ClassWaiting
)

type classified struct {
	error
	class Class
	retry time.Duration
}

func (c *classified) Unwrap() error { return c.error }

// Invalid returns an error that only a watched change retries.
func Invalid(format string, args ...any) error {
	return &classified{error: fmt.Errorf(format, args...), class: ClassInvalid}
}

// Waiting returns an error that is retried after a delay. With no delay, only
// a watched change retries it.
func Waiting(retry time.Duration, format string, args ...any) error {
	return &classified{error: fmt.Errorf(format, args...), class: ClassWaiting, retry: retry}
}

// ClassOf returns the class of an error, and the delay that it asks for.
func ClassOf(err error) (Class, time.Duration) {
	if c, ok := errors.AsType[*classified](err); ok {
		return c.class, c.retry
	}
	return ClassTransient, 0
}

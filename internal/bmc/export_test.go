package bmc

import (
	"testing"
	"time"
)

// Hurry gives up on a mount at the first look, until the test ends.
func Hurry(t *testing.T) {
	usual := mountPatience
	mountPatience = -time.Second
	t.Cleanup(func() { mountPatience = usual })
}

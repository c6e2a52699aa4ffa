package rig

import (
	"fmt"
	"os"
	"regexp"
	"testing"
)

// crash matches what Go, its race detector, net/http and controller-runtime print, and the lines after.
var crash = regexp.MustCompile(`(?m)(DATA RACE|^panic: |^fatal error: |panic serving|Observed a panic)(.*\n?){1,80}`)

// Crash finds a panic or a data race in the log. A hub may outlive one, or have been started again since.
func (o Options) Crash() error {
	log, _ := os.ReadFile(o.LogPath()) // A hub that was never started has none.
	if report := crash.Find(log); report != nil {
		return fmt.Errorf("the hub crashed: %s", report)
	}
	return nil
}

// EndWith kills the hub when the test ends, and fails the test if the hub ever crashed.
func (h *Hub) EndWith(t testing.TB) *Hub {
	t.Cleanup(func() {
		h.Process.Kill()
		if err := h.Crash(); err != nil {
			t.Error(err)
		} else if t.Failed() {
			t.Logf("The hub's log ends:\n%s", h.Process.LogTail())
		}
	})
	return h
}

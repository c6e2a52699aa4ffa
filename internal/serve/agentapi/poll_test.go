package agentapi

import (
	"testing"
	"time"
)

func TestAStoppingHubSpreadsTheEndsOfItsPolls(t *testing.T) {
	perSecond := map[time.Duration]int{}
	for range 10_000 {
		perSecond[releaseDelay(10_000).Truncate(time.Second)]++
	}
	for second, polls := range perSecond {
		if second >= longestRelease || polls > 1500 {
			t.Errorf("%d polls end after %v", polls, second)
		}
	}
	if delay := releaseDelay(3); delay > 4*time.Millisecond {
		t.Errorf("three polls hold up the hub's end for %v", delay)
	}
}

package agentapi

import (
	"testing"
	"time"

	"github.com/rackwake/rackwake/internal/wire"
)

func TestPollsEndInBatchesWithinTheirTimeout(t *testing.T) {
	began, ends := time.Unix(1_800_000_000, 0), map[time.Time]bool{}
	for i := range 1000 {
		now := began.Add(time.Duration(i) * time.Millisecond)
		held := holdTime(now)
		if ends[now.Add(held)] = true; held > wire.PollTimeout || held < 22*time.Second {
			t.Fatalf("a poll is held for %v", held)
		}
	}
	if len(ends) < 10 || len(ends) > 14 {
		t.Errorf("the polls of one second end at %d moments", len(ends))
	}
}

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

package baremetalhost

import (
	"errors"
	"testing"
	"time"

	"github.com/rackwake/rackwake/internal/bmc"
)

func TestOnlyAPasswordThatHasWorkedGetsASecondChance(t *testing.T) {
	refused, down := bmc.ErrCredentials, errors.New("no answer")
	for _, c := range []struct {
		visits  []error
		givenUp bool
	}{
		{[]error{refused}, true},
		{[]error{down, refused}, true},
		{[]error{nil, refused}, false},
		{[]error{nil, refused, refused}, true},
		{[]error{nil, refused, down, refused}, true},
		{[]error{nil, refused, nil, down, refused}, false},
	} {
		var seen contact
		for _, failure := range c.visits {
			seen.conclude(failure)
		}
		if errors.Is(seen.failure, refused) != c.givenUp || !c.givenUp && seen.retry != 5*time.Minute {
			t.Errorf("%v give %v, and a pause of %v", c.visits, seen.failure, seen.retry)
		}
	}
}

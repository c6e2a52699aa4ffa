package baremetalhost

import (
	"errors"
	"testing"
	"time"

	"github.com/rackwake/rackwake/internal/bmc"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/rack"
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

func TestAStuckImageDelaysOnlyTheNextEject(t *testing.T) {
	eject, reset := rack.Step{Eject: true}, rack.Step{Eject: true, Power: new(bmc.Reset)}
	stuck, down := contact{failure: stuckImage{errors.New("no")}}, contact{failure: errors.New("no")}
	if stuck.allows(eject) || !stuck.allows(reset) || down.allows(reset) {
		t.Errorf("with a stuck image, eject: %v and reset: %v; with a BMC that is down, reset: %v", stuck.allows(eject), stuck.allows(reset), down.allows(reset))
	}
}

func TestOnlyABootThatWasInContactWhenItsKeyWentCountsAsCutOff(t *testing.T) {
	seen, hosts := &contact{leftBoot: "reset"}, &hoststore.Store{KeyStands: func(id string) bool { return id == "current" }}
	for i, step := range []struct {
		boot, key    string
		contact      host.Contact
		paused, want bool
	}{
		{"a", "current", host.ContactRecent, false, false},
		{"a", "retired", host.ContactLost, false, false},
		{"b", "retired", host.ContactRecent, true, true},
		{"b", "retired", host.ContactLost, false, true},
		{"c", "retired", host.ContactLost, false, false},
		{"b", "retired", host.ContactLost, true, false},
		{"b", "retired", host.ContactLost, false, false},
		{"reset", "retired", host.ContactRecent, false, false},
	} {
		facts := &rack.Facts{Host: &host.Record{Boot: host.Boot{ID: step.boot, Key: step.key}}, Contact: step.contact, Paused: step.paused}
		if got := seen.isCutOff(facts, hosts); got != step.want {
			t.Errorf("step %d: %+v is cut off: %v", i, step, got)
		}
	}
}

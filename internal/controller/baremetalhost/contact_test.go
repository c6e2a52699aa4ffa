package baremetalhost

import (
	"errors"
	"slices"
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

// powerButton notes each change of power, and fails a shutdown while it has a failure.
type powerButton struct {
	bmc.Machine
	failure error
	asked   []bmc.Power
}

func (p *powerButton) Set(power bmc.Power) error {
	if p.asked = append(p.asked, power); power == bmc.Shutdown {
		return p.failure
	}
	return nil
}

func TestThePowerIsCutOnlyAfterTheSystemHadItsTime(t *testing.T) {
	busy, soft, hard := errors.New("busy"), bmc.Shutdown, bmc.Off
	type visit struct {
		minutesLater time.Duration
		failure      error
		asks         []bmc.Power
	}
	for name, visits := range map[string][]visit{
		"taken at once": {{0, nil, []bmc.Power{soft}}, {2, nil, nil}, {2, nil, []bmc.Power{hard}}},
		"taken late":    {{0, busy, []bmc.Power{soft}}, {4, nil, []bmc.Power{soft}}, {2, nil, nil}, {2, nil, []bmc.Power{hard}}},
		"never taken":   {{0, busy, []bmc.Power{soft}}, {2, busy, []bmc.Power{soft}}, {2, busy, []bmc.Power{soft, hard}}},
	} {
		var seen contact
		for i, v := range visits {
			button := &powerButton{failure: v.failure}
			seen.askedOff = seen.askedOff.Add(-v.minutesLater * time.Minute)
			if err := seen.turnOff(button, soft); !slices.Equal(button.asked, v.asks) || (err != nil) != (v.failure != nil && len(v.asks) == 1) {
				t.Errorf("%s, visit %d asks %v, and gives %v", name, i, button.asked, err)
			}
		}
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

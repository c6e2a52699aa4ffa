package baremetalhost

import (
	"crypto/sha256"
	"errors"
	"time"

	"github.com/rackwake/rackwake/internal/bmc"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/rack"
)

// contact is what is kept in memory of a BMC. Only the host's own pass touches it.
type contact struct {
	// access is the digest of the address and credentials that the rest is about.
	access [sha256.Size]byte
	state  bmc.State
	// The state or the failure stands until next.
	failure error
	next    time.Time
	retry   time.Duration
	// reached is set once the state has been read. proven is set by a visit that went well, until the password is refused.
	reached, proven bool
	// turn is when the host may start, and askedOff when its system was asked to stop.
	turn, askedOff time.Time
	// offHeard is set once the BMC has taken that request.
	offHeard bool
	// cutOffBoot was in contact when its key was found retired. leftBoot is one that the machine may no longer run.
	cutOffBoot, leftBoot string
}

// isCutOff remembers a host's last contact, since its turn for a reset may come long after that.
// A pause ends it, since people may then start the machine from its disk.
func (seen *contact) isCutOff(facts *rack.Facts, hosts *hoststore.Store) bool {
	if facts.Host == nil || !hosts.CutOff(facts.Host.Boot) {
		return false
	}
	boot := facts.Host.Boot.ID
	if facts.Contact == host.ContactRecent {
		seen.cutOffBoot = boot
	} else if facts.Paused {
		seen.cutOffBoot = ""
	}
	return boot == seen.cutOffBoot && boot != seen.leftBoot
}

var errDoubted = errors.New("the BMC refused the user name or password that it took before, and is asked once more in five minutes")

// stuckImage is the refusal of an eject, which must not keep an installed host from starting.
type stuckImage struct{ error }

// allows reports whether a step is worth a visit before the next is due.
func (seen *contact) allows(step rack.Step) bool {
	_, stuck := errors.AsType[stuckImage](seen.failure)
	return seen.failure == nil && step != (rack.Step{}) || stuck && step.Power != nil
}

// mayTake paces starts, and gives the last change of power time to show.
func (seen *contact) mayTake(step rack.Step, c *Controller, p *pass) bool {
	if step.Power != nil && !step.Starts() && !seen.askedOff.IsZero() {
		return false
	}
	if !step.Starts() {
		return true
	}
	if seen.turn.IsZero() {
		seen.turn = time.Now().Add(c.pace.Reserve().Delay())
	}
	p.RecheckIn(time.Until(seen.turn))
	return !time.Now().Before(seen.turn)
}

// conclude notes how a visit ended, and after a failure when the next is due.
func (seen *contact) conclude(failure error) {
	if seen.failure = failure; failure == nil {
		// A visit that left its step for later has not tried all that the password must do.
		seen.retry, seen.proven = 0, seen.proven || seen.turn.IsZero()
		return
	}
	seen.retry = min(max(2*seen.retry, firstRetry), longestRetry)
	// Some BMCs now and then refuse the right password.
	if seen.proven && errors.Is(failure, bmc.ErrCredentials) {
		seen.failure, seen.retry, seen.proven = errDoubted, secondChance, false
	}
	seen.next, seen.turn = time.Now().Add(seen.retry), time.Time{}
}

// turnOff gives a system its time from when the BMC takes the request. A BMC that never does gets as long.
func (seen *contact) turnOff(connection bmc.Machine, how bmc.Power) (err error) {
	if seen.next = time.Now().Add(settleTime); seen.askedOff.IsZero() {
		seen.askedOff = time.Now()
	}
	if how == bmc.Shutdown && !seen.offHeard {
		if err = connection.Set(how); err == nil {
			seen.askedOff, seen.offHeard = time.Now(), true
		}
	}
	if how == bmc.Shutdown && time.Since(seen.askedOff) < shutdownPatience {
		return err
	}
	return connection.Set(bmc.Off)
}

package host

import (
	"fmt"
	"slices"
	"time"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/internal/wire"
)

const (
	// progressInterval is the least time between two stored reports of one stage.
	progressInterval = 30 * time.Second
	// maxInterruptions stops a host that reboots in every write from trying for ever.
	maxInterruptions = 3
	maxInfo          = 1024
	maxPinnedAddress = 64
)

// Refusal is a final no to something that a host asked.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// BootOf summarises a registration.
func BootOf(r *wire.Registration, now time.Time) Boot {
	boot := Boot{ID: r.BootID, SecretHash: r.SecretHash, Began: stored(now), Protocol: r.Protocol, AgentVersion: usertext.Printable(r.AgentVersion, 64)}
	boot.CoreOSInstaller, boot.Simulated, boot.Real = slices.Contains(r.Features, wire.FeatureCoreOSInstaller), r.Simulated, !r.Simulated
	if skew := r.Clock.Unix() - now.Unix(); !r.Clock.IsZero() && max(skew, -skew) >= 60 {
		boot.SkewSeconds = skew
	}
	return boot
}

// Reregistered takes in a clock that was set since the boot's first registration. Less than a minute is noise.
func (r Record) Reregistered(boot Boot) Record {
	if change := boot.SkewSeconds - r.Boot.SkewSeconds; max(change, -change) >= 60 {
		r.Boot.SkewSeconds = boot.SkewSeconds
	}
	return r
}

// Rebooted returns the record after the host has started the agent again.
// What became of a write that was under way is read from the disk.
func (r Record) Rebooted(boot Boot, inventory *wire.Inventory, now time.Time) Record {
	r = r.Clone()
	r.HadOwnImage = r.HadOwnImage || r.Boot.HostImage != ""
	r.Boot, r.AwaitsDiscovery, r.LeftRunning, r.Endpoint = boot, false, false, EndpointTest{}
	r.endReclaim()
	r.Reclaim = nil
	r.interruptErasure(now)
	switch r.Phase() {
	case PhaseOffered:
		r.end(PhaseVoid)
	case PhaseClaimed, PhaseLost:
		r.settleFromDisk(inventory, now)
	}
	return r
}

func (r *Record) settleFromDisk(inventory *wire.Inventory, now time.Time) {
	attempt := r.Attempt
	disk := disks{all: inventory.Disks}.find(attempt.Disk.Identifies)
	ours := disk != nil && disk.Receipt != nil && disk.Receipt.Attempt == attempt.ID
	switch {
	case ours && disk.Receipt.Complete && !disk.Bootable:
		// A finished receipt is never overwritten unasked.
		r.fail(PhaseLost, fmt.Sprintf("the host restarted just before the partition table of %s was written, so it cannot boot", attempt.Disk.ID), now)
	case ours && disk.Receipt.Complete:
		attempt.Phase = PhaseWritten
		attempt.enter(wire.StageRebooting, "", now)
	case !ours && (disk == nil || disk.TableDigest != attempt.Disk.TableDigest):
		r.fail(PhaseLost, fmt.Sprintf("the host restarted during the write, and the disk %s is now missing or holds something else", attempt.Disk.ID), now)
	case attempt.Interruptions >= maxInterruptions:
		r.fail(PhaseFailed, fmt.Sprintf("the host restarted during %d writes in a row; check its power supply and its watchdog", attempt.Interruptions+1), now)
	default:
		attempt.Interruptions++
		r.end(PhaseVoid)
	}
}

// Claim judges a host's request to write the first byte. The returned record
// must be stored even with a Refusal: it ends an offer that the host will not
// take up again, so that a new one can be made.
func (r Record) Claim(agent *v1beta1.Agent, inventory *wire.Inventory, claim wire.Claim, now time.Time) (Record, error) {
	attempt := r.Attempt
	if attempt == nil || attempt.ID != claim.Attempt || attempt.BootID != claim.BootID || r.Boot.ID != claim.BootID ||
		attempt.Phase != PhaseOffered && attempt.Phase != PhaseClaimed {
		return r, Refusal("this boot of the host has no such offer")
	}
	r = r.Clone()
	attempt = r.Attempt
	if !r.stillWanted(agent) {
		// A repeated claim means that the host never had a grant, but a
		// delayed copy of the first would look the same. So it stays claimed.
		if attempt.Phase == PhaseOffered {
			r.end(PhaseVoid)
		}
		return r, Refusal("the approval was withdrawn, or the Agent changed, after the offer")
	}
	found := claim.Disk
	if !attempt.Disk.Identifies(&wire.Disk{WWN: found.WWN, Serial: found.Serial, ByPath: found.ByPath, SizeBytes: found.SizeBytes}) || found.TableDigest != attempt.Disk.TableDigest {
		cause := fmt.Sprintf("the disk %s is not as it was when the install was offered; check its partitions", attempt.Disk.ID)
		if attempt.Phase == PhaseOffered {
			r.fail(PhaseFailed, cause, now)
		}
		return r, Refusal(cause)
	}
	if attempt.Phase == PhaseOffered {
		attempt.Phase, attempt.ClaimedAt, attempt.Addresses = PhaseClaimed, stored(now), addressesOf(inventory)
		attempt.enter(wire.StageInstalling, "", now)
	}
	return r, nil
}

// stillWanted reports whether the Agent is as it was when the offer was made.
func (r Record) stillWanted(agent *v1beta1.Agent) bool {
	return agent.Spec.Approved && agent.DeletionTimestamp == nil && WantedCluster(agent) == r.Binding.Cluster &&
		specFault(&agent.Spec) == nil && len(WishesOf(agent).changesFrom(r.Attempt.Plan.Wishes)) == 0
}

func addressesOf(inventory *wire.Inventory) []string {
	var addresses []string
	for i := range inventory.Interfaces {
		for _, prefix := range prefixes(&inventory.Interfaces[i]) {
			addresses = append(addresses, prefix.Addr().String())
		}
	}
	return addresses[:min(len(addresses), maxPinnedAddress)]
}

// Withdrawn returns the record without its unclaimed offer.
func (r Record) Withdrawn() Record {
	r = r.Clone()
	if r.Phase() == PhaseOffered {
		r.end(PhaseVoid)
	}
	return r
}

// Expecting returns the record of a claimed attempt that may call home with this token.
func (r Record) Expecting(callHomeToken string) Record {
	r = r.Clone()
	r.Attempt.CallHomeHash = wire.HashSecret(callHomeToken)
	return r
}

// Report takes in a host's progress. A late or repeated report changes nothing.
func (r Record) Report(progress wire.Progress, now time.Time) (Record, error) {
	if r.Attempt == nil || r.Attempt.ID != progress.Attempt || r.Attempt.BootID != r.Boot.ID {
		return r, Refusal("this boot of the host has no such attempt")
	}
	r = r.Clone()
	attempt, info := r.Attempt, usertext.Printable(progress.Info, maxInfo)
	offered, claimed := attempt.Phase == PhaseOffered, attempt.Phase == PhaseClaimed
	switch progress.Stage {
	case wire.StageFailed:
		if offered || claimed {
			r.fail(PhaseFailed, info, now)
		}
	case wire.StageStarting:
		if offered {
			attempt.advance(progress.Stage, info, now)
		}
	case wire.StageInstalling, wire.StageWriting, wire.StageRebooting:
		if offered {
			return r, Refusal("the attempt has not been claimed")
		}
		if claimed {
			attempt.advance(progress.Stage, info, now)
		}
		if claimed && progress.Stage == wire.StageRebooting {
			attempt.Phase = PhaseWritten
		}
	default:
		return r, Refusal("a host cannot report that stage")
	}
	return r, nil
}

// advance never goes back, and folds frequent reports of one stage into few.
func (a *Attempt) advance(stage wire.Stage, info string, now time.Time) {
	switch ahead := slices.Index(stages, stage) - slices.Index(stages, a.Stage); {
	case ahead > 0:
		a.enter(stage, info, now)
	case ahead == 0 && now.Sub(a.StageUpdate) >= progressInterval:
		a.Info, a.StageUpdate = info, stored(now)
	}
}

// CalledHome returns the record after the installed system has shown its
// token, or false if that is not the token. It works once.
func (r Record) CalledHome(token string, now time.Time) (Record, bool) {
	if !r.Underway() || r.Attempt.Plan.Join != v1alpha1.JoinNone || !sameHash(r.Attempt.CallHomeHash, token) {
		return r, false
	}
	r = r.Clone()
	r.end(PhaseDone)
	r.Attempt.enter(wire.StageDone, "", now)
	return r, true
}

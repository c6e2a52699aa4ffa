package agent

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/wire"
)

func newRescanningRig(t *testing.T) *rig {
	r := newRig(t)
	r.timing.firstRescan, r.timing.maxRescan = 5*time.Millisecond, 5*time.Millisecond
	return r
}

func (r *rig) askErasure(refusal int) {
	erasure := &wire.Erasure{ID: "one", Method: wire.EraseSignatures, Disks: []wire.DiskPin{r.disk(0).Pin()}}
	r.hub.Update(func(s *hubState) { s.Desired.Erase, s.Refuse[wire.ActionEraseClaim] = erasure, refusal })
}

func TestAnErasuresResultIsRepeatedWhileTheHubAsksForThatErasure(t *testing.T) {
	r := newRescanningRig(t)
	r.askErasure(0)
	r.boot()
	state := r.hears("the result three times", func(s hubState) bool { return len(s.EraseResults) >= 3 })
	if last := state.EraseResults[2]; len(state.EraseClaims) != 1 || last.Error != "" || len(last.Erased) != 1 {
		t.Errorf("the result is %+v after the claims %+v", last, state.EraseClaims)
	}
}

func TestAFailureIsRepeatedWhileTheHubOffersThatAttempt(t *testing.T) {
	r := newRescanningRig(t)
	r.offer(firstAttempt, wire.OSImage{URL: agenttest.Serve(t, agenttest.Image(t, 512)).URL, SHA256: strings.Repeat("0", 64)})
	r.boot()
	state := r.hears("the failure twice", func(s hubState) bool {
		return len(s.Reports) >= 2 && s.Reports[len(s.Reports)-2].Stage == wire.StageFailed
	})
	if last := state.Reports[len(state.Reports)-1]; len(state.Claims) != 1 || !strings.Contains(last.Info, "SHA-256") {
		t.Errorf("the report is %+v after the claims %+v", last, state.Claims)
	}
}

func TestAFailuresLogIsSentAgainUntilTheHubTakesIt(t *testing.T) {
	r := newRescanningRig(t)
	r.timing.firstRescan, r.timing.maxRescan = 200*time.Millisecond, 200*time.Millisecond
	r.hub.Update(func(s *hubState) { s.Refuse[wire.ActionLogs] = http.StatusConflict })
	r.offer(firstAttempt, wire.OSImage{URL: agenttest.Serve(t, agenttest.Image(t, 512)).URL, SHA256: strings.Repeat("0", 64)})
	r.boot()
	r.hears("of the failure", func(s hubState) bool { return s.LastStage() == wire.StageFailed })
	r.hub.Update(func(s *hubState) { s.Refuse[wire.ActionLogs], s.Log = 0, "" })
	r.hears("the log", func(s hubState) bool { return s.Log != "" })
}

func TestARefusedClaimThatTheHubHoldsOnToIsReportedAsFailed(t *testing.T) {
	r := newRescanningRig(t)
	r.hub.Update(func(s *hubState) { s.Refuse[wire.ActionClaim] = http.StatusConflict })
	r.offer(firstAttempt, agenttest.Serve(t, agenttest.Image(t, 512)))
	r.boot()
	state := r.hears("of the failure", func(s hubState) bool { return s.LastStage() == wire.StageFailed })
	if first := state.Reports[0]; first.Attempt != firstAttempt || !strings.Contains(first.Info, "the disk was not written") {
		t.Errorf("it reported %+v", first)
	}
	r.wantUntouched("a")
}

func TestARefusedErasureMayBeConfirmedAgain(t *testing.T) {
	r := newRig(t)
	r.askErasure(http.StatusConflict)
	r.boot()
	r.hears("the claim", func(s hubState) bool { return len(s.EraseClaims) == 1 })
	r.hub.Update(func(s *hubState) { s.Desired.State, s.Refuse[wire.ActionEraseClaim] = "confirmed again", 0 })
	if result := r.hears("the result", func(s hubState) bool { return len(s.EraseResults) == 1 }).EraseResults[0]; len(result.Erased) != 1 {
		t.Errorf("the result is %+v", result)
	}
}

func TestAnErasureThatIsWithdrawnInAPauseLetsItsDisksGo(t *testing.T) {
	r := newRig(t)
	r.askErasure(http.StatusServiceUnavailable)
	r.boot()
	r.hears("the claim", func(s hubState) bool { return len(s.EraseClaims) > 0 })
	r.hub.Update(func(s *hubState) { s.Desired.Erase = nil })
	r.offer(firstAttempt, agenttest.Serve(t, agenttest.Image(t, 512)))
	if state := r.hears("of the install", func(s hubState) bool { return s.LastStage() == wire.StageRebooting }); len(state.EraseResults) > 0 {
		t.Errorf("it reported %+v", state.EraseResults)
	}
}

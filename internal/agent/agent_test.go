package agent

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/agent/backoff"
	"github.com/rackwake/rackwake/internal/agent/sim"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/wire"
)

const (
	firstAttempt  = "11111111111111111111111111111111"
	secondAttempt = "22222222222222222222222222222222"
	hostUUID      = "4c4c4544-0042-3510-8054-b4c04f4d3232"
)

type hubState = agenttest.HubState

var quickTiming = timing{
	firstRetry: time.Millisecond, maxRetry: 10 * time.Millisecond, refusedRetry: 10 * time.Millisecond,
	firstRescan: time.Hour, maxRescan: time.Hour, slowPreflight: time.Hour, progressInterval: time.Hour,
	firstEndpointRetry: time.Millisecond, maxEndpointRetry: 5 * time.Millisecond, lastReportPatience: time.Minute,
}

// rig is a simulated host with two disks, and a stand-in for its hub.
type rig struct {
	t       *testing.T
	ctx     context.Context
	hub     *agenttest.Hub
	machine *sim.Machine
	ended   chan error
	status  atomic.Pointer[Status]
	// skew is how far the host's clock is ahead.
	skew   atomic.Int64
	timing timing
}

func newRig(t *testing.T) *rig {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	machine, err := sim.NewMachine(wire.Inventory{SystemVendor: wire.SystemVendor{UUID: hostUUID}, Disks: []wire.Disk{
		{ID: "a", Path: "/dev/sda", Serial: "A", SizeBytes: 32 << 20, SectorSize: 512},
		{ID: "b", Path: "/dev/sdb", Serial: "B", SizeBytes: 32 << 20, SectorSize: 512},
	}}, t.TempDir())
	must.Succeed(t, err)
	return &rig{t: t, ctx: ctx, hub: agenttest.NewHub(t, "127.0.0.1", "127.0.0.1"), machine: machine, timing: quickTiming}
}

func (r *rig) boot() {
	ended, stopped := make(chan error, 1), make(chan struct{})
	r.ended = ended
	r.timing.clock = func() time.Time { return time.Now().Add(time.Duration(r.skew.Load())) }
	timing := r.timing
	go func() {
		defer close(stopped)
		ended <- run(r.ctx, Options{
			Config: r.hub.Config, Machine: r.machine, Log: func() []byte { return []byte("the log\n") },
			Observe: func(s Status) { r.status.Store(&s) },
		}, timing)
	}()
	r.t.Cleanup(func() { <-stopped })
}

func (r *rig) hears(what string, met func(hubState) bool) hubState {
	r.t.Helper()
	state, err := r.hub.Wait(r.ctx, met)
	if err != nil {
		r.t.Fatalf("the hub never heard %s; it has %+v", what, state)
	}
	return state
}

func (r *rig) disk(n int) *wire.Disk {
	inventory, err := r.machine.Inventory(r.ctx)
	must.Succeed(r.t, err)
	return &inventory.Disks[n]
}

func (r *rig) offer(id string, image wire.OSImage) {
	offer := &wire.Offer{Attempt: id, Disk: r.disk(0).Pin(), Image: image, FirstBoot: wire.FirstBootCloudInit}
	r.hub.Update(func(s *hubState) {
		s.Desired.Install, s.Grant.Files = offer, []wire.File{{Name: "user-data", Content: []byte(id)}}
	})
}

func (r *rig) wantUntouched(id string) {
	r.t.Helper()
	if _, err := os.Stat(r.machine.DiskPath(id)); !errors.Is(err, os.ErrNotExist) {
		r.t.Errorf("disk %s was written (%v)", id, err)
	}
}

func TestAClockThatIsSetIsReportedOnce(t *testing.T) {
	r := newRig(t)
	r.skew.Store(int64(-1000 * time.Hour))
	r.timing.firstRescan, r.timing.maxRescan = time.Millisecond, time.Millisecond
	r.boot()
	r.hears("of the host", func(s hubState) bool { return len(s.Registrations) > 0 })
	r.skew.Store(0)
	r.hears("of the new time", func(s hubState) bool { return len(s.Registrations) > 1 })
	r.offer(firstAttempt, agenttest.Serve(t, agenttest.Image(t, 512)))
	all := r.hears("of the install", func(s hubState) bool { return s.LastStage() == wire.StageRebooting }).Registrations
	if len(all) != 2 || all[1].BootID != all[0].BootID || all[1].Clock.Sub(all[0].Clock) < 999*time.Hour {
		t.Errorf("the hub heard %+v", all)
	}
}

func TestFailedInstallIsReportedOnceAndTheNextOneWorks(t *testing.T) {
	r := newRig(t)
	image := agenttest.Serve(t, agenttest.Image(t, 512))
	r.offer(firstAttempt, wire.OSImage{URL: image.URL, SHA256: strings.Repeat("0", 64)})
	r.boot()
	state := r.hears("of the failure", func(s hubState) bool { return s.LastStage() == wire.StageFailed })
	if d := state.Inventory.Disks[0]; state.Log != "the log\n" || d.Bootable || d.Receipt == nil || d.Receipt.Complete {
		t.Errorf("at the failure the hub had the log %q and the disk %+v", state.Log, d)
	}
	if shown := r.status.Load().LastError; !strings.Contains(shown, "SHA-256") {
		t.Errorf("the console shows %q", shown)
	}

	// A hub that takes no logs holds nothing up.
	r.hub.Update(func(s *hubState) { s.Refuse[wire.ActionLogs] = http.StatusServiceUnavailable })
	r.offer(secondAttempt, image)
	must.Succeed(t, <-r.ended)
	state = r.hears("of the reboot", func(s hubState) bool { return s.LastStage() == wire.StageRebooting })
	files, err := r.machine.BootFiles()
	must.Succeed(t, err)
	if len(state.Claims) != 2 || string(files["user-data"]) != secondAttempt {
		t.Errorf("claims %+v, files %q", state.Claims, files)
	}
	r.wantUntouched("b")
}

func TestRefusedClaimWritesNothing(t *testing.T) {
	r := newRig(t)
	r.hub.Update(func(s *hubState) { s.Refuse[wire.ActionClaim] = http.StatusConflict })
	image := agenttest.Serve(t, agenttest.Image(t, 512))
	r.offer(firstAttempt, image)
	r.boot()
	r.hears("the claim", func(s hubState) bool { return len(s.Claims) == 1 })
	r.offer(secondAttempt, image)
	if state := r.hears("the next claim", func(s hubState) bool { return len(s.Claims) == 2 }); len(state.Reports) > 0 {
		t.Errorf("it reported %+v", state.Reports)
	}
	r.wantUntouched("a")
}

func TestOfferThatAStaleAnswerHidIsTakenWhenItComesBack(t *testing.T) {
	r := newRig(t)
	r.hub.Update(func(s *hubState) { s.Refuse[wire.ActionClaim] = http.StatusServiceUnavailable })
	image := agenttest.Serve(t, agenttest.Image(t, 512))
	r.offer(firstAttempt, image)
	r.boot()
	r.hears("the claim", func(s hubState) bool { return len(s.Claims) > 0 })
	r.hub.Update(func(s *hubState) { s.Desired.Install = nil })
	for r.status.Load().Stage != "" {
		must.Succeed(t, backoff.Sleep(r.ctx, time.Millisecond))
	}
	r.wantUntouched("a")
	r.hub.Update(func(s *hubState) { s.Refuse[wire.ActionClaim] = 0 })
	r.offer(firstAttempt, image)
	must.Succeed(t, <-r.ended)
	if receipt := r.disk(0).Receipt; receipt == nil || !receipt.Complete {
		t.Errorf("the disk has the receipt %+v", receipt)
	}
}

func TestForgottenHostRegistersAgainAsTheSameBoot(t *testing.T) {
	r := newRig(t)
	r.boot()
	r.hears("the registration", func(s hubState) bool { return len(s.Registrations) == 1 })
	r.hub.Update(func(s *hubState) { s.SecretHash = "" })
	both := r.hears("it again", func(s hubState) bool { return len(s.Registrations) == 2 }).Registrations
	if both[1].HostID != hostUUID || both[1].BootID != both[0].BootID || both[1].SecretHash != both[0].SecretHash {
		t.Errorf("got %+v", both)
	}
}

func TestErasureNeedsLeaveAndHappensOnce(t *testing.T) {
	r := newRig(t)
	r.offer(firstAttempt, agenttest.Serve(t, agenttest.Image(t, 512)))
	r.boot()
	must.Succeed(t, <-r.ended)
	installed := r.disk(0).Pin()
	ask := func(id string, refusal int) {
		r.hub.Update(func(s *hubState) {
			s.Desired.Install, s.Refuse[wire.ActionEraseClaim] = nil, refusal
			s.Desired.Erase = &wire.Erasure{ID: id, Method: wire.EraseSignatures, Disks: []wire.DiskPin{installed}}
		})
	}
	ask("refused", http.StatusConflict)
	r.boot()
	r.hears("the claim", func(s hubState) bool { return len(s.EraseClaims) == 1 })
	// This passes its preflight only if the refusal left the table alone.
	ask("granted", 0)
	state := r.hears("the result", func(s hubState) bool { return len(s.EraseResults) == 1 })
	if d := state.Inventory.Disks[0]; fmt.Sprint(state.EraseResults) != "[{granted [a] }]" || d.Receipt != nil || d.Partitions != nil {
		t.Errorf("results %v, disk %+v", state.EraseResults, d)
	}
	r.hub.Update(func(s *hubState) { s.Desired.State = "news" })
	ask("stale", 0)
	state = r.hears("the next result", func(s hubState) bool { return len(s.EraseResults) == 2 })
	if last := state.EraseResults[1]; last.ID != "stale" || !strings.Contains(last.Error, "changed after") || len(state.EraseClaims) != 2 {
		t.Errorf("result %+v after the claims %+v", last, state.EraseClaims)
	}
	r.wantUntouched("b")
}

func TestEndpointIsTriedUntilItWorks(t *testing.T) {
	r := newRig(t)
	var requests atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch n := requests.Add(1); {
		case n <= 3 || request.Header.Get("Authorization") != "Bearer sesame" || request.Header.Get("Accept") != ignitionType:
			http.Error(w, "sesame is not known yet", http.StatusUnauthorized)
		case n == 4:
			fmt.Fprint(w, `{"ignition":{"version":"3.2.0"},"sesame":`)
		default:
			fmt.Fprint(w, `{"ignition":{"version":"3.2.0"}}`)
		}
	}))
	defer server.Close()
	endpoint := wire.Endpoint{URL: server.URL + "/config/worker?key=sesame", Headers: map[string]string{"Authorization": "Bearer sesame"}}
	r.hub.Update(func(s *hubState) { s.Endpoint, s.Desired.EndpointTest = endpoint, "one" })
	r.boot()
	r.hears("of the unknown CA", func(s hubState) bool { return len(s.EndpointResults) == 1 })
	r.hub.Update(func(s *hubState) { s.Endpoint.CA = agenttest.PEM(server.Certificate().Raw) })

	results := r.hears("of a success", func(s hubState) bool { return s.EndpointResults[len(s.EndpointResults)-1].Error == "" }).EndpointResults
	want := []string{"unknown authority", "/config/worker answered 401", "whole Ignition 3 config", ""}
	if len(results) != len(want) {
		t.Fatalf("got %+v, want one result for each of %q", results, want)
	}
	for n, result := range results {
		if result.Test != "one" || !strings.Contains(result.Error, want[n]) || strings.Contains(result.Error, "sesame") {
			t.Errorf("got %+v, want …%s… and no secret", result, want[n])
		}
	}
}

func TestHostID(t *testing.T) {
	nics := []wire.Interface{{MACAddress: "52:54:00:00:00:09"}, {MACAddress: "52:54:00:00:00:0A"}, {MACAddress: "02:00:00:00:00:01", Kind: "usb"}}
	for want, vendor := range map[string]wire.SystemVendor{
		"90015098-3cd2-4fb0-d696-3f7d28e17f72": {BoardSerial: " abc ", UUID: hostUUID},
		hostUUID:                               {BoardSerial: "Default string", UUID: strings.ToUpper(hostUUID)},
		digestAsUUID("52:54:00:00:00:09"):      {UUID: "03000200-0400-0500-0006-000700080009"},
	} {
		if got, err := HostID(wire.Inventory{SystemVendor: vendor, Interfaces: nics}); got != want {
			t.Errorf("%+v gives %s (%v), want %s", vendor, got, err, want)
		}
	}
	if id, err := HostID(wire.Inventory{Interfaces: nics[2:]}); err == nil {
		t.Errorf("a BMC's USB card gave the ID %s", id)
	}
}

// Package agent is what runs on a host during discovery: it registers with the
// hub, keeps the inventory current, and installs when it is offered to.
package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/rackwake/rackwake/internal/agent/hubclient"
	"github.com/rackwake/rackwake/internal/agent/install"
	"github.com/rackwake/rackwake/internal/wire"
)

// Machine is the hardware, real or simulated. Its methods may be called from
// several goroutines.
type Machine interface {
	install.Host
	// Reboot starts the system that was installed on a disk.
	Reboot(ctx context.Context, installed wire.Disk) error
}

// Options configure one run.
type Options struct {
	Config  wire.BootConfig
	Machine Machine
	// Logger may be nil.
	Logger    *slog.Logger
	Simulated bool
	// Log, if set, returns what Logger has written, for the hub.
	Log func() []byte
	// Observe, if set, is called on every change, one call at a time. The agent
	// waits for it.
	Observe func(Status)
}

// Status is what the agent would tell someone at the console.
type Status struct {
	// Namespace and Name are the Agent's, once the host is registered.
	Namespace, Name string
	// Hostname, State and StateInfo come from the hub.
	Hostname, State, StateInfo string
	// LastError is the present trouble with the hub, else why the last install failed.
	LastError string
	// Stage is StageStarting from the moment that an offer is seen, and empty
	// again if that is withdrawn.
	Stage wire.Stage
	Info  string
}

// timing holds the agent's intervals and its clock.
type timing struct {
	firstRetry, maxRetry, refusedRetry time.Duration
	// The inventory is read often at first, while slow devices may still appear.
	firstRescan, maxRescan               time.Duration
	slowPreflight, progressInterval      time.Duration
	firstEndpointRetry, maxEndpointRetry time.Duration
	// lastReportPatience is how long the outcome of an install waits for the hub.
	lastReportPatience time.Duration
	// clock is the time of day, which may be set.
	clock func() time.Time
}

var defaultTiming = timing{
	firstRetry: 100 * time.Millisecond, maxRetry: 20 * time.Second, refusedRetry: time.Minute,
	firstRescan: 4 * time.Second, maxRescan: time.Minute,
	slowPreflight: 2 * time.Second, progressInterval: 10 * time.Second,
	firstEndpointRetry: 2 * time.Second, maxEndpointRetry: 30 * time.Second,
	lastReportPatience: 20 * time.Minute, clock: time.Now,
}

// Run is one boot of a host. It returns nil once the machine's reboot has
// returned, and the context's error if that ends first. Only a configuration
// that can never work, or a failed reboot, gives another error.
func Run(ctx context.Context, o Options) error { return run(ctx, o, defaultTiming) }

// boot is the state of one run.
type boot struct {
	Options
	timing             timing
	hub                *hubclient.Client
	bootID, secretHash string
	// offered wakes the worker, and testAsked the tester of endpoints.
	offered, testAsked chan struct{}
	// registering is held during a registration.
	registering chan struct{}
	// outcomes is the worker's alone.
	outcomes outcomes

	mu           sync.Mutex
	registration registration
	hostID       string
	// inventory is the latest reading; reported is the fingerprint of the hub's copy.
	inventory wire.Inventory
	reported  fingerprint
	// pending is the offer that the worker takes next; active is the one it is at.
	pending *wire.Offer
	active  *attempt
	seen    map[string]bool
	// named is the attempt in the latest desired state.
	named string
	// erasure is the one that the worker takes next. withdrawErasure ends its wait for leave.
	erasure                *wire.Erasure
	withdrawErasure        context.CancelFunc
	endpointTest           endpointTest
	status, shown          Status
	hubError, installError string
}

func run(ctx context.Context, o Options, t timing) error {
	if o.Machine == nil {
		return errors.New("the agent has no machine")
	}
	if o.Logger == nil {
		o.Logger = slog.New(slog.DiscardHandler)
	}
	secret := randomHex(32)
	hub, err := hubclient.New(o.Config, secret)
	if err != nil {
		return err
	}
	defer hub.Close()
	b := &boot{
		Options: o, timing: t, hub: hub, bootID: randomHex(16), secretHash: wire.HashSecret(secret),
		offered: make(chan struct{}, 1), testAsked: make(chan struct{}, 1),
		registering: make(chan struct{}, 1), seen: map[string]bool{}, withdrawErasure: func() {},
		outcomes: outcomes{failures: map[string]wire.Progress{}, erasures: map[string]wire.EraseResult{}},
	}
	if err := b.register(ctx, 0); err != nil {
		return err
	}

	polling, stopPolling := context.WithCancel(ctx)
	var poller sync.WaitGroup
	poller.Go(func() { b.poll(polling) })
	poller.Go(func() { b.testEndpoints(polling) })
	installed, err := b.work(ctx)
	stopPolling()
	poller.Wait()
	if err != nil {
		return err
	}
	b.Logger.Info("rebooting into the installed system", "disk", installed.ID)
	return b.Machine.Reboot(ctx, installed)
}

// update changes the state under the lock, and tells the observer of any news.
func (b *boot) update(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
	b.status.LastError = cmp.Or(b.hubError, b.installError)
	if b.status != b.shown {
		b.shown = b.status
		if b.Observe != nil {
			b.Observe(b.status)
		}
	}
}

// wake never waits: one signal that is pending stands for any number.
func wake(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

func randomHex(bytes int) string {
	raw := make([]byte, bytes)
	_, _ = rand.Read(raw) // It never fails.
	return hex.EncodeToString(raw)
}

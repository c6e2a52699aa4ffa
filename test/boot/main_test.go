//go:build vm

// Package boot starts the built-in discovery image in QEMU, against a stand-in
// for the hub. The image is named by RACKWAKE_DISCOVERY_IMAGE.
package boot

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/ignition"
	"github.com/rackwake/rackwake/internal/iso"
	"github.com/rackwake/rackwake/internal/lab/guest"
	"github.com/rackwake/rackwake/internal/lab/netns"
	"github.com/rackwake/rackwake/internal/lab/qemu"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/internal/wire"
)

// patience is for a machine that is busy with other work.
const patience = 10 * time.Minute

func TestMain(m *testing.M) { netns.Main(m) }

// host is one guest and the hub that it talks to.
type host struct {
	t   *testing.T
	ctx context.Context
	dir string
	hub *agenttest.Hub
	// ignition takes more files and keys until boot.
	ignition  *ignition.Config
	arguments []string
	image     string
	vm        *qemu.VM
}

func newHost(t *testing.T, hubAddress string) *host {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return &host{
		t: t, ctx: ctx, dir: t.TempDir(), hub: agenttest.NewHub(t, "", hubAddress),
		ignition: ignition.New(2), image: os.Getenv("RACKWAKE_DISCOVERY_IMAGE"),
	}
}

func (h *host) baseImage() string {
	h.t.Helper()
	if h.image == "" {
		testenv.Missing(h.t, errors.New(`RACKWAKE_DISCOVERY_IMAGE is not set; "make image" builds one`))
	}
	return h.image
}

func (h *host) guestImage(variant guest.Variant) guest.Image {
	h.t.Helper()
	system, err := guest.Cached(variant)
	if err != nil {
		testenv.Missing(h.t, err)
	}
	return system
}

// overlaid writes the image as the hub would serve it.
func (h *host) overlaid() string {
	t := h.t
	t.Helper()
	bootConfig, err := json.Marshal(h.hub.Config)
	must.Succeed(t, err)
	h.ignition.AddFile(wire.BootConfigPath, 0o600, bootConfig)
	config, err := h.ignition.Marshal()
	must.Succeed(t, err)
	archive, err := ignition.Archive(config)
	must.Succeed(t, err)

	base, err := os.Open(h.baseImage())
	must.Succeed(t, err)
	defer base.Close()
	info, err := base.Stat()
	must.Succeed(t, err)
	layout, err := iso.ReadLayout(base, info.Size())
	must.Succeed(t, err)
	view, err := layout.Customize(archive, h.arguments)
	must.Succeed(t, err)
	output, err := os.Create(filepath.Join(h.dir, "discovery.iso"))
	must.Succeed(t, err)
	_, err = view.WriteRange(output, base, 0, view.Size())
	must.Succeed(t, errors.Join(err, output.Close()))
	return output.Name()
}

// boot starts the machine with the discovery image.
func (h *host) boot(config qemu.Config) {
	h.t.Helper()
	if config.ISO.Path == "" {
		config.ISO.Path = h.overlaid()
	}
	h.start(config)
}

func (h *host) start(config qemu.Config) {
	t := h.t
	t.Helper()
	if err := qemu.Available(config.Firmware); err != nil {
		testenv.Missing(t, err)
	}
	config.Dir = h.dir
	vm, err := qemu.Start(h.ctx, config)
	must.Succeed(t, err)
	h.vm = vm
	t.Cleanup(func() {
		vm.Stop()
		if t.Failed() {
			t.Logf("the console showed:\n%s", vm.Console())
		}
	})
}

func (h *host) disk(name string, size int64) string {
	h.t.Helper()
	path := filepath.Join(h.dir, name)
	must.Succeed(h.t, qemu.CreateDisk(path, size))
	return path
}

func (h *host) shows(text string) {
	h.t.Helper()
	must.Succeed(h.t, h.vm.WaitFor(h.ctx, text))
}

func (h *host) hears(what string, met func(agenttest.HubState) bool) agenttest.HubState {
	h.t.Helper()
	state, err := h.hub.Wait(h.ctx, met)
	if err != nil {
		h.t.Fatalf("the hub never heard %s; it has %+v", what, state)
	}
	return state
}

// reports waits for an inventory that meets the condition.
func (h *host) reports(what string, met func(wire.Inventory) bool) wire.Inventory {
	h.t.Helper()
	return h.hears(what, func(s agenttest.HubState) bool { return len(s.Registrations) > 0 && met(s.Inventory) }).Inventory
}

func hasRoute(match func(wire.Route) bool) func(wire.Inventory) bool {
	return func(inv wire.Inventory) bool { return slices.ContainsFunc(inv.Routes, match) }
}

func find[T any](t *testing.T, list []T, match func(T) bool) T {
	t.Helper()
	at := slices.IndexFunc(list, match)
	if at < 0 {
		t.Fatalf("no match in %+v", list)
	}
	return list[at]
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

package openstack_test

import (
	"context"
	"log/slog"
	"net/http"
	"testing"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/agent"
	"github.com/rackwake/rackwake/internal/agent/sim"
	"github.com/rackwake/rackwake/internal/discovery"
	"github.com/rackwake/rackwake/internal/firstboot"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/overlay"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

// simulatedHost is the real agent on fake hardware.
type simulatedHost struct {
	*sim.Machine
	site   *site
	config wire.BootConfig
	// name is its Agent's.
	name string
}

// bootableInfraEnv makes an InfraEnv, and returns what its image tells a host.
func (s *site) bootableInfraEnv() wire.BootConfig {
	s.t.Helper()
	s.add(rig.InfraEnvManifest("lab", ""))
	env := await(s, "lab", func(env *v1beta1.InfraEnv) bool { return env.Status.ISODownloadURL != "" })
	return must.Get(discovery.BootConfigOf(must.Get(overlay.Current(s.t.Context(), s, env))(s.t)))(s.t)
}

// simulate boots the site's host with this number, and merges YAML into its Agent.
func (s *site) simulate(config wire.BootConfig, number int, edit string, changes ...func(*wire.Inventory)) *simulatedHost {
	s.t.Helper()
	inventory := sim.Inventory(s.namespace, number)
	for _, change := range changes {
		change(&inventory)
	}
	h := &simulatedHost{Machine: must.Get(sim.NewMachine(inventory, s.t.TempDir()))(s.t), site: s, config: config}
	h.bootDiscovery()
	s.edit(await(s, h.name, func(a *v1beta1.Agent) bool { return a.Status.DebugInfo.State == v1beta1.StateKnownUnbound }), edit)
	return h
}

func (h *simulatedHost) bootDiscovery() {
	t := h.site.t
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	named, ended := make(chan string, 1), make(chan struct{})
	go func() {
		defer close(ended)
		_ = agent.Run(ctx, agent.Options{Config: h.config, Machine: h.Machine, Simulated: true, Logger: slog.New(slog.DiscardHandler), Log: func() []byte { return nil }, Observe: func(status agent.Status) {
			if status.Name != "" && len(named) == 0 {
				named <- status.Name
			}
		}})
	}()
	t.Cleanup(func() { stop(); <-ended })
	eventually(t, "the host has registered", func() bool { return len(named) > 0 })
	h.name = <-named
}

func (h *simulatedHost) agent() *v1beta1.Agent {
	h.site.t.Helper()
	return await(h.site, h.name, func(*v1beta1.Agent) bool { return true })
}

// written waits for an install, and returns the first-boot data that is on the disk.
func (h *simulatedHost) written() map[string][]byte {
	h.site.t.Helper()
	await(h.site, h.name, func(a *v1beta1.Agent) bool {
		return a.Status.Progress.CurrentStage == string(wire.StageRebooting)
	})
	return must.Get(h.BootFiles())(h.site.t)
}

// callHome plays the first boot of the installed system.
func (h *simulatedHost) callHome() {
	t := h.site.t
	t.Helper()
	url, token, _ := firstboot.CallHomeIn(h.written()["user-data"])
	if reply := must.Get(rig.Send(t.Context(), h.site.HTTP, http.MethodPost, url, nil, "Authorization", "Bearer "+token))(t); reply.Status >= 300 {
		t.Fatalf("calling home gave %d: %s", reply.Status, reply.Body)
	}
}

func (h *simulatedHost) staysUntouched(t *testing.T) {
	t.Helper()
	if a := h.agent(); must.Get(h.BootFiles())(t) != nil || a.Spec.Hostname != "" {
		t.Errorf("the host %s was taken, as %q", h.name, a.Spec.Hostname)
	}
}

package hub

import (
	"context"
	"fmt"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/rackwake/rackwake/internal/controller/agent"
	"github.com/rackwake/rackwake/internal/controller/baremetalhost"
	"github.com/rackwake/rackwake/internal/controller/baremetalset"
	"github.com/rackwake/rackwake/internal/controller/baseimage"
	"github.com/rackwake/rackwake/internal/controller/classification"
	"github.com/rackwake/rackwake/internal/controller/cluster"
	"github.com/rackwake/rackwake/internal/controller/configgenerator"
	"github.com/rackwake/rackwake/internal/controller/hostimage"
	"github.com/rackwake/rackwake/internal/controller/hyperconverged"
	"github.com/rackwake/rackwake/internal/controller/infraenv"
	"github.com/rackwake/rackwake/internal/controller/overcloud"
	"github.com/rackwake/rackwake/internal/hoststore"
)

// assistedLease is held by the assisted installer's controllers.
const assistedLease = "77190dcb.agent-install.openshift.io"

const metal3Lease = "baremetal-operator"

// directorLease is held by the OpenStack director operator.
const directorLease = "576d6738.openstack.org"

type controllerEntry struct {
	name string
	// rivalLease names the Lease of an upstream controller that works on the same kind.
	rivalLease string
	setup      func(context.Context, *hub) error
}

func controllers() []controllerEntry {
	return []controllerEntry{
		{"infraenv", assistedLease, func(ctx context.Context, h *hub) error {
			return (&infraenv.Controller{Images: h.images, Hosts: h.hosts, Links: h.links, Pause: h.pause}).Setup(ctx, h.mgr)
		}},
		{"agent", assistedLease, func(_ context.Context, h *hub) error {
			c := &agent.Controller{
				Hosts: h.hosts, Targets: h.targets, Secrets: h.images.Overlays.Secrets,
				Images: h.images, Machines: h.machines, Links: h.links, Keys: h.keys, DisabledChecks: h.DisabledChecks, AgentImage: h.AgentImage, Pause: h.pause,
			}
			c.Installs.Limit, c.Reclaims.Limit, c.Removals, c.Unapplied = h.MaxInstalls, h.MaxReclaims, h.removals, h.unapplied
			return c.Setup(h.mgr)
		}},
		{"clusterdeployment", assistedLease, func(_ context.Context, h *hub) error {
			return (&cluster.Controller{Hosts: h.hosts, Targets: h.targets, Secrets: h.images.Overlays.Secrets, Pause: h.pause}).Setup(h.mgr)
		}},
		{"agentclassification", assistedLease, func(ctx context.Context, h *hub) error { return classification.Setup(ctx, h.mgr) }},
		{"baremetalhost", assistedLease, func(ctx context.Context, h *hub) error {
			c := &baremetalhost.Controller{Hosts: h.hosts, Images: h.images, Targets: h.targets, Pause: h.pause, Removals: h.removals, PowerOnInterval: h.PowerOnInterval, Failures: h.bmcFailures}
			if c.Metal3 = h.isHeld(ctx, metal3Lease); c.Metal3 {
				h.Log.Info("Metal3's operator is at work, so the BMCs are left to it")
			}
			h.steering = c
			return c.Setup(ctx, h.mgr)
		}},
		{"baseimage", "", func(_ context.Context, h *hub) error { return baseimage.Setup(h.mgr, h.images.Bases) }},
		{"preprovisioningimage", assistedLease, func(ctx context.Context, h *hub) error {
			return (&hostimage.Controller{Provider: hostimage.Overlays{Images: h.images}, Images: h.images, Hosts: h.hosts, Pause: h.pause}).Setup(ctx, h.mgr)
		}},
		{overcloud.Name, directorLease, func(ctx context.Context, h *hub) error { return overcloud.Setup(ctx, h.mgr) }},
		{baremetalset.Name, directorLease, func(ctx context.Context, h *hub) error {
			return (&baremetalset.Controller{Inputs: h.targets.Inputs, Machines: h.machines, Pause: h.pause, Unapplied: h.unapplied}).Setup(ctx, h.mgr)
		}},
		{configgenerator.Name, directorLease, func(ctx context.Context, h *hub) error {
			return configgenerator.Setup(ctx, h.mgr, h.live, h.OpenStack, h.DataDir, h.Log)
		}},
		{hyperconverged.Name, "", func(_ context.Context, h *hub) error {
			return hyperconverged.Setup(h.mgr, hyperconverged.Options{Settings: h.Virtualization, Clusters: h.targets.Spokes, Metrics: metrics.Registry})
		}},
	}
}

// unapplied allows for a hub that runs no controller of BareMetalHosts.
func (h *hub) unapplied(host *hoststore.Host) string {
	if h.steering == nil {
		return ""
	}
	return h.steering.Unapplied(host)
}

// ControllerNames lists what --controllers accepts.
func ControllerNames() (names []string) {
	for _, entry := range controllers() {
		names = append(names, entry.name)
	}
	return names
}

func (h *hub) addControllers(ctx context.Context) error {
	for _, entry := range controllers() {
		if !h.runs(entry.name) {
			continue
		}
		if entry.rivalLease != "" && !slices.Contains(h.Controllers, entry.name) && h.isHeld(ctx, entry.rivalLease) {
			h.Log.Warn("another controller is at work on this kind, so ours stays off; stop that one and restart, or name ours in --controllers", "controller", entry.name, "lease", entry.rivalLease)
			continue
		}
		if err := entry.setup(ctx, h); err != nil {
			return fmt.Errorf("cannot set up the controller %s: %w", entry.name, err)
		}
	}
	return nil
}

// isHeld reports whether a Lease of this name, in any namespace, is being renewed.
func (h *hub) isHeld(ctx context.Context, name string) bool {
	var leases coordinationv1.LeaseList
	if err := h.live.List(ctx, &leases, client.MatchingFields{"metadata.name": name}); err != nil {
		h.Log.Warn("cannot tell whether another controller is at work", "lease", name, "error", err)
	}
	return slices.ContainsFunc(leases.Items, func(lease coordinationv1.Lease) bool {
		spec := lease.Spec
		return spec.RenewTime != nil && spec.LeaseDurationSeconds != nil && time.Since(spec.RenewTime.Time) < time.Duration(*spec.LeaseDurationSeconds)*time.Second
	})
}

package hub

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/rackwake/rackwake/internal/fleet"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/serve/agentapi"
	"github.com/rackwake/rackwake/internal/serve/images"
	"github.com/rackwake/rackwake/internal/serve/lobby"
	"github.com/rackwake/rackwake/internal/serve/records"
	"github.com/rackwake/rackwake/internal/serve/web"
)

// A host that is not slow is in and out of the lobby in well under a second.
const lobbySeats, lobbyGrace = 1024, 5 * time.Second

func (h *hub) addServers(life context.Context) error {
	files := &images.Server{
		Address: h.listeners.Address, Keys: h.keys, Owners: h.owners, Overlays: h.images.Overlays, Bases: h.images.Bases,
		Hosts: h.hosts, Machines: h.machines, Served: h.bytesServed, Log: h.Log,
	}
	protocol := &agentapi.Server{
		Hosts: h.hosts, Keys: h.keys, Owners: h.owners, Targets: h.targets, Timelines: h.timelines, Live: h.live, Log: h.Log,
		Stopping: life, Pause: h.pause, Isolated: h.replica.Isolated, Refused: h.refused,
	}
	h.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "rackwake_agent_polls_open", Help: "Hosts that hold a poll on this replica."}, protocol.OpenPolls))
	secure, plain := http.NewServeMux(), http.NewServeMux()
	files.Mount(secure)
	files.Mount(plain)
	protocol.Mount(secure)
	h.replica.Mount(secure)
	secure.HandleFunc("GET "+fleet.HealthPath, h.health)
	(&records.Server{Store: h.timelines, Links: h.links, Agents: h.hosts.Agents, InfraEnvs: h.owners.InfraEnvs, Log: h.Log}).Mount(secure)
	if boot := h.listeners.netboot; boot != nil {
		boot.Hosts, boot.Owners, boot.Machines = h.hosts, h.owners, h.machines
		boot.Mount(plain)
		if err := h.mgr.Add(kube.EveryReplica(boot.Serve)); err != nil {
			return err
		}
	}
	// These start once the cache is full, so that no host is taken for a stranger.
	return errors.Join(h.addDraining(h.server(tls.NewListener(h.listeners.Secure, h.tls), secure)), h.addDraining(h.server(h.listeners.Plain, plain)))
}

// addDraining lets a server outlast the manager, so that a stopping leader hands over while its downloads go on.
func (h *hub) addDraining(serve kube.EveryReplica) error {
	return h.mgr.Add(kube.EveryReplica(func(ctx context.Context) error {
		ended := make(chan error, 1)
		h.draining.Go(func() { ended <- serve(ctx) })
		select {
		case err := <-ended:
			return err
		case <-ctx.Done():
			return nil
		}
	}))
}

func (h *hub) admin(life context.Context) http.Handler {
	mux, warming := http.NewServeMux(), &warmUp{hub: h, began: time.Now()}
	mux.Handle("GET /metrics", promhttp.HandlerFor(prometheus.Gatherers{metrics.Registry, h.registry}, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		switch page := h.page.Load(); {
		case page == nil:
			http.Error(w, "the hub is still reading its objects", http.StatusServiceUnavailable)
		case life.Err() != nil:
			http.Error(w, "the hub is stopping", http.StatusServiceUnavailable)
		case r.URL.Path == "/readyz" && r.URL.Query().Has("images") && warming.lasts(r.Context()):
			http.Error(w, "this replica is still downloading base images, and an older one serves", http.StatusServiceUnavailable)
		case r.URL.Path == "/readyz":
			_, _ = fmt.Fprintln(w, "ok")
		default:
			(*page).ServeHTTP(w, r)
		}
	})
	return mux
}

func (h *hub) webPage() http.Handler {
	return (&web.Server{
		Config: h.mgr.GetConfig(), Own: h.live, OwnerToken: h.OwnerToken, Hosts: append([]string{h.listeners.host}, h.AdminHosts...),
		Agents: h.hosts.Agents, Machines: h.machines, InfraEnvs: h.owners.InfraEnvs, Timelines: h.timelines,
	}).Handler()
}

// server speaks HTTP/1.1 alone, as BMCs do. It has no write timeout, since a BMC reads an image for hours.
func (h *hub) server(listener net.Listener, handler http.Handler) kube.EveryReplica {
	return func(ctx context.Context) error {
		if listener == nil {
			return nil
		}
		server := &http.Server{
			Handler: handler, ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 10 * time.Minute, MaxHeaderBytes: 16 << 10,
			ErrorLog: slog.NewLogLogger(h.Log.Handler(), slog.LevelDebug),
		}
		(&lobby.Lobby{Seats: lobbySeats, Grace: lobbyGrace, Dismissed: h.dismissed.Inc}).Guard(server)
		failed := make(chan error, 1)
		go func() { failed <- server.Serve(listener) }()
		select {
		case err := <-failed:
			return err
		case <-ctx.Done():
		}
		patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), h.DrainTimeout)
		defer cancel()
		if server.Shutdown(patience) != nil {
			// TLS spends seconds on a farewell to each stalled client, and the process is about to end.
			go func() { _ = server.Close() }()
		}
		return nil
	}
}

// Package hub wires the stores, controllers and servers to one API server.
package hub

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/brakes"
	"github.com/rackwake/rackwake/internal/controller/baremetalhost"
	"github.com/rackwake/rackwake/internal/envimage"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/keyring"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/overlay"
	"github.com/rackwake/rackwake/internal/peers"
	"github.com/rackwake/rackwake/internal/target"
	"github.com/rackwake/rackwake/internal/timeline"
	"github.com/rackwake/rackwake/internal/version"
)

// settleTime is how long the controllers take to start.
const settleTime = 3 * time.Second

type hub struct {
	*Options
	instruments
	listeners *Listeners
	// page is nil until the cache is full.
	page atomic.Pointer[http.Handler]
	mgr  manager.Manager
	// draining counts the servers that have requests left.
	draining sync.WaitGroup
	// live reads and writes past the cache.
	live   client.Client
	agents *kube.AgentAPI

	keys      *keyring.Ring
	tls       *tls.Config
	ca        func() string
	hosts     *hoststore.Store
	owners    *overlay.Owners
	targets   *target.Resolver
	machines  *kube.Index[*metal3.BareMetalHost]
	images    *envimage.Composer
	timelines *timeline.Store
	links     *timeline.Links
	pause     *brakes.Pause
	removals  *brakes.Removals
	replica   *peers.Replica
	// steering is nil if that controller is off.
	steering *baremetalhost.Controller
}

// Run serves until the context ends. Ready is called once CRDs are served and hosts are answered.
func Run(ctx context.Context, server *rest.Config, listeners *Listeners, options *Options, ready func(context.Context, client.Client) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	h := &hub{Options: options, instruments: newInstruments(), listeners: listeners}
	// Probes are answered for as long as downloads drain.
	probing, stopProbing := context.WithCancel(context.WithoutCancel(ctx))
	defer stopProbing()
	admin := h.server(listeners.Admin, h.admin(ctx))
	go func() { _ = admin(probing) }() // Hosts are served without it.
	go paceCollector(ctx)
	if err := h.connect(ctx, server); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{h.addStores, h.meetPeers, h.describe, h.addTimelines, h.measureHosts, h.addControllers, h.addServers} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	err := h.mgr.Add(kube.EveryReplica(func(ctx context.Context) error {
		h.page.Store(new(h.webPage()))
		time.AfterFunc(settleTime, trim)
		return ready(ctx, h.live)
	}))
	if err != nil {
		return err
	}
	// A leader that has lost its Lease ends at once, since its controllers may still run.
	if err = h.mgr.Start(ctx); ctx.Err() != nil {
		h.draining.Wait()
	}
	return err
}

func (h *hub) connect(ctx context.Context, server *rest.Config) (err error) {
	server = rest.CopyConfig(server)
	// The API server's own fairness rules pace the hub.
	server.QPS, server.UserAgent, server.WarningHandler = -1, "rackwake/"+version.Version, rest.NoWarnings{}
	scheme := kube.NewScheme()
	if h.live, err = client.New(server, client.Options{Scheme: scheme}); err != nil {
		return fmt.Errorf("cannot use the API server %s: %w", server.Host, err)
	}
	if err := kube.InstallCRDs(ctx, h.live, h.Log); err != nil {
		return fmt.Errorf("cannot prepare the API server %s; check that it runs, and the kubeconfig's rights: %w", server.Host, err)
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: h.Namespace}}
	if h.live.Get(ctx, client.ObjectKeyFromObject(namespace), &corev1.Namespace{}) != nil {
		if err := h.live.Create(ctx, namespace); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("cannot make the hub's namespace %s: %w", h.Namespace, err)
		}
	}
	if h.agents, err = kube.NewAgentAPI(server, scheme); err != nil {
		return err
	}
	h.mgr, err = manager.New(server, manager.Options{
		Scheme: scheme, Cache: kube.CacheOptions(h.agents), Logger: LibraryLog(h.Log),
		Metrics:                 metricsserver.Options{BindAddress: "0"},
		Controller:              config.Controller{SkipNameValidation: new(true)},
		GracefulShutdownTimeout: new(h.DrainTimeout + 5*time.Second),
		LeaderElection:          h.LeaderElection, LeaderElectionID: "rackwake", LeaderElectionNamespace: h.Namespace, LeaderElectionReleaseOnCancel: true,
	})
	return err
}

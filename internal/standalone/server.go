// Package standalone runs a Kubernetes API server and etcd inside this process,
// on loopback only. It serves custom resources and the few built-in kinds that a hub needs.
package standalone

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/rackwake/rackwake/internal/standalone/builtin"
	"github.com/rackwake/rackwake/internal/standalone/collector"
)

const startTimeout = 5 * time.Minute

// Options says where the server keeps its data and its log.
type Options struct {
	DataDir string
	// Logger gets the libraries' routine output at debug level. Nil discards it.
	Logger *slog.Logger
	// UnsafeNoFsync trades durability for speed. It is for tests only.
	UnsafeNoFsync bool

	certLifetime time.Duration
	limits       limits
}

// Server is a running API server with its etcd.
type Server struct {
	address string
	creds   *credentials

	// undo holds what Close must do, in the order of starting.
	undo      []func() error
	closeOnce sync.Once
	closeErr  error
	closing   chan struct{}
	failOnce  sync.Once
	failed    chan struct{}
}

// Start returns once the server is ready. The context covers start-up only;
// after that the server runs until Close.
func Start(ctx context.Context, o Options) (*Server, error) {
	if o.Logger == nil {
		o.Logger = slog.New(slog.DiscardHandler)
	}
	o.limits = cmp.Or(o.limits, defaultLimits)
	s := &Server{closing: make(chan struct{}), failed: make(chan struct{})}
	err := s.start(ctx, o)
	if errors.Is(err, errNeverReady) {
		// Stopping an API server that is not ready would end the process.
		return nil, err
	}
	if err == nil {
		err = ctx.Err()
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Server) start(ctx context.Context, o Options) error {
	dir, err := openDataDir(o.DataDir)
	if err != nil {
		return err
	}
	s.undo = append(s.undo, dir.close)
	if s.creds, err = loadCredentials(dir); err != nil {
		return err
	}
	cert, err := newServingCert(s.creds, o.certLifetime)
	if err != nil {
		return err
	}
	store, err := startEtcd(ctx, dir, o)
	if err != nil {
		return err
	}
	s.undo = append(s.undo, store.close)
	go s.watch(store.Server.StopNotify())

	listener, err := dir.listen(o.Logger)
	if err != nil {
		return err
	}
	s.address = listener.Addr().String()
	s.undo = append(s.undo, func() error {
		if err := listener.Close(); !errors.Is(err, net.ErrClosed) {
			return err
		}
		return nil
	})
	room := &space{limits: o.limits, etcd: store.Server, dir: dir.root, log: o.Logger}
	api, err := newAPIServer(listener, cert, s.Config(), store.endpoint, room)
	if err != nil {
		return fmt.Errorf("set up the API server: %w", err)
	}
	gc, err := collector.New(s.Config(), api.Informers.Apiextensions().V1().CustomResourceDefinitions().Informer(), o.Logger)
	if err != nil {
		return err
	}

	// Cancelling the API server before it is ready ends the process, so the caller's context is kept from it.
	detached := withLibraryLogger(context.Background(), o.Logger)
	s.run(detached, api.GenericAPIServer.PrepareRun().RunWithContext)
	if err := s.awaitReady(detached); err != nil {
		return err
	}
	s.run(detached, gc.Run)
	s.run(detached, room.run)
	s.run(detached, func(ctx context.Context) error { return cert.keepFresh(ctx, o.Logger) })
	return s.createNamespaces(ctx)
}

// run starts a part that should last until Close, which waits for it.
func (s *Server) run(ctx context.Context, part func(context.Context) error) {
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	var err error
	go func() {
		defer close(stopped)
		err = part(ctx)
	}()
	go s.watch(stopped)
	s.undo = append(s.undo, func() error {
		cancel()
		<-stopped
		return err
	})
}

func (s *Server) watch(stopped <-chan struct{}) {
	<-stopped
	select {
	case <-s.closing:
	default:
		s.failOnce.Do(func() { close(s.failed) })
	}
}

var errNeverReady = errors.New("the API server did not become ready")

func (s *Server) awaitReady(ctx context.Context) error {
	client, err := kubernetes.NewForConfig(s.Config())
	if err != nil {
		return err
	}
	var last error
	err = wait.PollUntilContextTimeout(ctx, 25*time.Millisecond, startTimeout, true, func(ctx context.Context) (bool, error) {
		select {
		case <-s.failed:
			last = errors.New("it or etcd stopped")
			return false, last
		default:
		}
		last = client.RESTClient().Get().AbsPath("/readyz").Timeout(10 * time.Second).Do(ctx).Error()
		return last == nil, nil
	})
	if err != nil {
		return fmt.Errorf("%w: %w", errNeverReady, last)
	}
	return nil
}

func (s *Server) createNamespaces(ctx context.Context) error {
	client, err := kubernetes.NewForConfig(s.Config())
	if err != nil {
		return err
	}
	for _, name := range builtin.SystemNamespaces() {
		// A full disk refuses even the making of what exists.
		if _, err := client.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{}); err == nil {
			continue
		}
		_, err := client.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("create namespace %s: %w", name, err)
		}
	}
	return nil
}

// Config returns a fresh client configuration with every right and no client-side rate limit.
func (s *Server) Config() *rest.Config {
	return &rest.Config{
		Host:               "https://" + s.address,
		BearerToken:        s.creds.token,
		TLSClientConfig:    rest.TLSClientConfig{CAData: s.creds.caPEM()},
		QPS:                -1,
		DisableCompression: true,
	}
}

// WriteKubeconfig atomically writes a self-contained kubeconfig that only its owner can read.
func (s *Server) WriteKubeconfig(path string) error {
	const name = "rackwake"
	config := s.Config()
	data, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: config.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
	if err != nil {
		return err
	}
	return writePrivate(path, data)
}

// Done is closed if the server stops by itself. Close must still be called.
func (s *Server) Done() <-chan struct{} { return s.failed }

// Close stops the API server, then etcd, then unlocks the data directory.
func (s *Server) Close() error {
	s.closeOnce.Do(func() {
		close(s.closing)
		for i := len(s.undo) - 1; i >= 0; i-- {
			s.closeErr = errors.Join(s.closeErr, s.undo[i]())
		}
	})
	return s.closeErr
}

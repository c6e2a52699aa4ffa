package spoke

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/kube"
)

const (
	callTimeout = 10 * time.Second
	// maxCalls is how many of a controller's workers one cluster can hold.
	maxCalls = 4

	probeInterval, sickProbeInterval = 30 * time.Second, 3 * time.Second
	busyRetry                        = 100 * time.Millisecond
)

// ErrConnecting means that the first contact has not ended yet. A Change follows.
var ErrConnecting = errors.New("the hub is connecting to the cluster")

// ErrBusy means that other calls hold the cluster's share of the workers.
var ErrBusy = errors.New("the cluster is busy with other calls")

// Cluster is the connection to one target cluster.
type Cluster struct {
	Key client.ObjectKey
	// Typed and Dynamic are for use inside Call, and for watches that end with Life.
	Typed   kubernetes.Interface
	Dynamic dynamic.Interface
	// Life ends when the connection is closed or replaced.
	Life context.Context

	close    context.CancelFunc
	digest   [sha256.Size]byte
	announce func(Change)
	slots    chan struct{}
	// suspect wakes the prober, and probed is closed after its first round.
	suspect, probed chan struct{}
	clockAhead      atomic.Int64

	mu       sync.Mutex
	sickness error
	join     JoinPoint
	joinErr  error

	watchOnce sync.Once
	view      *View
}

func connect(parent context.Context, key client.ObjectKey, config *rest.Config, announce func(Change)) (*Cluster, error) {
	c := &Cluster{
		Key: key, announce: announce, sickness: ErrConnecting,
		slots: make(chan struct{}, maxCalls), suspect: make(chan struct{}, 1), probed: make(chan struct{}),
	}
	config.QPS, config.UserAgent, config.WarningHandler = -1, "rackwake", rest.NoWarnings{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return clockReader{next, &c.clockAhead} })
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	if c.Typed, err = kubernetes.NewForConfigAndClient(config, httpClient); err != nil {
		return nil, err
	}
	if c.Dynamic, err = dynamic.NewForConfigAndClient(config, httpClient); err != nil {
		return nil, err
	}
	c.Life, c.close = context.WithCancel(parent)
	go c.keepProbing()
	return c, nil
}

func (c *Cluster) keepProbing() {
	c.probe()
	close(c.probed)
	for {
		interval := probeInterval
		if c.Health() != nil {
			interval = sickProbeInterval
		}
		select {
		case <-c.Life.Done():
			return
		case <-c.suspect:
		case <-time.After(wait.Jitter(interval, 0.2)):
		}
		c.probe()
	}
}

func (c *Cluster) probe() {
	ctx, cancel := context.WithTimeout(c.Life, callTimeout)
	defer cancel()
	var (
		join              JoinPoint
		sickness, joinErr error
	)
	switch info, err := c.Typed.CoreV1().ConfigMaps(metav1.NamespacePublic).Get(ctx, "cluster-info", metav1.GetOptions{}); {
	case err == nil:
		join, joinErr = parseClusterInfo(info.Data["kubeconfig"])
	case apierrors.IsNotFound(err) || apierrors.IsForbidden(err):
		joinErr = err
	default:
		sickness = err
	}
	c.mu.Lock()
	changed := (c.sickness == nil) != (sickness == nil) || errors.Is(c.sickness, ErrConnecting)
	// The first error stands for the whole outage, so that conditions do not churn.
	if changed {
		c.sickness = sickness
	}
	if sickness == nil {
		changed = changed || !reflect.DeepEqual(join, c.join)
		c.join, c.joinErr = join, joinErr
	}
	c.mu.Unlock()
	if changed && c.Life.Err() == nil {
		c.announce(Change{Cluster: c.Key})
	}
}

// Health returns nil if the cluster answers, else a waiting error. A Change
// follows when that is no longer so.
func (c *Cluster) Health() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.sickness == nil:
		return nil
	case errors.Is(c.sickness, ErrConnecting):
		return kube.Waiting(0, "%w %s", ErrConnecting, c.Key)
	}
	return kube.Waiting(0, "the cluster %s cannot be reached (%v); check that it runs, and its kubeconfig", c.Key, c.sickness)
}

// AwaitContact waits until the first contact has succeeded or failed.
func (c *Cluster) AwaitContact(ctx context.Context) {
	select {
	case <-c.probed:
	case <-ctx.Done():
	}
}

// JoinPoint returns what "kubeadm join" needs.
func (c *Cluster) JoinPoint() (JoinPoint, error) {
	if err := c.Health(); err != nil {
		return JoinPoint{}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.joinErr != nil {
		return JoinPoint{}, kube.Waiting(0, "kubeadm cannot join the cluster %s without its ConfigMap kube-public/cluster-info (%v); run \"kubeadm init phase bootstrap-token\" there", c.Key, c.joinErr)
	}
	return c.join, nil
}

// Call runs requests under a timeout. It fails at once, with a waiting error,
// if the cluster is down or already holds its share of the workers.
func (c *Cluster) Call(ctx context.Context, requests func(context.Context) error) error {
	if err := c.Health(); err != nil {
		return err
	}
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	default:
		return kube.Waiting(wait.Jitter(busyRetry, 2), "%w", ErrBusy)
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err := requests(ctx)
	if err == nil {
		return nil
	}
	if _, answered := errors.AsType[*apierrors.StatusError](err); !answered {
		select {
		case c.suspect <- struct{}{}:
		default:
		}
	}
	return fmt.Errorf("on the cluster %s: %w", c.Key, err)
}

// OwnTime returns what the cluster's clock showed at a time of the hub's.
func (c *Cluster) OwnTime(hubTime time.Time) time.Time {
	// The Date header is too coarse to show a small difference.
	if ahead := time.Duration(c.clockAhead.Load()); ahead.Abs() > 5*time.Second {
		return hubTime.Add(ahead)
	}
	return hubTime
}

type clockReader struct {
	next  http.RoundTripper
	ahead *atomic.Int64
}

func (r clockReader) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	if err == nil {
		if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
			r.ahead.Store(int64(time.Until(date)))
		}
	}
	return response, err
}

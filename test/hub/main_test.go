// Package hub_test runs the rackwake program against real API servers, with simulated hosts.
package hub_test

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/cli"
	"github.com/rackwake/rackwake/internal/iso/isotest"
	"github.com/rackwake/rackwake/internal/lab/cluster"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/test/rig"
)

// patience bounds a wait for something that should happen. No test asserts on time.
const patience = 90 * time.Second

var (
	scratch, builtInISO string
	stopAtEnd           []func()
	stopping            sync.Mutex
)

func TestMain(m *testing.M) {
	if os.Getenv(rig.ProgramVariable) != "" {
		ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		os.Exit(cli.Main(ctx, os.Args[1:], os.Stdout, os.Stderr))
	}
	var err error
	if scratch, err = os.MkdirTemp("", "rackwake-test-"); err == nil {
		builtInISO = filepath.Join(scratch, "discovery.iso")
		err = isotest.BuiltIn(builtInISO)
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	code := m.Run()
	for _, stop := range stopAtEnd {
		stop()
	}
	shared := rig.Options{Dir: scratch}
	if err := shared.Crash(); err != nil {
		fmt.Println(err)
		code = 1
	} else if log, _ := os.ReadFile(shared.LogPath()); code != 0 {
		fmt.Printf("The shared hub's log:\n%s", log)
	}
	_ = os.RemoveAll(scratch)
	os.Exit(code)
}

func atEnd(stop func()) {
	stopping.Lock()
	defer stopping.Unlock()
	stopAtEnd = append(stopAtEnd, stop)
}

var sharedHub = sync.OnceValues(func() (*rig.Hub, error) {
	hub, err := rig.Start(context.Background(), rig.Options{Dir: scratch, PlainHTTP: true, Args: []string{"--discovery-image", builtInISO, "--agent-image", "example.test/agent", "--power-on-interval", "0"}})
	if err == nil {
		atEnd(hub.Process.Kill)
	}
	return hub, err
})

var sharedCluster = sync.OnceValues(func() (*cluster.Cluster, error) {
	c, err := cluster.Start(context.Background(), cluster.Options{Kubeadm: true})
	if err == nil {
		atEnd(c.Stop)
	}
	return c, err
})

func realCluster(t *testing.T) *cluster.Cluster {
	t.Helper()
	if err := cluster.Available(); err != nil {
		testenv.Missing(t, err)
	}
	return must.Get(sharedCluster())(t)
}

// ownCluster is an API server for a hub, which the test may stop.
func ownCluster(t *testing.T) *cluster.Cluster {
	t.Helper()
	if err := cluster.Available(); err != nil {
		testenv.Missing(t, err)
	}
	c := must.Get(cluster.Start(t.Context(), cluster.Options{}))(t)
	t.Cleanup(c.Stop)
	return c
}

// site is one test's namespace on a hub.
type site struct {
	*rig.Hub
	t         *testing.T
	namespace string
}

var sites atomic.Int64

func newSite(t *testing.T) *site {
	t.Helper()
	t.Parallel()
	return siteOn(t, must.Get(sharedHub())(t))
}

// ownHub starts a hub that the test may stop or change as a whole.
func ownHub(t *testing.T, options rig.Options) *rig.Hub {
	t.Helper()
	if options.Dir = t.TempDir(); !slices.Contains(options.Args, "--discovery-image") {
		options.Args = append(options.Args, "--discovery-image", builtInISO)
	}
	return must.Get(rig.Start(t.Context(), options))(t).EndWith(t)
}

func siteOn(t *testing.T, hub *rig.Hub) *site {
	t.Helper()
	s := &site{Hub: hub, t: t, namespace: fmt.Sprintf("site-%d", sites.Add(1))}
	must.Succeed(t, hub.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}))
	return s
}

func (s *site) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: s.namespace, Name: name}
}

func (s *site) add(manifests ...string) {
	s.t.Helper()
	must.Succeed(s.t, s.Add(s.t.Context(), s.namespace, strings.Join(manifests, "\n---\n")))
}

func (s *site) edit(object client.Object, change string, args ...any) {
	s.t.Helper()
	must.Succeed(s.t, s.Edit(s.t.Context(), object.DeepCopyObject().(client.Object), fmt.Sprintf(change, args...)))
}

func (s *site) remove(object client.Object) {
	s.t.Helper()
	must.Succeed(s.t, s.Delete(s.t.Context(), object.DeepCopyObject().(client.Object)))
}

func (s *site) fetch(url string, headers ...string) rig.Reply {
	s.t.Helper()
	return must.Get(rig.Fetch(s.t.Context(), s.HTTP, url, headers...))(s.t)
}

func await[T any, P interface {
	*T
	client.Object
}](s *site, name string, met func(P) bool) P {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	return must.Get(rig.Await(ctx, s, s.key(name), met))(s.t)
}

func eventually(t *testing.T, what string, met func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !met(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (s *site) awaitGone(object client.Object) {
	s.t.Helper()
	eventually(s.t, object.GetName()+" is gone", func() bool {
		return apierrors.IsNotFound(s.Get(s.t.Context(), client.ObjectKeyFromObject(object), object.DeepCopyObject().(client.Object)))
	})
}

// infraEnv makes an InfraEnv and waits for its image.
func (s *site) infraEnv(name, spec string) *v1beta1.InfraEnv {
	s.t.Helper()
	s.add(rig.InfraEnvManifest(name, spec))
	return s.imageOtherThan(name, "")
}

func (s *site) imageOtherThan(name, url string) *v1beta1.InfraEnv {
	s.t.Helper()
	return await(s, name, func(e *v1beta1.InfraEnv) bool { return e.Status.ISODownloadURL != url && e.Status.ISODownloadURL != "" })
}

// imageSays waits until the condition ImageCreated holds all these texts.
func (s *site) imageSays(name string, texts ...string) *v1beta1.InfraEnv {
	s.t.Helper()
	return await(s, name, func(e *v1beta1.InfraEnv) bool {
		return holdsAll(rig.Condition(e.Status.Conditions, v1beta1.ConditionImageCreated), texts)
	})
}

func holdsAll(text string, parts []string) bool {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return false
		}
	}
	return true
}

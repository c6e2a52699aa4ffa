// Package operations_test covers running a hub for years: the chart, backups, crashes, keys and packages.
package operations_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/cli"
	"github.com/rackwake/rackwake/internal/iso/isotest"
	"github.com/rackwake/rackwake/internal/lab/cluster"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/test/rig"
)

// patience bounds a wait for something that should happen. No test asserts on time.
const patience = 2 * time.Minute

var builtInISO string

func TestMain(m *testing.M) {
	if os.Getenv(rig.ProgramVariable) != "" {
		ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)
		os.Exit(cli.Main(ctx, os.Args[1:], os.Stdout, os.Stderr))
	}
	scratch, err := os.MkdirTemp("", "rackwake-test-")
	if err == nil {
		builtInISO = filepath.Join(scratch, "discovery.iso")
		err = isotest.BuiltIn(builtInISO)
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

func eventually(t *testing.T, what string, met func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !met(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func startCluster(t *testing.T) *cluster.Cluster {
	t.Helper()
	testenv.Tool(t, "helm")
	if err := cluster.Available(); err != nil {
		testenv.Missing(t, err)
	}
	c := must.Get(cluster.Start(t.Context(), cluster.Options{Kubeadm: true}))(t)
	t.Cleanup(c.Stop)
	return c
}

// namespace holds each test's objects.
const (
	namespace         = "site"
	namespaceManifest = "apiVersion: v1\nkind: Namespace\nmetadata: {name: " + namespace + "}"
)

// site is a hub that one test has to itself.
type site struct {
	*rig.Hub
	t *testing.T
}

func startHub(t *testing.T, options rig.Options) *site {
	t.Helper()
	options.Dir = cmp.Or(options.Dir, t.TempDir())
	if options.Program == "" {
		options.Args = append([]string{"--discovery-image", builtInISO, "--power-on-interval", "0"}, options.Args...)
	}
	return &site{must.Get(rig.Start(t.Context(), options))(t).EndWith(t), t}
}

func (s *site) add(manifests ...string) {
	s.t.Helper()
	must.Succeed(s.t, s.Add(s.t.Context(), namespace, strings.Join(manifests, "\n---\n")))
}

// furnish makes the namespace, the InfraEnv "lab" and the profile "os".
func (s *site) furnish() *v1beta1.InfraEnv {
	s.t.Helper()
	image := agenttest.Serve(s.t, agenttest.Image(s.t, 512))
	s.add(namespaceManifest, rig.InfraEnvManifest("lab", ""), rig.ProfileManifest("os", image.URL, image.SHA256, "CloudInit", "None", ""))
	return s.imageOtherThan("")
}

func (s *site) imageOtherThan(url string) *v1beta1.InfraEnv {
	s.t.Helper()
	return await(s, "lab", func(e *v1beta1.InfraEnv) bool { return e.Status.ISODownloadURL != url && e.Status.ISODownloadURL != "" })
}

func await[T any, P interface {
	*T
	client.Object
}](s *site, name string, met func(P) bool) P {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	return must.Get(rig.Await(ctx, s, client.ObjectKey{Namespace: namespace, Name: name}, met))(s.t)
}

// awaitGone takes a namesake for another object, since a host that runs registers again.
func (s *site) awaitGone(objects ...client.Object) {
	s.t.Helper()
	for _, object := range objects {
		uid := object.GetUID()
		eventually(s.t, object.GetName()+" is gone", func() bool {
			return apierrors.IsNotFound(s.Get(s.t.Context(), client.ObjectKeyFromObject(object), object)) || object.GetUID() != uid
		})
	}
}

func (s *site) fetch(url string) rig.Reply {
	s.t.Helper()
	return must.Get(rig.Fetch(s.t.Context(), s.HTTP, url))(s.t)
}

// try runs a command of the program.
func (s *site) try(args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	out, err := s.Command(ctx, args...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("rackwake %s: %w: %s", args[0], err, out)
	}
	return string(out), err
}

func (s *site) run(args ...string) string {
	s.t.Helper()
	return must.Get(s.try(args...))(s.t)
}

func (s *site) refuses(says string, args ...string) {
	s.t.Helper()
	if out, err := s.try(args...); err == nil || !strings.Contains(out, says) {
		s.t.Errorf("rackwake %v ended with %v, and %q lacks %q", args, err, out, says)
	}
}

func (s *site) log() string {
	s.t.Helper()
	return string(must.Get(os.ReadFile(s.LogPath()))(s.t))
}

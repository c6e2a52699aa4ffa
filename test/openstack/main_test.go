// Package openstack_test covers the way from an overcloud's manifests to its hosts and its playbooks.
package openstack_test

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/cli"
	"github.com/rackwake/rackwake/internal/iso/isotest"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/test/rig"
)

// patience bounds a wait for something that should happen. No test asserts on time.
const patience = 2 * time.Minute

var (
	// scratch lasts as long as the test binary.
	scratch    string
	builtInISO string
	// sharedArgs each return more flags for the shared hub. They are called once, as it starts.
	sharedArgs []func() ([]string, error)
	stopShared = func() {}
)

var sharedHub = sync.OnceValues(func() (*rig.Hub, error) {
	options := rig.Options{Dir: scratch, Args: []string{"--discovery-image", builtInISO}}
	for _, more := range sharedArgs {
		args, err := more()
		if err != nil {
			return nil, err
		}
		options.Args = append(options.Args, args...)
	}
	hub, err := rig.Start(context.Background(), options)
	if err == nil {
		stopShared = func() { _ = hub.Stop() }
	}
	return hub, err
})

func TestMain(m *testing.M) {
	if os.Getenv(rig.ProgramVariable) != "" {
		ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)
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
	stopShared()
	if err := (rig.Options{Dir: scratch}).Crash(); err != nil {
		fmt.Println(err)
		code = 1
	}
	_ = os.RemoveAll(scratch)
	os.Exit(code)
}

// site is one test's namespace on a hub.
type site struct {
	*rig.Hub
	t         *testing.T
	namespace string
}

var (
	siteCount  atomic.Int64
	notInLabel = regexp.MustCompile(`[^a-z0-9]+`)
)

// newSite makes a namespace on the shared hub.
func newSite(t *testing.T) *site {
	t.Helper()
	return siteOn(t, must.Get(sharedHub())(t), fmt.Sprintf("%.40s-%d", notInLabel.ReplaceAllString(strings.ToLower(t.Name()), "-"), siteCount.Add(1)))
}

// ownSite starts a hub for a test that stops, pauses or restores one.
func ownSite(t *testing.T, options rig.Options) *site {
	t.Helper()
	options.Dir, options.Args = t.TempDir(), append([]string{"--discovery-image", builtInISO}, options.Args...)
	return siteOn(t, must.Get(rig.Start(t.Context(), options))(t).EndWith(t), "openstack")
}

func siteOn(t *testing.T, hub *rig.Hub, namespace string) *site {
	t.Helper()
	s := &site{hub, t, namespace}
	s.add("apiVersion: v1\nkind: Namespace\nmetadata: {name: " + namespace + "}")
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(hub.Process.LogTail())
		}
	})
	return s
}

func (s *site) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: s.namespace, Name: name}
}

// add creates objects in the site's namespace, whatever namespace they name.
func (s *site) add(manifests ...string) {
	s.t.Helper()
	for _, object := range must.Get(rig.Objects(s.namespace, strings.Join(manifests, "\n---\n")))(s.t) {
		object.SetNamespace(s.namespace)
		must.Succeed(s.t, s.Create(s.t.Context(), object, client.FieldValidation("Strict")))
	}
}

// edit merges YAML into an object.
func (s *site) edit(object client.Object, change string) {
	s.t.Helper()
	must.Succeed(s.t, s.Edit(s.t.Context(), object, change))
}

// run returns what a command of the program printed, on either stream.
func (s *site) run(args ...string) (string, error) {
	out, err := s.Command(s.t.Context(), args...).CombinedOutput()
	return string(out), err
}

// await reads an object until it meets a condition.
func await[T any, P interface {
	*T
	client.Object
}](s *site, name string, met func(P) bool) P {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	return must.Get(rig.Await(ctx, s, s.key(name), met))(s.t)
}

// example returns a file of examples/openstack.
func example(t *testing.T, name string) string {
	t.Helper()
	return string(must.Get(os.ReadFile(filepath.Join("..", "..", "examples", "openstack", name)))(t))
}

func eventually(t *testing.T, what string, met func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !met(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

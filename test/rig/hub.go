// Package rig runs the rackwake program and talks to it as a user would.
package rig

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/rackwake/rackwake/internal/keyring"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/lab/proc"
)

// ProgramVariable tells a test's own binary to be the rackwake program, which saves a slow link.
const ProgramVariable = "RIG_RUN_RACKWAKE"

// Options say how to start a hub.
type Options struct {
	// Program defaults to this binary, whose TestMain must then heed ProgramVariable.
	Program string
	// Dir takes the data directory and the log.
	Dir string
	// Kubeconfig chooses "serve" over "up".
	Kubeconfig string
	// Account, if set, is the kubeconfig of the hub itself. The test keeps the rights of Kubeconfig.
	Account string
	// Env is added to the program's environment.
	Env []string
	// Advertise, if set, also makes the hub listen on every address.
	Advertise string
	PlainHTTP bool
	Args      []string
}

// Hub is a running rackwake program, and a client of its API server.
type Hub struct {
	client.WithWatch
	Options
	Config *rest.Config
	// HTTP trusts the hub's CA.
	HTTP     *http.Client
	AdminURL string
	Process  *proc.Process
	args     []string
}

// Command returns a run of the rackwake program.
func (o Options) Command(ctx context.Context, args ...string) *exec.Cmd {
	program := o.Program
	if program == "" {
		program, _ = os.Executable() // Without it, the command fails with its own message.
	}
	command := exec.CommandContext(ctx, program, args...)
	command.Env = append(os.Environ(), ProgramVariable+"=1", "KUBECONFIG="+o.KubeconfigPath(), "XDG_STATE_HOME="+o.Dir)
	command.Env = append(command.Env, o.Env...)
	return command
}

// KubeconfigPath returns the file for kubectl.
func (o Options) KubeconfigPath() string {
	if o.Kubeconfig != "" {
		return o.Kubeconfig
	}
	return filepath.Join(o.Dir, "data", "kubeconfig")
}

// LogPath returns the file with all that the hub has printed.
func (o Options) LogPath() string { return filepath.Join(o.Dir, "hub.log") }

var silenceClients = sync.OnceFunc(func() { ctrllog.SetLogger(logr.Discard()) })

// Client knows the hub's kinds.
func Client(config *rest.Config) (client.WithWatch, error) {
	silenceClients()
	return client.NewWithWatch(config, client.Options{Scheme: kube.NewScheme()})
}

// Start returns a hub that is ready.
func Start(ctx context.Context, options Options) (*Hub, error) {
	ports, err := proc.FreePorts(3)
	if err != nil {
		return nil, err
	}
	h := &Hub{Options: options, AdminURL: "http://127.0.0.1:" + ports[0], args: []string{"up"}}
	if options.Kubeconfig != "" {
		h.args = []string{"serve", "--kubeconfig", cmp.Or(options.Account, options.Kubeconfig)}
	}
	listen := "127.0.0.1:"
	if options.Advertise != "" {
		listen, h.args = ":", append(h.args, "--advertise", options.Advertise)
	}
	h.args = append(h.args, "--data-dir", filepath.Join(options.Dir, "data"), "--admin-listen", "127.0.0.1:"+ports[0], "--listen", listen+ports[1])
	if options.PlainHTTP {
		h.args = append(h.args, "--http-listen", listen+ports[2])
	}
	return h, h.Resume(ctx)
}

// Resume starts a stopped hub again, on the same ports and data.
func (h *Hub) Resume(ctx context.Context) (err error) {
	if h.Process, err = proc.StartLogged(h.Command(context.WithoutCancel(ctx), slices.Concat(h.args, h.Args)...), h.LogPath()); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	for err = h.connect(ctx); err != nil; err = h.connect(ctx) {
		if cause := errors.Join(h.Process.Ended(), ctx.Err()); cause != nil {
			h.Process.Kill()
			return fmt.Errorf("the hub did not start: %w (%w)", cause, err)
		}
		time.Sleep(50 * time.Millisecond)
	}
	return nil
}

func (h *Hub) connect(ctx context.Context) error {
	if reply, err := Fetch(ctx, http.DefaultClient, h.AdminURL+"/readyz"); err != nil || reply.Status != http.StatusOK {
		return errors.Join(errors.New("it is not ready"), err)
	}
	config, err := clientcmd.BuildConfigFromFlags("", h.KubeconfigPath())
	if err != nil {
		return err
	}
	config.QPS, h.Config = -1, config
	if h.WithWatch, err = Client(config); err != nil {
		return err
	}
	var keys corev1.SecretList
	if err := h.List(ctx, &keys, client.HasLabels{keyring.Label}); err != nil {
		return err
	}
	roots := x509.NewCertPool()
	for _, key := range keys.Items {
		roots.AppendCertsFromPEM(key.Data["ca.crt"])
	}
	h.HTTP = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: 256}}
	return nil
}

// Stop ends the hub as a service manager would, and returns how it ended.
func (h *Hub) Stop() error {
	h.Process.Signal(syscall.SIGTERM)
	defer time.AfterFunc(time.Minute, h.Process.Kill).Stop()
	return h.Process.Wait()
}

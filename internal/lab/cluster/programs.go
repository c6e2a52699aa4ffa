package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackwake/rackwake/internal/lab/netns"
	"github.com/rackwake/rackwake/internal/lab/proc"
	"github.com/rackwake/rackwake/internal/lab/tools"
)

const (
	serviceRange = "10.96.0.0/16"
	// startLimit is generous because a busy machine takes many times the usual few seconds.
	startLimit = 3 * time.Minute
)

// StopAPIServer kills the API server and leaves etcd running.
func (c *Cluster) StopAPIServer() {
	if c.apiServer != nil {
		c.apiServer.Kill()
		c.apiServer = nil
	}
}

// StartAPIServer undoes StopAPIServer. Address, credentials and data stay the same.
func (c *Cluster) StartAPIServer(ctx context.Context) (err error) {
	if c.apiServer != nil {
		return errors.New("the API server is running already")
	}
	if c.apiServer, err = c.run("kube-apiserver", c.apiServerArguments()); err != nil {
		return err
	}
	return c.waitUntil(ctx, "the API server is ready", c.apiServer, func(ctx context.Context) error {
		if err := c.client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); err != nil {
			return err
		}
		// Readiness does not wait for the system's namespaces.
		for _, name := range []string{metav1.NamespaceSystem, metav1.NamespacePublic, metav1.NamespaceDefault} {
			if _, err := c.client.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{}); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *Cluster) startControllers(ctx context.Context) (err error) {
	if c.controllers, err = c.run("kube-controller-manager", c.controllerArguments()); err != nil {
		return err
	}
	return c.waitUntil(ctx, "the controllers work", c.controllers, func(ctx context.Context) error {
		_, err := c.client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}

func (c *Cluster) etcdArguments(peerURL string) []string {
	return []string{
		"--data-dir=" + c.path("etcd"),
		"--listen-client-urls=" + c.etcdURL,
		"--advertise-client-urls=" + c.etcdURL,
		"--listen-peer-urls=" + peerURL,
		"--initial-advertise-peer-urls=" + peerURL,
		"--initial-cluster=default=" + peerURL,
		"--unsafe-no-fsync",
	}
}

func (c *Cluster) apiServerArguments() []string {
	bind, port, _ := net.SplitHostPort(c.address)
	if bind == netns.HostAddress {
		bind = "0.0.0.0" // Guests' connections arrive at 127.0.0.1.
	}
	arguments := []string{
		"--etcd-servers=" + c.etcdURL,
		"--bind-address=" + bind,
		"--secure-port=" + port,
		// It refuses to advertise loopback. With no reconciler, nothing dials this address.
		"--advertise-address=" + netns.HostAddress,
		"--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=" + serviceRange,
		"--tls-cert-file=" + c.path(servingCertFile),
		"--tls-private-key-file=" + c.path(servingKeyFile),
		"--client-ca-file=" + c.path(caCertFile),
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + c.path(accountKeyFile),
		"--service-account-signing-key-file=" + c.path(accountKeyFile),
		"--authorization-mode=Node,RBAC",
		"--enable-admission-plugins=NodeRestriction,OwnerReferencesPermissionEnforcement",
		"--enable-bootstrap-token-auth",
		"--allow-privileged",
	}
	if !c.options.Controllers {
		// Nothing would make the service account that this plugin wants for each Pod.
		arguments = append(arguments, "--disable-admission-plugins=ServiceAccount")
	}
	return arguments
}

func (c *Cluster) controllerArguments() []string {
	controllers := "bootstrapsigner,tokencleaner,csrsigning,csrapproving,nodelifecycle," +
		"serviceaccount,root-ca-cert-publisher,garbagecollector,namespace,clusterrole-aggregation,job"
	if c.options.Workloads {
		controllers += ",deployment,replicaset"
	}
	return []string{
		"--kubeconfig=" + c.KubeconfigPath(),
		"--secure-port=0",
		"--leader-elect=false",
		"--controllers=" + controllers,
		"--cluster-signing-cert-file=" + c.path(caCertFile),
		"--cluster-signing-key-file=" + c.path(caKeyFile),
		"--root-ca-file=" + c.path(caCertFile),
		// An emulated guest on a busy machine can miss heartbeats for a long time.
		"--node-monitor-grace-period=5m",
	}
}

func (c *Cluster) run(name string, arguments []string) (*proc.Process, error) {
	path, err := tools.Find(name)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, arguments...)
	cmd.Env = []string{} // Keeps out the user's proxy and ETCD_ settings.
	return proc.StartLogged(cmd, c.path(name+".log"))
}

// processes returns those that were started, clients first.
func (c *Cluster) processes() []*proc.Process {
	return slices.DeleteFunc([]*proc.Process{c.scheduler, c.controllers, c.apiServer, c.etcd}, func(p *proc.Process) bool { return p == nil })
}

// waitUntil repeats check until it passes. It gives up at once when a process ends.
func (c *Cluster) waitUntil(ctx context.Context, what string, starting *proc.Process, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	for {
		checkCtx, cancelCheck := context.WithTimeout(ctx, 10*time.Second)
		err := check(checkCtx)
		cancelCheck()
		if err == nil {
			return nil
		}
		for _, process := range c.processes() {
			if err := process.Ended(); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("wait until %s: %w\n%s", what, err, starting.LogTail())
		case <-time.After(50 * time.Millisecond):
		}
	}
}

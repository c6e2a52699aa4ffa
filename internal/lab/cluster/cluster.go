// Package cluster runs a real Kubernetes control plane, made of the etcd,
// kube-apiserver and kube-controller-manager that tools.Find locates.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/rackwake/rackwake/internal/lab/netns"
	"github.com/rackwake/rackwake/internal/lab/proc"
	"github.com/rackwake/rackwake/internal/lab/tools"
)

// Options choose what a cluster has besides etcd and the API server.
type Options struct {
	// Dir takes data, keys and logs. When empty, a temporary folder does, and Stop removes it.
	Dir string
	// Controllers runs kube-controller-manager: garbage collection, namespaces, Jobs,
	// service accounts, node health, certificate signing and bootstrap tokens.
	Controllers bool
	// Kubeadm supplies what "kubeadm join" reads, and implies Controllers.
	// No certificate request is approved unless someone approves it.
	Kubeadm bool
	// AutoApprove has kubelets' client requests approved as on a stock kubeadm
	// cluster, and implies Kubeadm. Serving requests still wait.
	AutoApprove bool
	// Workloads turns Deployments into Pods and runs kube-scheduler. It implies AutoApprove.
	Workloads bool
}

// Cluster is a running control plane. Its processes die with this one.
type Cluster struct {
	options    Options
	temporary  bool
	address    string
	etcdURL    string
	ca         []byte
	kubeconfig []byte
	config     *rest.Config
	client     *kubernetes.Clientset

	etcd, apiServer, controllers, scheduler *proc.Process
}

// Available returns nil when the programs of a cluster are installed.
func Available() error {
	for _, name := range []string{"etcd", "kube-apiserver", "kube-controller-manager"} {
		if _, err := tools.Find(name); err != nil {
			return err
		}
	}
	return nil
}

// Start returns a cluster that is ready for use. The context covers only the start.
// Inside netns its address is netns.HostAddress, which guests reach too; elsewhere it is 127.0.0.1.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	options.AutoApprove = options.AutoApprove || options.Workloads
	options.Kubeadm = options.Kubeadm || options.AutoApprove
	options.Controllers = options.Controllers || options.Kubeadm
	for attempt := 1; ; attempt++ {
		c := &Cluster{options: options, temporary: options.Dir == ""}
		err := c.start(ctx)
		if err == nil {
			return c, nil
		}
		c.Stop()
		// Another process can take a port between our choosing it and its use.
		if attempt == 3 || !strings.Contains(err.Error(), "address already in use") {
			return nil, err
		}
	}
}

func (c *Cluster) start(ctx context.Context) error {
	if err := c.makeDir(); err != nil {
		return err
	}
	ports, err := proc.FreePorts(3)
	if err != nil {
		return err
	}
	host := "127.0.0.1"
	if netns.Inside() {
		host = netns.HostAddress
	}
	c.address, c.etcdURL = net.JoinHostPort(host, ports[0]), "http://127.0.0.1:"+ports[1]
	if err := c.makeCredentials(); err != nil {
		return err
	}
	if c.etcd, err = c.run("etcd", c.etcdArguments("http://127.0.0.1:"+ports[2])); err != nil {
		return err
	}
	if err := c.StartAPIServer(ctx); err != nil {
		return err
	}
	if c.options.Kubeadm {
		if err := c.prepareForKubeadm(ctx); err != nil {
			return fmt.Errorf("create what kubeadm reads: %w", err)
		}
	}
	if c.options.Workloads {
		if c.scheduler, err = c.run("kube-scheduler", []string{"--kubeconfig=" + c.KubeconfigPath(), "--secure-port=0", "--leader-elect=false"}); err != nil {
			return err
		}
	}
	if c.options.Controllers {
		return c.startControllers(ctx)
	}
	return nil
}

func (c *Cluster) makeDir() (err error) {
	if c.temporary {
		c.options.Dir, err = os.MkdirTemp("", "cluster-")
		return err
	}
	return os.MkdirAll(c.options.Dir, 0o700)
}

func (c *Cluster) makeCredentials() error {
	keys, err := newKeys()
	if err != nil {
		return err
	}
	c.ca = keys[caCertFile]
	c.kubeconfig, err = clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"lab": c.publicEntry()},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"admin": {ClientCertificateData: keys[adminCertFile], ClientKeyData: keys[adminKeyFile]}},
		Contexts:       map[string]*clientcmdapi.Context{"lab": {Cluster: "lab", AuthInfo: "admin"}},
		CurrentContext: "lab",
	})
	if err != nil {
		return err
	}
	for name, content := range keys {
		err = errors.Join(err, os.WriteFile(c.path(name), content, 0o600))
	}
	if err = errors.Join(err, os.WriteFile(c.KubeconfigPath(), c.kubeconfig, 0o600)); err != nil {
		return err
	}
	if c.config, err = clientcmd.RESTConfigFromKubeConfig(c.kubeconfig); err != nil {
		return err
	}
	c.config.QPS = -1
	c.client, err = kubernetes.NewForConfig(c.config)
	return err
}

func (c *Cluster) publicEntry() *clientcmdapi.Cluster {
	return &clientcmdapi.Cluster{Server: "https://" + c.address, CertificateAuthorityData: c.ca}
}

func (c *Cluster) path(name string) string { return filepath.Join(c.options.Dir, name) }

// Stop ends the cluster's processes. It may be called again.
func (c *Cluster) Stop() {
	for _, process := range c.processes() {
		process.Kill()
	}
	if c.temporary {
		os.RemoveAll(c.options.Dir)
	}
}

// Config returns an administrator's settings, with no limit on the rate of requests.
func (c *Cluster) Config() *rest.Config { return rest.CopyConfig(c.config) }

// Client returns an administrator's client.
func (c *Cluster) Client() kubernetes.Interface { return c.client }

// Kubeconfig returns an administrator's kubeconfig, which refers to no other file.
func (c *Cluster) Kubeconfig() []byte { return c.kubeconfig }

// KubeconfigPath returns a file that holds Kubeconfig.
func (c *Cluster) KubeconfigPath() string { return c.path("kubeconfig") }

// Address returns the API server's host and port.
func (c *Cluster) Address() string { return c.address }

// CA returns, as PEM, the authority behind the API server's and the kubelets' certificates.
func (c *Cluster) CA() []byte { return c.ca }

package cli

import (
	"fmt"
	"os"

	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/kube"
)

// connection holds the flags that choose an API server.
type connection struct {
	kubeconfig, context string
	// findsLocal prefers a running "rackwake up" to the usual kubeconfig.
	findsLocal bool
}

func (c *connection) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&c.kubeconfig, "kubeconfig", "", "kubeconfig `file` (default: KUBECONFIG, a running \"rackwake up\", ~/.kube/config, or the pod's own account)")
	flags.StringVar(&c.context, "context", "", "kubeconfig context to use")
}

func (c *connection) loader() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	if c.findsLocal && c.kubeconfig+c.context+os.Getenv("KUBECONFIG") == "" && !isPlugin() {
		c.kubeconfig = chooseLocalHub(os.Stderr)
	}
	rules.ExplicitPath = c.kubeconfig
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: c.context})
}

func (c *connection) config() (*rest.Config, error) {
	config, err := c.loader().ClientConfig()
	switch {
	case clientcmd.IsEmptyConfig(err):
		return nil, fmt.Errorf(`there is no kubeconfig; give --kubeconfig or set KUBECONFIG ("rackwake up" writes one into its data directory)`)
	case err != nil:
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	config.QPS = -1
	return config, nil
}

// client also returns the context's namespace.
func (c *connection) client() (client.WithWatch, string, error) {
	c.findsLocal = true
	config, err := c.config()
	if err != nil {
		return nil, "", err
	}
	namespace, _, err := c.loader().Namespace()
	if err != nil {
		return nil, "", err
	}
	made, err := client.NewWithWatch(config, client.Options{Scheme: kube.NewScheme()})
	return made, namespace, err
}

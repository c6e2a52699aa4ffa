package spoke

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/rackwake/rackwake/internal/usertext"
)

// ParseKubeconfig accepts only a self-contained kubeconfig: one that names a
// program or a file would let its author run or read things on the hub. Errors
// never quote the text.
func ParseKubeconfig(data []byte) (*rest.Config, error) {
	config, err := clientcmd.Load(usertext.Clean(data))
	if err != nil || len(config.Clusters) == 0 {
		return nil, errors.New(`it is not a kubeconfig; store the output of "kubectl config view --minify --flatten"`)
	}
	for _, user := range config.AuthInfos {
		if user.Exec != nil || user.AuthProvider != nil {
			return nil, errors.New("it runs a credential plugin, which the hub does not allow; use a token or a client certificate")
		}
		if user.ClientCertificate != "" || user.ClientKey != "" || user.TokenFile != "" {
			return nil, errNamesFiles
		}
	}
	for _, cluster := range config.Clusters {
		if cluster.CertificateAuthority != "" {
			return nil, errNamesFiles
		}
	}
	if config.CurrentContext == "" && len(config.Contexts) == 1 {
		config.CurrentContext = slices.Collect(maps.Keys(config.Contexts))[0]
	}
	result, err := clientcmd.NewDefaultClientConfig(*config, nil).ClientConfig()
	if err != nil {
		return nil, errors.New(`it has no usable current context; store the output of "kubectl config view --minify --flatten"`)
	}
	return result, nil
}

var errNamesFiles = errors.New(`it names files, which the hub does not read; embed them with "kubectl config view --minify --flatten"`)

// JoinPoint is where new nodes reach a cluster, and how they know it.
type JoinPoint struct {
	// Endpoint is host:port.
	Endpoint string
	// CAHashes are in kubeadm's form, sha256:HEX.
	CAHashes []string
}

// parseClusterInfo reads the kubeconfig that kubeadm publishes for new nodes.
// The hub's own may name an address that only the hub can reach.
func parseClusterInfo(kubeconfig string) (JoinPoint, error) {
	config, err := clientcmd.Load([]byte(kubeconfig))
	if err != nil || len(config.Clusters) != 1 {
		return JoinPoint{}, errors.New("it does not hold a kubeconfig with one cluster")
	}
	cluster := slices.Collect(maps.Values(config.Clusters))[0]
	server, err := url.Parse("https://" + strings.TrimPrefix(cluster.Server, "https://"))
	if err != nil || server.Hostname() == "" {
		return JoinPoint{}, fmt.Errorf("its server %q is not an address", usertext.Printable(cluster.Server, 200))
	}
	point := JoinPoint{Endpoint: server.Host}
	if server.Port() == "" {
		point.Endpoint = net.JoinHostPort(server.Hostname(), "443")
	}
	authorities, err := usertext.Certificates(string(cluster.CertificateAuthorityData))
	if err != nil {
		return JoinPoint{}, fmt.Errorf("its CA: %w", err)
	}
	for _, authority := range authorities {
		sum := sha256.Sum256(authority.RawSubjectPublicKeyInfo)
		point.CAHashes = append(point.CAHashes, "sha256:"+hex.EncodeToString(sum[:]))
	}
	return point, nil
}

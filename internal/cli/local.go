package cli

import (
	"cmp"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/client-go/tools/clientcmd"
)

// isPlugin reports whether kubectl started the program, through a link named kubectl-rackwake.
func isPlugin() bool { return strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl-") }

// localLink points at the kubeconfig of this user's latest "rackwake up".
func localLink() string {
	home, _ := os.UserHomeDir() // With no home, the link is simply never found.
	return filepath.Join(cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join("/", home, ".local", "state")), "rackwake", "kubeconfig")
}

// rememberLocalHub is a convenience, and its failure no reason to stop.
func rememberLocalHub(kubeconfig string) {
	link := localLink()
	_ = os.MkdirAll(filepath.Dir(link), 0o700)
	if _, err := os.Readlink(link); err == nil {
		_ = os.Remove(link)
	}
	_ = os.Symlink(kubeconfig, link)
}

// localHub returns that kubeconfig if its hub runs, else "".
func localHub() string {
	config, err := clientcmd.LoadFromFile(localLink())
	if err != nil {
		return ""
	}
	for _, cluster := range config.Clusters {
		if connection, err := net.DialTimeout("tcp", strings.TrimPrefix(cluster.Server, "https://"), time.Second); err == nil {
			_ = connection.Close()
			return localLink()
		}
	}
	return ""
}

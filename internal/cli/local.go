package cli

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/rackwake/rackwake/internal/usertext"
)

// isPlugin reports whether kubectl started the program, through a link named kubectl-rackwake.
func isPlugin() bool { return strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl-") }

// localLink points at the kubeconfig of this user's latest "rackwake up". Each hub that runs also has a link beside it.
func localLink() string {
	home, _ := os.UserHomeDir() // With no home, the link is simply never found.
	return filepath.Join(cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join("/", home, ".local", "state")), "rackwake", "kubeconfig")
}

// rememberLocalHub is a convenience, and its failure no reason to stop.
func rememberLocalHub(kubeconfig string) (forget func()) {
	own := fmt.Sprintf("%s.%.8x", localLink(), sha256.Sum256([]byte(kubeconfig)))
	_ = os.MkdirAll(filepath.Dir(own), 0o700)
	for _, link := range []string{localLink(), own} {
		if _, err := os.Readlink(link); err == nil {
			_ = os.Remove(link)
		}
		_ = os.Symlink(kubeconfig, link)
	}
	return func() { _ = os.Remove(own) }
}

// localHubs returns the kubeconfigs of this user's hubs that run, the latest first.
func localHubs() (kubeconfigs []string) {
	links := []string{localLink()}
	entries, _ := os.ReadDir(filepath.Dir(localLink())) // Without the folder there is no link.
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink && strings.HasPrefix(entry.Name(), "kubeconfig.") {
			links = append(links, filepath.Join(filepath.Dir(localLink()), entry.Name()))
		}
	}
	slices.SortStableFunc(links[1:], func(a, b string) int { return madeAt(b).Compare(madeAt(a)) })
	// A hub that was killed leaves its link, and a later one may have its port.
	tried := map[string]bool{}
	for _, link := range links {
		config, err := clientcmd.LoadFromFile(link)
		if err != nil {
			continue
		}
		for _, cluster := range config.Clusters {
			if !tried[cluster.Server] && answers(cluster.Server) {
				target, _ := os.Readlink(link) // It may be the file itself.
				kubeconfigs = append(kubeconfigs, cmp.Or(target, link))
			}
			tried[cluster.Server] = true
		}
	}
	return kubeconfigs
}

func madeAt(link string) time.Time {
	info, err := os.Lstat(link)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func answers(server string) bool {
	connection, err := net.DialTimeout("tcp", strings.TrimPrefix(server, "https://"), time.Second)
	if err == nil {
		_ = connection.Close()
	}
	return err == nil
}

// chooseLocalHub returns the first of localHubs, or "". It says which, unless that is the latest and runs alone.
func chooseLocalHub(warnings io.Writer) string {
	running := localHubs()
	if len(running) == 0 {
		return ""
	}
	if latest, err := os.Readlink(localLink()); err == nil && latest != running[0] {
		_, _ = fmt.Fprintf(warnings, "Warning: your latest hub has stopped, so this goes to an earlier one, as with --kubeconfig %s.\n", usertext.ShellQuote(running[0]))
	} else if len(running) > 1 {
		_, _ = fmt.Fprintf(warnings, "Warning: %d hubs of yours run, and this goes to the latest, %s. For another, give --kubeconfig %s.\n", len(running), running[0], usertext.ShellQuote(running[1]))
	}
	return running[0]
}

package cli

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/must"
)

func TestLinkToTheLocalHubReplacesOnlyALink(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	rememberLocalHub("/first")
	rememberLocalHub("/second")
	if target, err := os.Readlink(localLink()); target != "/second" {
		t.Errorf("the link is to %q, and the error %v", target, err)
	}
	// This is the kubeconfig itself if the link's folder is the data directory.
	if err := errors.Join(os.Remove(localLink()), os.WriteFile(localLink(), []byte("kept"), 0o600)); err != nil {
		t.Fatal(err)
	}
	rememberLocalHub(localLink())
	if text, err := os.ReadFile(localLink()); string(text) != "kept" {
		t.Errorf("the file holds %q, and the error is %v", text, err)
	}
}

// runningHub returns the kubeconfig of a port that answers, and what closes that.
func runningHub(t *testing.T) (kubeconfig string, kill func() error) {
	t.Helper()
	listener, kubeconfig := must.Get(net.Listen("tcp", "127.0.0.1:0"))(t), filepath.Join(t.TempDir(), "kubeconfig")
	t.Cleanup(func() { _ = listener.Close() })
	must.Succeed(t, os.WriteFile(kubeconfig, fmt.Appendf(nil, "{apiVersion: v1, kind: Config, clusters: [{name: a, cluster: {server: 'https://%s'}}]}", listener.Addr()), 0o600))
	return kubeconfig, listener.Close
}

func TestASecondHubIsNamedAndHidesTheFirstOnlyWhileItRuns(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	chooses := func(want string, warns bool) {
		t.Helper()
		var warnings strings.Builder
		if got := chooseLocalHub(&warnings); got != want || (warnings.Len() > 0) != warns || warns && !strings.Contains(warnings.String(), want) {
			t.Errorf("it chose %q in place of %q, and said %q", got, want, &warnings)
		}
	}
	first, killFirst := runningHub(t)
	second, killSecond := runningHub(t)
	rememberLocalHub(first)
	chooses(first, false)
	rememberLocalHub(second)
	chooses(second, true)
	must.Succeed(t, killSecond())
	chooses(first, true)
	must.Succeed(t, killFirst())
	chooses("", false)
}

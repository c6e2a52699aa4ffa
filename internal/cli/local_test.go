package cli

import (
	"errors"
	"os"
	"testing"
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

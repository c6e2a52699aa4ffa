package cli

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/rackwake/rackwake/internal/must"
)

func TestOnlyAWatchEndsWellWhenItIsInterrupted(t *testing.T) {
	for flag, want := range map[string]int{"-ojson": exitFailure, "-w": 0} {
		ctx, interrupt := context.WithCancel(t.Context())
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			interrupt()
			w.WriteHeader(http.StatusInternalServerError)
		}))
		kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
		must.Succeed(t, os.WriteFile(kubeconfig, fmt.Appendf(nil,
			"{apiVersion: v1, kind: Config, current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: '%s'}}]}", server.URL), 0o600))
		if got := Main(ctx, []string{"hosts", flag, "--kubeconfig", kubeconfig}, io.Discard, io.Discard); got != want || ctx.Err() == nil {
			t.Errorf("%s ends with %d, after %v", flag, got, ctx.Err())
		}
		server.Close()
	}
}

package agenttest_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/must"
)

func TestStopCutsADownloadThatNobodyReads(t *testing.T) {
	// This is more than the sockets' buffers hold.
	server := httptest.NewServer(agenttest.Handler(make([]byte, 128<<20)))
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
	must.Succeed(t, err)
	response, err := http.DefaultClient.Do(request)
	must.Succeed(t, err)
	defer response.Body.Close()
	agenttest.Stop(server)
	if _, err := io.Copy(io.Discard, response.Body); err == nil {
		t.Error("the download outlived its server")
	}
}

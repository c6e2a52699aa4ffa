package images

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/rackwake/rackwake/internal/iso"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/serve/lobby"
)

// fileSize is far more than sockets hold.
const fileSize = 128 << 20

// smallBuffers keeps a download that nobody reads from finishing a stride, which would count as progress.
type smallBuffers struct{ net.Listener }

func (l smallBuffers) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return conn, conn.(*net.TCPConn).SetWriteBuffer(stride / 8)
}

func TestStalledDownloadMakesRoomAtTheLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "image")
	must.Succeed(t, errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, fileSize)))
	for name, start := range map[string]func(*httptest.Server){"plain": (*httptest.Server).Start, "TLS": (*httptest.Server).StartTLS} {
		t.Run(name, func(t *testing.T) {
			s, ended := &Server{Served: prometheus.NewCounter(prometheus.CounterOpts{})}, make(chan string, 8)
			server := httptest.NewUnstartedServer(s.handle(func(w http.ResponseWriter, r *http.Request) error {
				defer func() { ended <- r.URL.Path }()
				return s.serveView(w, r, iso.Part(iso.Extent{Length: fileSize}), path)
			}))
			(&lobby.Lobby{Seats: 8}).Guard(server.Config)
			server.Listener = smallBuffers{server.Listener}
			start(server)
			t.Cleanup(server.Close)
			get := func(path string, want int) io.Reader {
				t.Helper()
				response, err := server.Client().Get(server.URL + path) //nolint:bodyclose // The cleanup closes it.
				must.Succeed(t, err)
				t.Cleanup(func() { _ = response.Body.Close() })
				if response.StatusCode != want {
					t.Fatalf("%s gives %s", path, response.Status)
				}
				return response.Body
			}
			reading, stalled := get("/reading", http.StatusOK), get("/stalled", http.StatusOK)
			_, err := io.CopyN(io.Discard, reading, fileSize/2)
			must.Succeed(t, err)
			// The other places need no sockets.
			for range maxDownloads - 2 {
				s.open.admit(httptest.NewRecorder(), &http.Request{})
			}
			get("/early", http.StatusTooManyRequests)

			s.open.mu.Lock()
			for _, place := range s.open.places {
				place.Value.(*download).advanced = time.Now().Add(-stallLimit)
			}
			s.open.mu.Unlock()
			get("/late", http.StatusOK)
			select {
			case first := <-ended:
				if first != "/stalled" {
					t.Fatalf("%s was closed", first)
				}
			case <-time.After(time.Minute):
				t.Fatal("no download was closed")
			}
			if _, err := io.Copy(io.Discard, stalled); err == nil {
				t.Error("the stalled download seems whole")
			}
			if rest, err := io.Copy(io.Discard, reading); err != nil || rest != fileSize/2 {
				t.Errorf("the other download ends after %d more bytes, with %v", rest, err)
			}
		})
	}
}

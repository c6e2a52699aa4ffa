package agenttest

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
)

// ProxiedAddress means this machine, and unlike loopback is not excepted from every proxy.
const ProxiedAddress = "0.0.0.0"

// Proxy answers CONNECT, and leads every name to this machine.
type Proxy struct {
	URL     string
	Tunnels atomic.Int32
}

// NewProxy serves on loopback until the test ends. Given a certificate, it speaks TLS.
func NewProxy(t testing.TB, certificates ...tls.Certificate) *Proxy {
	t.Helper()
	p := &Proxy{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(p.tunnel))
	if len(certificates) > 0 {
		server.TLS = &tls.Config{Certificates: certificates}
		server.StartTLS()
	} else {
		server.Start()
	}
	t.Cleanup(server.Close)
	p.URL = server.URL
	return p
}

func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	_, port, _ := net.SplitHostPort(r.Host)
	far, err := net.Dial("tcp", "127.0.0.1:"+port)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer far.Close()
	near, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	p.Tunnels.Add(1)
	fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(far, near) }()
	_, _ = io.Copy(near, far)
}

package hubclient

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"net"
	"testing"
	"time"

	"github.com/rackwake/rackwake/internal/must"
)

func TestAProxysDatesCountOnlyOnceTheHubHasToldTheTime(t *testing.T) {
	public, key, err := ed25519.GenerateKey(nil)
	must.Succeed(t, err)
	later := time.Now().AddDate(10, 0, 0)
	template := &x509.Certificate{NotBefore: later, NotAfter: later.AddDate(1, 0, 0), DNSNames: []string{"proxy.test"}}
	der := must.Get(x509.CreateCertificate(rand.Reader, template, template, public, key))(t)
	listener := must.Get(tls.Listen("tcp", "127.0.0.1:0", &tls.Config{MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}))(t)
	defer func() { _ = listener.Close() }()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.(*tls.Conn).HandshakeContext(t.Context())
			_ = conn.Close()
		}
	}()
	for what, c := range map[string]struct {
		name           string
		clock          *clockReading
		trusted, taken bool
	}{
		"no time yet":          {"proxy.test", nil, true, true},
		"another's":            {"other.test", nil, true, false},
		"an unknown authority": {"proxy.test", nil, false, false},
		"too early":            {"proxy.test", &clockReading{time.Now(), time.Now()}, true, false},
		"in its time":          {"proxy.test", &clockReading{later.Add(time.Hour), time.Now()}, true, true},
	} {
		client := &Client{}
		client.clock.Store(c.clock)
		config := client.proxyTLS(c.name)
		if c.trusted {
			config.RootCAs.AddCert(must.Get(x509.ParseCertificate(der))(t))
		}
		conn, err := (&tls.Dialer{NetDialer: &net.Dialer{}, Config: config}).DialContext(t.Context(), "tcp", listener.Addr().String())
		if (err == nil) != c.taken {
			t.Errorf("%s gives %v", what, err)
		} else if err == nil {
			_ = conn.Close()
		}
	}
}

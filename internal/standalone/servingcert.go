package standalone

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"k8s.io/apiserver/pkg/server/dynamiccertificates"
)

// servingCert hands the API server a certificate that is kept in memory and renewed at half its life.
type servingCert struct {
	ca       *tls.Certificate
	lifetime time.Duration

	mu        sync.Mutex
	cert, key []byte
	issued    time.Time
	listeners []dynamiccertificates.Listener
}

func newServingCert(creds *credentials, lifetime time.Duration) (*servingCert, error) {
	if lifetime == 0 {
		lifetime = defaultCertLifetime
	}
	c := &servingCert{ca: &creds.ca, lifetime: lifetime}
	return c, c.renewIfDue()
}

func (c *servingCert) Name() string { return "serving-certificate" }

func (c *servingCert) AddListener(l dynamiccertificates.Listener) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listeners = append(c.listeners, l)
}

func (c *servingCert) CurrentCertKeyContent() (cert, key []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.cert, c.key
}

func (c *servingCert) renewIfDue() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	// Clients judge by the wall clock, which jumps on resume or when it is set.
	now := time.Now().Round(0)
	if !now.Before(c.issued) && now.Before(c.issued.Add(c.lifetime/2)) {
		return nil
	}
	cert, key, err := issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: "rackwake-api"},
		DNSNames:    []string{"localhost"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore:   now.Add(-24 * time.Hour),
		NotAfter:    now.Add(c.lifetime),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, c.ca)
	if err != nil {
		return fmt.Errorf("issue the API server's certificate: %w", err)
	}
	c.cert, c.key, c.issued = cert, key, now
	for _, l := range c.listeners {
		l.Enqueue()
	}
	return nil
}

func (c *servingCert) keepFresh(ctx context.Context, log *slog.Logger) error {
	tick := time.NewTicker(min(c.lifetime/10, time.Minute))
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-tick.C:
			if err := c.renewIfDue(); err != nil {
				log.Error("Renewal failed and will be tried again", "error", err)
			}
		}
	}
}

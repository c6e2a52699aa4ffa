package standalone

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"sync"
	"time"

	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/client-go/util/keyutil"
)

const (
	caFile              = "api/ca.pem"
	tokenFile           = "api/token"
	minTokenLength      = 20
	defaultCertLifetime = 30 * 24 * time.Hour
)

// credentials are what a kubeconfig holds, and so what must outlive a restart.
type credentials struct {
	ca    tls.Certificate
	token string
}

func loadCredentials(d *dataDir) (*credentials, error) {
	// Certificate and key share a file, so that a crash cannot leave one without the other.
	bundle, err := d.readOrCreate(caFile, newCA)
	if err != nil {
		return nil, err
	}
	bundle = []byte(trimText(bundle))
	ca, err := tls.X509KeyPair(bundle, bundle)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged; restore it, or delete it to get a new CA and kubeconfig: %w", d.path(caFile), err)
	}
	data, err := d.readOrCreate(tokenFile, func() ([]byte, error) { return []byte(rand.Text() + "\n"), nil })
	if err != nil {
		return nil, err
	}
	token := trimText(data)
	if len(token) < minTokenLength || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, fmt.Errorf("%s must hold one word of at least %d ASCII characters; delete it to get a new token and kubeconfig", d.path(tokenFile), minTokenLength)
	}
	return &credentials{ca: ca, token: token}, nil
}

func (c *credentials) caPEM() []byte { return certPEM(c.ca.Leaf.Raw) }

func certPEM(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}

// newCA makes a CA that is valid at any date: it vouches for loopback alone, and
// a wrong clock at the first start must not lock the operator out later.
func newCA() ([]byte, error) {
	cert, key, err := issue(&x509.Certificate{
		Subject:               pkix.Name{CommonName: "rackwake-api-ca"},
		NotBefore:             time.Unix(0, 0),
		NotAfter:              time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC),
		KeyUsage:              x509.KeyUsageCertSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
	}, nil)
	return append(cert, key...), err
}

// issue makes a key and its certificate, in PEM. With no CA it is self-signed.
func issue(template *x509.Certificate, ca *tls.Certificate) (cert, key []byte, err error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	if ca == nil {
		ca = &tls.Certificate{Leaf: template, PrivateKey: private}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, ca.Leaf, private.Public(), ca.PrivateKey)
	if err != nil {
		return nil, nil, err
	}
	key, err = keyutil.MarshalPrivateKeyToPEM(private)
	return certPEM(der), key, err
}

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

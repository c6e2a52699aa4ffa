package standalone

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"strings"
	"time"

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

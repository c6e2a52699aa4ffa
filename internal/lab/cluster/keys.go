package cluster

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"

	"github.com/rackwake/rackwake/internal/lab/netns"
)

const (
	caCertFile      = "ca.crt"
	caKeyFile       = "ca.key"
	servingCertFile = "serving.crt"
	servingKeyFile  = "serving.key"
	adminCertFile   = "admin.crt"
	adminKeyFile    = "admin.key"
	accountKeyFile  = "service-account.key"
)

// keyFiles maps a file's name to its PEM text.
type keyFiles map[string][]byte

func newKeys() (keyFiles, error) {
	files := keyFiles{}
	if _, err := files.addKey(accountKeyFile); err != nil {
		return nil, err
	}
	caKey, err := files.addKey(caKeyFile)
	if err != nil {
		return nil, err
	}
	ca, err := files.addCertificate(caCertFile, caKey, nil, caKey, &x509.Certificate{
		Subject: pkix.Name{CommonName: "lab-ca"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	})
	if err != nil {
		return nil, err
	}
	for _, leaf := range []struct {
		certFile, keyFile string
		template          *x509.Certificate
	}{
		{servingCertFile, servingKeyFile, &x509.Certificate{
			Subject:     pkix.Name{CommonName: "kube-apiserver"},
			ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
			DNSNames:    []string{"localhost"},
			IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.ParseIP(netns.HostAddress)},
		}},
		{adminCertFile, adminKeyFile, &x509.Certificate{
			Subject:     pkix.Name{CommonName: "admin", Organization: []string{"system:masters"}},
			ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
		}},
	} {
		key, err := files.addKey(leaf.keyFile)
		if err != nil {
			return nil, err
		}
		if _, err := files.addCertificate(leaf.certFile, key, ca, caKey, leaf.template); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (f keyFiles) addKey(name string) (*ecdsa.PrivateKey, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalECPrivateKey(key)
	f[name] = pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})
	return key, err
}

// addCertificate signs template with the issuer, or with itself when that is nil.
func (f keyFiles) addCertificate(name string, key *ecdsa.PrivateKey, issuer *x509.Certificate, issuerKey *ecdsa.PrivateKey, template *x509.Certificate) (*x509.Certificate, error) {
	template.NotBefore, template.NotAfter = time.Now().AddDate(0, 0, -1), time.Now().AddDate(1, 0, 0)
	template.KeyUsage |= x509.KeyUsageDigitalSignature
	if issuer == nil {
		issuer = template
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer, key.Public(), issuerKey)
	if err != nil {
		return nil, err
	}
	f[name] = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	return x509.ParseCertificate(der)
}

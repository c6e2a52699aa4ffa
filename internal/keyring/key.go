package keyring

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/token"
	"github.com/rackwake/rackwake/internal/usertext"
)

// Label marks a Secret of the ring. Its value is the key's ID.
const Label = "rackwake.dev/key"

// NamePrefix and the ID make the name of a key's Secret.
const NamePrefix = "rackwake-key-"

const (
	secretField  = "secret"
	caCertField  = "ca.crt"
	caKeyField   = "ca.key"
	createdField = "created"

	secretSize      = 32
	servingLifetime = 90 * 24 * time.Hour
)

// Certificates start long ago, since a host's clock may be years behind.
var (
	longAgo = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	never   = time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC)
)

// Key is one member of the ring: a signing secret and a certificate authority.
type Key struct {
	token.Key
	// CA is the authority's certificate as PEM.
	CA        string
	authority tls.Certificate
	// Created is kept in the data, since a restore resets the Secret's own time.
	Created time.Time
	rank    int
}

func newSecret(namespace string, now time.Time) (*corev1.Secret, error) {
	secret := make([]byte, secretSize)
	_, _ = rand.Read(secret) // It never fails.
	id := token.NewKey(secret).ID()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := authorityTemplate(pkix.Name{CommonName: "Rackwake hub CA " + id})
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	if err != nil {
		return nil, err
	}
	privateDER, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return nil, err
	}
	labels := kube.WatchedLabels()
	labels[Label] = id
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: NamePrefix + id, Labels: labels},
		Immutable:  new(true),
		Data: map[string][]byte{
			secretField:  secret,
			caCertField:  pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
			caKeyField:   pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: privateDER}),
			createdField: []byte(now.UTC().Format(time.RFC3339Nano)),
		},
	}, nil
}

func authorityTemplate(subject pkix.Name) *x509.Certificate {
	return &x509.Certificate{
		Subject: subject, NotBefore: longAgo, NotAfter: never,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
}

func decodeKey(secret *corev1.Secret) (*Key, error) {
	if len(secret.Data[secretField]) < secretSize {
		return nil, errors.New("its signing secret is missing or too short")
	}
	authority, err := tls.X509KeyPair(secret.Data[caCertField], secret.Data[caKeyField])
	if err != nil {
		return nil, err
	}
	created, err := time.Parse(time.RFC3339Nano, string(secret.Data[createdField]))
	if err != nil {
		return nil, err
	}
	rank, _ := strconv.Atoi(secret.Annotations[rankAnnotation]) // A key from before any rotation has none.
	return &Key{Key: token.NewKey(secret.Data[secretField]), CA: usertext.EncodeCertificates(authority.Leaf), authority: authority, Created: created, rank: rank}, nil
}

// issue returns a serving certificate from the first key. The other keys each
// sign that authority too, so hosts that pinned any of them accept the chain.
func issue(keys []*Key, names []string, now time.Time) (*tls.Certificate, error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Rackwake hub"}, NotBefore: longAgo, NotAfter: now.Add(servingLifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, name := range names {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	issuer := keys[0].authority
	leaf, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, private.Public(), issuer.PrivateKey)
	if err != nil {
		return nil, err
	}
	chain := [][]byte{leaf}
	for _, other := range keys[1:] {
		bridge := authorityTemplate(issuer.Leaf.Subject)
		bridge.SubjectKeyId = issuer.Leaf.SubjectKeyId
		signed, err := x509.CreateCertificate(rand.Reader, bridge, other.authority.Leaf, issuer.Leaf.PublicKey, other.authority.PrivateKey)
		if err != nil {
			return nil, err
		}
		chain = append(chain, signed)
	}
	return &tls.Certificate{Certificate: chain, PrivateKey: private}, nil
}

package hub

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"

	"sigs.k8s.io/controller-runtime/pkg/certwatcher"

	"github.com/rackwake/rackwake/internal/fleet"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/usertext"
)

// secure sets what the hub shows to hosts, and what they pin.
func (h *hub) secure() error {
	h.tls = &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: h.keys.Certificate}
	if h.ca = func() string { return h.keys.Active().CA }; h.TLSCert == "" {
		return nil
	}
	watcher, err := certwatcher.New(h.TLSCert, h.TLSKey)
	if err != nil {
		return fmt.Errorf("cannot watch --tls-cert and --tls-key: %w", err)
	}
	h.tls.GetCertificate, h.ca = watcher.GetCertificate, func() string { return h.listeners.pinned }
	return h.mgr.Add(kube.EveryReplica(watcher.Start))
}

// pinnedCA returns what hosts pin of the user's certificate, if they would accept it under the name.
func (o *Options) pinnedCA(name string) (string, error) {
	serving, err := tls.LoadX509KeyPair(o.TLSCert, o.TLSKey)
	if err != nil {
		return "", fmt.Errorf("cannot use --tls-cert and --tls-key: %w", err)
	}
	text, err := os.ReadFile(cmp.Or(o.TLSCA, o.TLSCert))
	if err != nil {
		return "", fmt.Errorf("cannot use --tls-ca: %w", err)
	}
	authorities, err := usertext.Certificates(string(text))
	if err != nil {
		return "", fmt.Errorf("cannot use %s: %w", cmp.Or(o.TLSCA, o.TLSCert), err)
	}
	if o.TLSCA == "" {
		authorities = authorities[len(authorities)-1:]
	}
	if err := verify(&serving, authorities, name); err != nil {
		return "", fmt.Errorf("hosts would refuse the certificate %s: %w; check --advertise and --tls-ca", o.TLSCert, err)
	}
	if fleet.PinsOnly(serving.Leaf, authorities) {
		o.Log.Warn(fleet.PinnedLeafWarning)
	} else if last := authorities[0]; o.TLSCA == "" && !bytes.Equal(last.RawSubject, last.RawIssuer) {
		o.Log.Warn("hosts pin an intermediate CA, and a renewal under another will cut them off; name the root with --tls-ca (the chart's tls.caKey)", "pinned", last.Subject.String())
	}
	return usertext.EncodeCertificates(authorities...), nil
}

func verify(serving *tls.Certificate, authorities []*x509.Certificate, name string) error {
	options := x509.VerifyOptions{DNSName: name, Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool()}
	for _, authority := range authorities {
		options.Roots.AddCert(authority)
	}
	for _, raw := range serving.Certificate[1:] {
		if intermediate, err := x509.ParseCertificate(raw); err == nil {
			options.Intermediates.AddCert(intermediate)
		}
	}
	_, err := serving.Leaf.Verify(options)
	return err
}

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
		return fmt.Errorf("cannot use --tls-cert and --tls-key: %w", err)
	}
	text, err := os.ReadFile(cmp.Or(h.TLSCA, h.TLSCert))
	if err != nil {
		return fmt.Errorf("cannot use --tls-ca: %w", err)
	}
	authorities, err := usertext.Certificates(string(text))
	if err != nil {
		return fmt.Errorf("cannot use %s: %w", cmp.Or(h.TLSCA, h.TLSCert), err)
	}
	if h.TLSCA == "" {
		authorities = authorities[len(authorities)-1:]
	}
	pinned := usertext.EncodeCertificates(authorities...)
	h.tls.GetCertificate, h.ca = watcher.GetCertificate, func() string { return pinned }
	serving, _ := watcher.GetCertificate(nil) // It returns what New loaded.
	if err := verify(serving, authorities, h.listeners.host); err != nil {
		return fmt.Errorf("hosts would refuse the certificate %s: %w; check --advertise and --tls-ca", h.TLSCert, err)
	}
	if fleet.PinsOnly(serving.Leaf, authorities) {
		h.Log.Warn(fleet.PinnedLeafWarning)
	} else if last := authorities[0]; h.TLSCA == "" && !bytes.Equal(last.RawSubject, last.RawIssuer) {
		h.Log.Warn("hosts pin an intermediate CA, and a renewal under another will cut them off; name the root with --tls-ca (the chart's tls.caKey)", "pinned", last.Subject.String())
	}
	return h.mgr.Add(kube.EveryReplica(watcher.Start))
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

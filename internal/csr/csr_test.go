package csr

import (
	"crypto/ed25519"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"testing"

	certificatesv1 "k8s.io/api/certificates/v1"
)

// FuzzJudge holds that no bytes get a certificate for anything but the host.
func FuzzJudge(f *testing.F) {
	for _, name := range []string{"system:node:a", "system:node:b"} {
		der, err := x509.CreateCertificateRequest(nil, &x509.CertificateRequest{Subject: pkix.Name{CommonName: name, Organization: []string{nodesGroup}}}, ed25519.NewKeyFromSeed(make([]byte, 32)))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(der)
	}
	f.Fuzz(func(t *testing.T, der []byte) {
		request := &certificatesv1.CertificateSigningRequest{Spec: certificatesv1.CertificateSigningRequestSpec{
			Request: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: der}), SignerName: certificatesv1.KubeAPIServerClientKubeletSignerName,
			Username: "system:bootstrap:abcdef", Groups: []string{"system:bootstrappers"},
			Usages: []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, certificatesv1.UsageClientAuth},
		}}
		if _, err := Judge(request, Install{NodeName: "a", TokenID: "abcdef"}); err == nil && NodeName(request) != "a" {
			t.Errorf("approved for %q", NodeName(request))
		}
	})
}

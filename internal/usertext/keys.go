package usertext

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

// SSHKeys returns the keys of an authorized_keys text. Errors never quote the
// text, which may be a private key pasted by mistake.
func SSHKeys(text string) ([]string, error) {
	if strings.Contains(text, "PRIVATE KEY-----") {
		return nil, errors.New("this is a private key; give the public one, from the .pub file")
	}
	var keys []string
	for i, line := range strings.Split(CleanString(text), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		if _, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line)); err != nil {
			return nil, fmt.Errorf("line %d is not an SSH public key; paste each key whole on one line, as in ~/.ssh/id_ed25519.pub", i+1)
		}
		if !slices.Contains(keys, line) {
			keys = append(keys, line)
		}
	}
	return keys, nil
}

// Certificates parses a PEM bundle. Text between the blocks is ignored.
func Certificates(text string) ([]*x509.Certificate, error) {
	lines := strings.Split(CleanString(text), "\n")
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	rest := []byte(strings.Join(lines, "\n"))
	begun := bytes.Count(rest, []byte("-----BEGIN"))
	var certificates []*x509.Certificate
	for {
		var block *pem.Block
		if block, rest = pem.Decode(rest); block == nil {
			break
		}
		if block.Type != "CERTIFICATE" {
			return nil, fmt.Errorf("block %d is a %s; give certificates only", len(certificates)+1, Printable(block.Type, 40))
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("certificate %d is damaged (%w); export it again", len(certificates)+1, err)
		}
		certificates = append(certificates, certificate)
	}
	switch {
	case len(certificates) < begun:
		return nil, errors.New("a certificate is cut short or damaged; paste each one whole, from BEGIN to END")
	case len(certificates) == 0:
		return nil, errors.New("it holds no certificate; give PEM text that starts with -----BEGIN CERTIFICATE-----")
	}
	return certificates, nil
}

// EncodeCertificates returns the certificates as PEM.
func EncodeCertificates(certificates ...*x509.Certificate) string {
	var out []byte
	for _, certificate := range certificates {
		out = append(out, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw})...)
	}
	return string(out)
}

package hub_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"math/big"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/fleet"
	"github.com/rackwake/rackwake/internal/keyring"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

// issue writes NAME.crt and NAME.key. With no issuer, the certificate is a CA that signs itself.
func issue(t *testing.T, name string, serial int64, issuer *tls.Certificate) *tls.Certificate {
	t.Helper()
	public, key, err := ed25519.GenerateKey(rand.Reader)
	must.Succeed(t, err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(serial), Subject: pkix.Name{CommonName: filepath.Base(name)}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0), BasicConstraintsValid: true, IsCA: issuer == nil,
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der := must.Get(x509.CreateCertificate(rand.Reader, template, issuer.Leaf, public, issuer.PrivateKey))(t)
	must.Succeed(t, os.WriteFile(name+".key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must.Get(x509.MarshalPKCS8PrivateKey(key))(t)}), 0o600))
	must.Succeed(t, os.WriteFile(name+".crt", []byte(agenttest.PEM(der)), 0o600))
	return &tls.Certificate{Leaf: must.Get(x509.ParseCertificate(der))(t), PrivateKey: key}
}

func TestOwnCertificateIsRenewedUnderItsCA(t *testing.T) {
	t.Parallel()
	const warning = "renewal will cut every host off"
	dir := t.TempDir()
	caName, name := filepath.Join(dir, "ca"), filepath.Join(dir, "tls")
	ca := issue(t, caName, 1, nil)
	issue(t, name, 2, ca)
	s := siteOn(t, ownHub(t, rig.Options{Args: []string{"--tls-cert", name + ".crt", "--tls-key", name + ".key"}}))
	s.prints(0, "doctor", warning, "--tls-ca")
	restart := func() {
		s.Process.Kill()
		must.Succeed(t, s.Resume(t.Context()))
		roots := x509.NewCertPool()
		roots.AddCert(ca.Leaf)
		s.HTTP = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
	}
	s.Args = append(s.Args, "--tls-ca", caName+".crt")
	restart()
	if log, told := string(must.Get(os.ReadFile(s.LogPath()))(t)), s.prints(0, "doctor"); strings.Count(log, warning) != 1 || strings.Contains(told, warning) {
		t.Errorf("only the start with no --tls-ca should warn:\n%s\n%s", log, told)
	}

	env := s.infraEnv("lab", "")
	m := s.boot(env, 0)
	issue(t, name, 3, ca)
	eventually(t, "the new certificate is served", func() bool {
		response, err := s.HTTP.Head(env.Status.ISODownloadURL)
		must.Succeed(t, err)
		defer response.Body.Close()
		return response.TLS.PeerCertificates[0].SerialNumber.Int64() == 3
	})
	// The host pinned no key of the hub's, so retiring one cuts it off no more than a renewal does.
	must.Get(keyring.Rotate(t.Context(), s, rig.HubNamespace))(t)
	must.Succeed(t, keyring.Retire(t.Context(), s, rig.HubNamespace, m.record().Boot.Key))
	// The host would else keep the connection that it made under the old certificate.
	restart()
	s.profile("os", "None", "")
	m.install("os")
	m.reachesStage(wire.StageRebooting)
}

func TestNewCAIsPublishedThoughItsWriteFails(t *testing.T) {
	t.Parallel()
	var failNext atomic.Bool
	s := siteOn(t, hubBehind(t, rig.Interposer{Write: func(r *http.Request) rig.Fault {
		if strings.HasSuffix(r.URL.Path, "/configmaps/"+fleet.HubConfigMap) && failNext.Swap(false) {
			return rig.FailBefore
		}
		return rig.NoFault
	}}))
	published := func() string {
		var info corev1.ConfigMap
		must.Succeed(t, s.Get(t.Context(), client.ObjectKey{Namespace: rig.HubNamespace, Name: fleet.HubConfigMap}, &info))
		return info.Data[fleet.HubCAKey]
	}
	old := published()
	failNext.Store(true)
	must.Get(keyring.Rotate(t.Context(), s, rig.HubNamespace))(t)
	eventually(t, "the new CA is published", func() bool { return published() != old })
	if failNext.Load() {
		t.Error("no write failed")
	}
}

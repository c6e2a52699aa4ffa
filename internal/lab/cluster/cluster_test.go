package cluster

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509/pkix"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
)

func start(t *testing.T, options Options) *Cluster {
	t.Helper()
	if err := Available(); err != nil {
		testenv.Missing(t, err)
	}
	c, err := Start(t.Context(), options)
	must.Succeed(t, err)
	t.Cleanup(c.Stop)
	return c
}

func TestDataOutlivesTheAPIServer(t *testing.T) {
	c := start(t, Options{})
	maps := c.Client().CoreV1().ConfigMaps("default")
	_, err := maps.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "kept"}}, metav1.CreateOptions{})
	must.Succeed(t, err)
	c.StopAPIServer()
	if _, err := maps.Get(t.Context(), "kept", metav1.GetOptions{}); err == nil {
		t.Fatal("a stopped API server answered")
	}
	must.Succeed(t, c.StartAPIServer(t.Context()))
	_, err = maps.Get(t.Context(), "kept", metav1.GetOptions{})
	must.Succeed(t, err)
	c.Stop()
	if _, err := os.Stat(c.KubeconfigPath()); !os.IsNotExist(err) {
		t.Fatalf("the temporary folder is still there: %v", err)
	}
}

func TestProgramThatFailsIsQuoted(t *testing.T) {
	if err := Available(); err != nil {
		testenv.Missing(t, err)
	}
	dir := t.TempDir()
	must.Succeed(t, os.WriteFile(filepath.Join(dir, "etcd"), nil, 0o600))
	_, err := Start(t.Context(), Options{Dir: dir})
	// etcd's releases word it differently, but each names the path.
	if err == nil || !strings.Contains(err.Error(), "etcd ended") || !strings.Contains(err.Error(), filepath.Join(dir, "etcd")) {
		t.Fatalf("got %v, want etcd's own complaint", err)
	}
}

// joiner returns a client that has only a new bootstrap token.
func joiner(t *testing.T, c *Cluster) kubernetes.Interface {
	t.Helper()
	token, err := c.NewBootstrapToken(t.Context())
	must.Succeed(t, err)
	config := rest.AnonymousClientConfig(c.Config())
	_, err = kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps("kube-public").Get(t.Context(), "cluster-info", metav1.GetOptions{})
	must.Succeed(t, err)
	config.BearerToken = token
	client := kubernetes.NewForConfigOrDie(config)
	must.Succeed(t, c.waitUntil(t.Context(), "the token works", c.apiServer, func(ctx context.Context) error {
		_, err := client.CoreV1().ConfigMaps("kube-system").Get(ctx, "kubelet-config", metav1.GetOptions{})
		return err
	}))
	return client
}

func TestKubeadmClusterApprovesNothing(t *testing.T) {
	client := joiner(t, start(t, Options{Kubeadm: true}))
	// The second question is the one that the cluster's approver asks.
	for subresource, want := range map[string]bool{"": true, "nodeclient": false} {
		review, err := client.AuthorizationV1().SelfSubjectAccessReviews().Create(t.Context(), &authorizationv1.SelfSubjectAccessReview{
			Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
				Verb: "create", Group: certificatesv1.GroupName, Resource: "certificatesigningrequests", Subresource: subresource,
			}},
		}, metav1.CreateOptions{})
		must.Succeed(t, err)
		if review.Status.Allowed != want {
			t.Errorf("creating requests/%s: allowed is %t", subresource, review.Status.Allowed)
		}
	}
}

func TestAutoApproveIssuesAClientCertificate(t *testing.T) {
	c := start(t, Options{AutoApprove: true})
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must.Succeed(t, err)
	pem, err := cert.MakeCSR(key, &pkix.Name{CommonName: "system:node:worker", Organization: []string{nodesGroup}}, nil, nil)
	must.Succeed(t, err)
	requests := joiner(t, c).CertificatesV1().CertificateSigningRequests()
	request, err := requests.Create(t.Context(), &certificatesv1.CertificateSigningRequest{
		ObjectMeta: metav1.ObjectMeta{Name: "worker"},
		Spec: certificatesv1.CertificateSigningRequestSpec{
			Request: pem, SignerName: certificatesv1.KubeAPIServerClientKubeletSignerName,
			Usages: []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, certificatesv1.UsageClientAuth},
		},
	}, metav1.CreateOptions{})
	must.Succeed(t, err)
	for deadline := time.Now().Add(startLimit); len(request.Status.Certificate) == 0; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("no certificate: %+v", request.Status)
		}
		request, err = requests.Get(t.Context(), "worker", metav1.GetOptions{})
		must.Succeed(t, err)
	}
}

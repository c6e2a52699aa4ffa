package hub_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"regexp"
	"strings"
	"testing"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	"github.com/rackwake/rackwake/internal/csr"
	"github.com/rackwake/rackwake/internal/firstboot"
	"github.com/rackwake/rackwake/internal/lab/cluster"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/test/rig"
)

// node stands in for the kubelet of a simulated host, on a real cluster.
type node struct {
	*machine
	cluster *cluster.Cluster
	admin   kubernetes.Interface
	// token is the bootstrap token that first boot would use.
	nodeName, token string
}

func (s *site) importCluster(c *cluster.Cluster) {
	s.t.Helper()
	s.add(rig.ClusterManifests("edge", c.Kubeconfig()))
	s.profile("edge", "Kubeadm", "")
}

// loseAccess deletes the cluster's kubeconfig, and returns it as it can be made again.
func (s *site) loseAccess() *corev1.Secret {
	s.t.Helper()
	access := await(s, "edge-admin-kubeconfig", func(*corev1.Secret) bool { return true })
	s.remove(access)
	await(s, "edge", func(d *hivev1.ClusterDeployment) bool {
		return strings.Contains(fmt.Sprint(d.Status), "has no kubeconfig")
	})
	access.ResourceVersion = ""
	return access
}

func (m *machine) bind() {
	m.site.t.Helper()
	m.edit("spec: {approved: true, clusterDeploymentName: {name: edge}, nodeLabels: {rack: r7}}")
}

func (m *machine) asNode(c *cluster.Cluster) *node {
	return &node{machine: m, cluster: c, admin: c.Client(), nodeName: m.inventory.Hostname}
}

// written takes a new host as far as its first boot.
func (s *site) written(c *cluster.Cluster, env *v1beta1.InfraEnv, number int) *node {
	s.t.Helper()
	n := s.boot(env, number).asNode(c)
	n.bind()
	return n.firstToken()
}

func (n *node) firstToken() *node {
	n.site.t.Helper()
	script := firstboot.ScriptIn(n.bootFiles()["user-data"])
	n.token = string(regexp.MustCompile(`--token=([a-z0-9.]+)`).FindSubmatch(script)[1])
	return n
}

// request is a certificate request, and who makes it.
type request struct {
	x509.CertificateRequest
	signer, token, user string
	groups              []string
	usages              []certificatesv1.KeyUsage
}

func (n *node) clientRequest() request {
	return request{
		CertificateRequest: x509.CertificateRequest{Subject: pkix.Name{CommonName: "system:node:" + n.nodeName, Organization: []string{"system:nodes"}}},
		signer:             certificatesv1.KubeAPIServerClientKubeletSignerName, token: n.token, usages: []certificatesv1.KeyUsage{"digital signature", "client auth"},
	}
}

func (n *node) address() string {
	address, _, _ := strings.Cut(n.inventory.Interfaces[0].IPv4Addresses[0], "/")
	return address
}

func (n *node) servingRequest() request {
	r := n.clientRequest()
	r.signer, r.token, r.user, r.groups = certificatesv1.KubeletServingSignerName, "", r.Subject.CommonName, []string{"system:nodes"}
	r.usages, r.DNSNames, r.IPAddresses = []certificatesv1.KeyUsage{"digital signature", "key encipherment", "server auth"}, []string{n.nodeName}, []net.IP{net.ParseIP(n.address())}
	return r
}

// ask creates a request as its requester, so that the API server fills in who that is.
func (n *node) ask(t *testing.T, r request) *certificatesv1.CertificateSigningRequest {
	t.Helper()
	_, err := n.admin.RbacV1().ClusterRoleBindings().Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: "anyone-may-ask"}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "system:node-bootstrapper"},
		Subjects: []rbacv1.Subject{{Kind: "Group", Name: "system:authenticated"}},
	}, metav1.CreateOptions{})
	must.Succeed(t, client.IgnoreAlreadyExists(err))
	config := n.cluster.Config()
	if config.Impersonate = (rest.ImpersonationConfig{UserName: r.user, Groups: r.groups}); r.token != "" {
		config = rest.AnonymousClientConfig(config)
		config.BearerToken = r.token
	}
	der := must.Get(x509.CreateCertificateRequest(rand.Reader, &r.CertificateRequest, must.Get(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t)))(t)
	// Requests of the same second are read by name, so the names keep the order of asking.
	object := &certificatesv1.CertificateSigningRequest{ObjectMeta: metav1.ObjectMeta{GenerateName: fmt.Sprintf("csr-%d-", time.Now().UnixNano())}, Spec: certificatesv1.CertificateSigningRequestSpec{
		Request: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: der}), SignerName: r.signer, Usages: r.usages,
	}}
	requests := must.Get(kubernetes.NewForConfig(config))(t).CertificatesV1().CertificateSigningRequests()
	var made *certificatesv1.CertificateSigningRequest
	eventually(t, "the cluster knows the requester", func() bool {
		made, err = requests.Create(t.Context(), object, metav1.CreateOptions{})
		return !apierrors.IsUnauthorized(err) && !apierrors.IsForbidden(err)
	})
	must.Succeed(t, err)
	return made
}

func (n *node) approved(t *testing.T, made *certificatesv1.CertificateSigningRequest) bool {
	t.Helper()
	_, approved := csr.ApprovedAt(must.Get(n.admin.CertificatesV1().CertificateSigningRequests().Get(t.Context(), made.Name, metav1.GetOptions{}))(t))
	return approved
}

func (n *node) register(ready corev1.ConditionStatus, bootID string, addresses ...string) {
	t := n.site.t
	t.Helper()
	nodes := n.admin.CoreV1().Nodes()
	object := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.nodeName}}
	_, err := nodes.Create(t.Context(), object, metav1.CreateOptions{})
	must.Succeed(t, client.IgnoreAlreadyExists(err))
	object.Status.Conditions, object.Status.NodeInfo.BootID = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready, LastHeartbeatTime: metav1.Now()}}, bootID
	object.Status.NodeInfo.MachineID, object.Status.NodeInfo.SystemUUID = "system-"+n.name, n.inventory.SystemVendor.UUID
	for _, address := range append(addresses, n.address()) {
		object.Status.Addresses = append(object.Status.Addresses, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: address})
	}
	must.Get(nodes.UpdateStatus(t.Context(), object, metav1.UpdateOptions{}))(t)
}

func (n *node) join() *v1beta1.Agent {
	t := n.site.t
	t.Helper()
	n.ask(t, n.clientRequest())
	n.register(corev1.ConditionTrue, "boot")
	n.ask(t, n.servingRequest())
	return n.reaches(v1beta1.StateAddedToExistingCluster)
}

// object returns the Node, or nil.
func (n *node) object() *corev1.Node {
	n.site.t.Helper()
	object, err := n.admin.CoreV1().Nodes().Get(n.site.t.Context(), n.nodeName, metav1.GetOptions{})
	if must.Succeed(n.site.t, client.IgnoreNotFound(err)); err != nil {
		return nil
	}
	return object
}

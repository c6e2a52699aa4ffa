package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// JoinGroup is the group that a bootstrap token needs for "kubeadm join".
const JoinGroup = "system:bootstrappers:kubeadm:default-node-token"

const nodesGroup = "system:nodes"

const clusterConfiguration = `apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
clusterName: lab
kubernetesVersion: %s
controlPlaneEndpoint: %s
networking:
  serviceSubnet: %s
`

const kubeletConfiguration = `apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: systemd
rotateCertificates: true
serverTLSBootstrap: true
`

func (c *Cluster) prepareForKubeadm(ctx context.Context) error {
	version, err := c.client.Discovery().ServerVersion()
	if err != nil {
		return err
	}
	// Some builds add a suffix such as -dirty, which kubeadm would take for a pre-release.
	release, _, _ := strings.Cut(version.GitVersion, "-")
	info, err := clientcmd.Write(clientcmdapi.Config{Clusters: map[string]*clientcmdapi.Cluster{"": c.publicEntry()}})
	if err != nil {
		return err
	}
	_, err = c.client.RbacV1().ClusterRoles().Create(ctx, &rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{Name: "kubeadm:get-nodes"},
		Rules:      []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"nodes"}, Verbs: []string{"get"}}},
	}, metav1.CreateOptions{})
	joiners := []rbacv1.Subject{group(JoinGroup), group(nodesGroup)}
	err = errors.Join(err,
		c.publish(ctx, metav1.NamespacePublic, "cluster-info", "kubeconfig", string(info),
			rbacv1.Subject{Kind: rbacv1.UserKind, Name: "system:anonymous"}),
		c.publish(ctx, metav1.NamespaceSystem, "kubeadm-config", "ClusterConfiguration",
			fmt.Sprintf(clusterConfiguration, release, c.address, serviceRange), joiners...),
		c.publish(ctx, metav1.NamespaceSystem, "kubelet-config", "kubelet", kubeletConfiguration, joiners...),
		c.grant(ctx, "kubeadm:get-nodes", "kubeadm:get-nodes", JoinGroup),
		c.grant(ctx, "kubeadm:kubelet-bootstrap", "system:node-bootstrapper", JoinGroup),
	)
	if err != nil || !c.options.AutoApprove {
		return err
	}
	const approvals = "system:certificates.k8s.io:certificatesigningrequests:"
	return errors.Join(
		c.grant(ctx, "kubeadm:node-autoapprove-bootstrap", approvals+"nodeclient", JoinGroup),
		c.grant(ctx, "kubeadm:node-autoapprove-certificate-rotation", approvals+"selfnodeclient", nodesGroup),
	)
}

// publish creates a ConfigMap of one key and lets the readers get it.
func (c *Cluster) publish(ctx context.Context, namespace, name, key, value string, readers ...rbacv1.Subject) error {
	_, mapErr := c.client.CoreV1().ConfigMaps(namespace).Create(ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{key: value},
	}, metav1.CreateOptions{})
	role := metav1.ObjectMeta{Name: "kubeadm:read-" + name}
	_, roleErr := c.client.RbacV1().Roles(namespace).Create(ctx, &rbacv1.Role{
		ObjectMeta: role,
		Rules:      []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"configmaps"}, ResourceNames: []string{name}, Verbs: []string{"get"}}},
	}, metav1.CreateOptions{})
	_, bindingErr := c.client.RbacV1().RoleBindings(namespace).Create(ctx, &rbacv1.RoleBinding{
		ObjectMeta: role, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: role.Name}, Subjects: readers,
	}, metav1.CreateOptions{})
	return errors.Join(mapErr, roleErr, bindingErr)
}

func (c *Cluster) grant(ctx context.Context, binding, clusterRole, groupName string) error {
	_, err := c.client.RbacV1().ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: binding},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: clusterRole},
		Subjects:   []rbacv1.Subject{group(groupName)},
	}, metav1.CreateOptions{})
	return err
}

func group(name string) rbacv1.Subject { return rbacv1.Subject{Kind: rbacv1.GroupKind, Name: name} }

// NewBootstrapToken returns a token in JoinGroup, once cluster-info is signed for it.
// The cluster must have Options.Kubeadm.
func (c *Cluster) NewBootstrapToken(ctx context.Context) (string, error) {
	if !c.options.Kubeadm {
		return "", errors.New("bootstrap tokens need a cluster with Options.Kubeadm")
	}
	random := strings.ToLower(rand.Text())
	id, secret := random[:6], random[6:22]
	_, err := c.client.CoreV1().Secrets(metav1.NamespaceSystem).Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: "bootstrap-token-" + id},
		Type:       corev1.SecretTypeBootstrapToken,
		StringData: map[string]string{
			"token-id": id, "token-secret": secret, "auth-extra-groups": JoinGroup,
			"usage-bootstrap-authentication": "true", "usage-bootstrap-signing": "true",
		},
	}, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	return id + "." + secret, c.waitUntil(ctx, "cluster-info is signed", c.controllers, func(ctx context.Context) error {
		info, err := c.client.CoreV1().ConfigMaps(metav1.NamespacePublic).Get(ctx, "cluster-info", metav1.GetOptions{})
		if err == nil && info.Data["jws-kubeconfig-"+id] == "" {
			return errors.New("no signature yet")
		}
		return err
	})
}

// Package spoke reaches the clusters that hosts join. Reads come from memory
// and writes are bounded, so a dead cluster holds up no other.
package spoke

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	"github.com/rackwake/rackwake/internal/kube"
)

// Change says that something on a cluster is different.
type Change struct {
	// Cluster is the ClusterDeployment.
	Cluster client.ObjectKey
	// Node names the Node, or the subject of a certificate request. It is empty
	// when the change concerns the whole cluster, such as its health.
	Node string
}

// Pool holds one connection per ClusterDeployment.
type Pool struct {
	// life ends every connection.
	life   context.Context
	inputs *kube.Inputs

	mu        sync.Mutex
	clusters  map[client.ObjectKey]*Cluster
	listeners []func(Change)
}

// NewPool returns a pool whose connections last until the context ends.
func NewPool(life context.Context, inputs *kube.Inputs) *Pool {
	return &Pool{life: life, inputs: inputs, clusters: map[client.ObjectKey]*Cluster{}}
}

// OnChange adds a listener, which must not block.
func (p *Pool) OnChange(changed func(Change)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.listeners = append(p.listeners, changed)
}

func (p *Pool) announce(change Change) {
	p.mu.Lock()
	listeners := p.listeners
	p.mu.Unlock()
	for _, changed := range listeners {
		changed(change)
	}
}

// KubeconfigSecret names the Secret that opens a cluster.
func KubeconfigSecret(deployment *hivev1.ClusterDeployment) client.ObjectKey {
	return client.ObjectKey{Namespace: deployment.Namespace, Name: deployment.KubeconfigSecretName()}
}

// For returns the connection to a cluster, without waiting for it. A changed
// kubeconfig replaces the connection. Errors carry a kube.Class; for an absent
// Secret, apierrors.IsNotFound holds.
func (p *Pool) For(ctx context.Context, deployment *hivev1.ClusterDeployment) (*Cluster, error) {
	key := client.ObjectKeyFromObject(deployment)
	secretKey := KubeconfigSecret(deployment)
	secret, err := p.inputs.Secret(ctx, secretKey)
	if err != nil {
		return nil, fmt.Errorf("the cluster %s has no kubeconfig: %w", key, err)
	}
	kubeconfig, ok := secret.Data["kubeconfig"]
	if !ok {
		return nil, kube.Invalid("the Secret %s has no key named kubeconfig; add it", secretKey)
	}
	digest := sha256.Sum256(kubeconfig)

	p.mu.Lock()
	defer p.mu.Unlock()
	old := p.clusters[key]
	if old != nil && old.digest == digest {
		return old, nil
	}
	config, err := ParseKubeconfig(kubeconfig)
	if err != nil {
		return nil, kube.Invalid("the kubeconfig in the Secret %s cannot be used: %w", secretKey, err)
	}
	cluster, err := connect(p.life, key, config, p.announce)
	if err != nil {
		return nil, kube.Invalid("the kubeconfig in the Secret %s cannot be used: %w", secretKey, err)
	}
	if old != nil {
		old.close()
	}
	cluster.digest, p.clusters[key] = digest, cluster
	return cluster, nil
}

// Drop closes the connection to a cluster that has gone.
func (p *Pool) Drop(key client.ObjectKey) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if cluster := p.clusters[key]; cluster != nil {
		cluster.close()
		delete(p.clusters, key)
	}
}

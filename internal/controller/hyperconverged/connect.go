package hyperconverged

import (
	"context"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	"github.com/rackwake/rackwake/internal/controller/hyperconverged/stack"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/operand"
	"github.com/rackwake/rackwake/internal/spoke"
)

// memory is what lasts between one object's passes. Losing it is harmless.
type memory struct {
	target *stack.Target
	// cluster is what the target was made for, and nil for the hub's own.
	cluster *spoke.Cluster
	// warned holds the last pass's warnings, so that each is raised once.
	warned map[string]bool
	// undoing paces the repairs of each operand.
	undoing map[string]*rate.Limiter
}

// freeRepairs is more than a person makes edits. Past them, another controller is answering each repair.
const freeRepairs = 20

func (m *memory) mayUndo(place string) bool {
	if m.undoing[place] == nil {
		m.undoing[place] = rate.NewLimiter(rate.Every(refusalRetry), freeRepairs)
	}
	return m.undoing[place].Allow()
}

func (m *memory) disconnect() {
	if m.target != nil {
		m.target.Close()
	}
	m.target, m.cluster = nil, nil
}

func (r *reconciler) memoryOf(key client.ObjectKey) *memory {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.memories[key] == nil {
		r.memories[key] = &memory{undoing: map[string]*rate.Limiter{}}
	}
	return r.memories[key]
}

func (r *reconciler) forget(key client.ObjectKey) {
	r.memoryOf(key).disconnect()
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.memories, key)
}

// clusterOf returns an object's ClusterDeployment, or the zero key for the hub's own cluster.
func clusterOf(object *hcov1.HyperConverged) client.ObjectKey {
	if name := operand.Identify(object).Site.Cluster; name != "" {
		return client.ObjectKey{Namespace: object.Namespace, Name: name}
	}
	return client.ObjectKey{}
}

// connect sets the pass's target.
func (p *pass) connect(ctx context.Context) error {
	err := p.findCluster(ctx)
	if err != nil || p.memory.cluster != p.cluster {
		p.memory.disconnect()
	}
	if err != nil {
		return err
	}
	if p.memory.target == nil {
		waker, request := &p.waker, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(p.Object)}
		wake := func() { waker.Wake(request) }
		if p.memory.cluster = p.cluster; p.cluster == nil {
			p.memory.target = stack.NewTarget(p.life, p.local, stack.Direct, wake)
		} else {
			p.memory.target = stack.NewTarget(p.life, p.cluster.Dynamic, p.cluster.Call, wake)
		}
	}
	p.target = p.memory.target
	return nil
}

func (p *pass) findCluster(ctx context.Context) error {
	key := clusterOf(p.Object)
	if key.Name == "" {
		return nil
	}
	deployment := &hivev1.ClusterDeployment{}
	err := p.client.Get(ctx, key, deployment)
	if apierrors.IsNotFound(err) {
		return kube.Waiting(0, "the ClusterDeployment %s, which the annotation %s names, does not exist; create it", key, hcov1.ClusterAnnotation)
	} else if err != nil {
		return err
	}
	p.baseDomain = stack.Domain(deployment)
	if p.cluster, err = p.Clusters.For(ctx, deployment); err != nil {
		return err
	}
	return p.cluster.Health()
}

package spoke

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"sync/atomic"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certificatesinformers "k8s.io/client-go/informers/certificates/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/rackwake/rackwake/internal/csr"
	"github.com/rackwake/rackwake/internal/kube"
)

const byNode = "node"

// View is a cluster's Nodes and certificate requests, kept current by watches.
// What it returns is shared, and must not be changed.
type View struct {
	nodes, requests cache.SharedIndexInformer
	forbidden       atomic.Pointer[error]
}

// View starts the watches on first use. Until they have caught up it returns a
// waiting error, and a Change follows.
func (c *Cluster) View() (*View, error) {
	if err := c.Health(); err != nil {
		return nil, err
	}
	c.watchOnce.Do(c.watch)
	if c.view.nodes.HasSynced() && c.view.requests.HasSynced() {
		return c.view, nil
	}
	if err := c.view.forbidden.Load(); err != nil {
		return nil, kube.Waiting(0, "the kubeconfig of the cluster %s lacks a right (%v); grant it", c.Key, *err)
	}
	return nil, kube.Waiting(0, "%w %s", ErrConnecting, c.Key)
}

func (c *Cluster) watch() {
	v := &View{
		nodes: coreinformers.NewNodeInformer(c.Typed, 0, nil),
		requests: certificatesinformers.NewCertificateSigningRequestInformer(c.Typed, 0, cache.Indexers{
			byNode: func(object any) ([]string, error) { return []string{nodeNameOf(object)}, nil },
		}),
	}
	c.view = v
	changed := func(object any) {
		if name := nodeNameOf(object); name != "" {
			c.announce(Change{Cluster: c.Key, Node: name})
		}
	}
	for _, informer := range []cache.SharedIndexInformer{v.nodes, v.requests} {
		// These three fail only on an informer that has started.
		_ = informer.SetTransform(trim)
		_ = informer.SetWatchErrorHandlerWithContext(func(_ context.Context, _ *cache.Reflector, err error) {
			if apierrors.IsForbidden(err) && v.forbidden.CompareAndSwap(nil, &err) {
				c.announce(Change{Cluster: c.Key})
			}
		})
		_, _ = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: changed, DeleteFunc: changed, UpdateFunc: func(before, after any) {
			if !sameNode(before, after) {
				changed(after)
			}
		}})
		go informer.RunWithContext(c.Life)
	}
	go func() {
		if cache.WaitForCacheSync(c.Life.Done(), v.nodes.HasSynced, v.requests.HasSynced) {
			c.announce(Change{Cluster: c.Key})
		}
	}()
}

func nodeNameOf(object any) string {
	switch object := object.(type) {
	case *corev1.Node:
		return object.Name
	case *certificatesv1.CertificateSigningRequest:
		return csr.NodeName(object)
	case cache.DeletedFinalStateUnknown:
		return nodeNameOf(object.Obj)
	}
	return ""
}

// trim keeps what is read here. A whole Node is large, and changes with every heartbeat.
func trim(object any) (any, error) {
	switch object := object.(type) {
	case *certificatesv1.CertificateSigningRequest:
		object.ManagedFields, object.Status.Certificate = nil, nil
	case *corev1.Node:
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{
			Name: object.Name, ResourceVersion: object.ResourceVersion, CreationTimestamp: object.CreationTimestamp, Labels: object.Labels,
		}}
		info := &object.Status.NodeInfo
		node.Status.Addresses, node.Status.NodeInfo = object.Status.Addresses, corev1.NodeSystemInfo{BootID: info.BootID, MachineID: info.MachineID, SystemUUID: info.SystemUUID}
		if Ready(object) {
			node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		}
		return node, nil
	}
	return object, nil
}

func sameNode(before, after any) bool {
	a, isNode := before.(*corev1.Node)
	b, _ := after.(*corev1.Node)
	return isNode && a.CreationTimestamp.Equal(&b.CreationTimestamp) && reflect.DeepEqual(a.Labels, b.Labels) && reflect.DeepEqual(a.Status, b.Status)
}

// Ready reports whether a Node says that it is.
func Ready(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// Node returns a Node's labels, addresses, IDs and readiness, or nil.
func (v *View) Node(name string) *corev1.Node {
	item, _, _ := v.nodes.GetStore().GetByKey(name)
	node, _ := item.(*corev1.Node)
	return node
}

// Requests returns the certificate requests in a node's name, oldest first.
func (v *View) Requests(nodeName string) []*certificatesv1.CertificateSigningRequest {
	items, _ := v.requests.GetIndexer().ByIndex(byNode, nodeName) // The index exists.
	requests := make([]*certificatesv1.CertificateSigningRequest, len(items))
	for i, item := range items {
		requests[i] = item.(*certificatesv1.CertificateSigningRequest)
	}
	slices.SortFunc(requests, func(a, b *certificatesv1.CertificateSigningRequest) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return requests
}

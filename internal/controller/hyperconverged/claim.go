package hyperconverged

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
	"github.com/rackwake/rackwake/internal/controller/hyperconverged/stack"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/operand"
)

// errRival means that another object has the cluster.
var errRival = errors.New("a cluster takes one HyperConverged")

func rival(name string) error {
	return kube.Invalid("%w, and %s is active there; edit that one, or delete it first", errRival, name)
}

func holdsClaim(object *hcov1.HyperConverged) bool {
	_, recorded := operand.InstalledSite(object)
	return controllerutil.ContainsFinalizer(object, hcov1.Finalizer) || recorded && object.DeletionTimestamp == nil
}

// checkActive fails if another object comes first. One that holds a claim
// does, whatever its age: times have only seconds, and a restore resets them.
func checkActive(object *hcov1.HyperConverged, all []*hcov1.HyperConverged) error {
	candidates := slices.DeleteFunc(all, func(other *hcov1.HyperConverged) bool {
		return clusterOf(other) != clusterOf(object) || other.DeletionTimestamp != nil && !holdsClaim(other) ||
			client.ObjectKeyFromObject(other) == client.ObjectKeyFromObject(object)
	})
	rank := map[bool]int{true: 0, false: 1}
	first := slices.MinFunc(append(candidates, object), func(a, b *hcov1.HyperConverged) int {
		return cmp.Or(
			cmp.Compare(rank[holdsClaim(a)], rank[holdsClaim(b)]), a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name),
		)
	})
	if first != object {
		return rival(client.ObjectKeyFromObject(first).String())
	}
	return nil
}

// checkUnclaimed looks for a rival that reaches the same cluster another way:
// through a second ClusterDeployment, or from a controller on the cluster itself.
func checkUnclaimed(ctx context.Context, hub client.Reader, target *stack.Target, id operand.Identity, operands []*unstructured.Unstructured) error {
	if id.Site.Cluster != "" {
		if name, err := target.OwnStack(ctx); err != nil {
			return err
		} else if name != "" {
			return rival("the cluster's own " + name)
		}
	}
	for _, live := range operands {
		if live == nil || mayOwn(id, live) {
			continue
		}
		key, other := kube.ParseKey(live.GetAnnotations()[hcov1.OwnerAnnotation]), &hcov1.HyperConverged{}
		if len(validation.IsDNS1123Label(key.Namespace))+len(validation.IsDNS1123Subdomain(key.Name)) > 0 {
			continue
		}
		if err := hub.Get(ctx, key, other); client.IgnoreNotFound(err) != nil {
			return err
		} else if err == nil && holdsClaim(other) {
			return rival(key.String())
		}
	}
	return nil
}

// mayOwn reports whether an operand bears our mark, or none.
func mayOwn(id operand.Identity, live *unstructured.Unstructured) bool {
	owner := live.GetAnnotations()[hcov1.OwnerAnnotation]
	return owner == "" || owner == id.Owner
}

// claim stores the finalizer and the site, before any operand is written.
func (p *pass) claim(ctx context.Context) error {
	if !holdsClaim(p.Object) {
		// The cache may not show a claim of a moment ago.
		p.claiming.Lock()
		defer p.claiming.Unlock()
		all, err := listAll(ctx, p.live)
		if err != nil {
			return err
		}
		if err := checkActive(p.Object, all); err != nil {
			return err
		}
	}
	controllerutil.AddFinalizer(p.Object, hcov1.Finalizer)
	metav1.SetMetaDataAnnotation(&p.Object.ObjectMeta, hcov1.InstalledAnnotation, p.id.Site.Record())
	metav1.SetMetaDataLabel(&p.Object.ObjectMeta, operand.AppLabel, p.id.Name)
	return p.Save(ctx)
}

func listAll(ctx context.Context, live client.Reader) ([]*hcov1.HyperConverged, error) {
	list := &hcov1.HyperConvergedList{}
	err := live.List(ctx, list)
	all := make([]*hcov1.HyperConverged, len(list.Items))
	for i := range list.Items {
		all[i] = &list.Items[i]
	}
	return all, err
}

// standDown drops a claim that was lost, or that came with a copied manifest.
func (p *pass) standDown() {
	controllerutil.RemoveFinalizer(p.Object, hcov1.Finalizer)
	delete(p.Object.Annotations, hcov1.InstalledAnnotation)
}

func checkUnmoved(object *hcov1.HyperConverged) error {
	if site, wanted := operand.Identify(object).Site, operand.WantedSite(object); wanted != site {
		return fmt.Errorf("the stack is in %s and cannot move to %s; restore the annotations %s and %s, or delete this object to uninstall it first",
			site, wanted, hcov1.ClusterAnnotation, hcov1.NamespaceAnnotation)
	}
	return nil
}

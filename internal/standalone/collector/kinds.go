package collector

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"

	"github.com/rackwake/rackwake/internal/standalone/builtin"
)

const ownerIndex = "owner"

// kind is a served kind and its cache.
type kind struct {
	builtin.Resource
	index cache.Indexer
	stop  context.CancelFunc
}

func (k *kind) groupKind() schema.GroupKind { return schema.GroupKind{Group: k.Group, Kind: k.Kind} }

// followKinds watches the built-in kinds, and custom kinds as they come and go.
// The function that it returns says whether all CRDs that existed at the start have been seen.
func (c *Collector) followKinds(ctx context.Context) (cache.InformerSynced, error) {
	crds := builtin.Resource{
		GroupVersionResource: apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"),
		Kind:                 "CustomResourceDefinition",
	}
	for _, r := range append(builtin.Resources(), crds) {
		if err := c.watch(ctx, r); err != nil {
			return nil, err
		}
	}
	follow := func(crd *apiextensionsv1.CustomResourceDefinition) {
		r := resourceOf(crd)
		if r.Version == "" {
			c.forget(r.GroupResource())
		} else if err := c.watch(ctx, r); err != nil {
			c.log.Error("Garbage collection cannot watch a kind", "crd", crd.Name, "error", err)
		}
	}
	handler, err := c.crds.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(obj any) { follow(obj.(*apiextensionsv1.CustomResourceDefinition)) },
		UpdateFunc: func(_, obj any) { follow(obj.(*apiextensionsv1.CustomResourceDefinition)) },
		DeleteFunc: func(obj any) {
			c.forget(resourceOf(lastState(obj).(*apiextensionsv1.CustomResourceDefinition)).GroupResource())
		},
	})
	if err != nil {
		return nil, err
	}
	return handler.HasSynced, nil
}

// resourceOf prefers the stored version, which needs no conversion. Version is empty when none is served.
func resourceOf(crd *apiextensionsv1.CustomResourceDefinition) builtin.Resource {
	r := builtin.Resource{Kind: crd.Status.AcceptedNames.Kind, Namespaced: crd.Spec.Scope == apiextensionsv1.NamespaceScoped}
	r.Group, r.Resource = crd.Spec.Group, crd.Spec.Names.Plural
	if apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
		for _, v := range crd.Spec.Versions {
			if v.Served && (v.Storage || r.Version == "") {
				r.Version = v.Name
			}
		}
	}
	return r
}

func lastState(obj any) any {
	if gone, ok := obj.(cache.DeletedFinalStateUnknown); ok {
		return gone.Obj
	}
	return obj
}

func (c *Collector) watch(ctx context.Context, r builtin.Resource) error {
	k := &kind{Resource: r}
	if current := c.kind(k.groupKind()); current != nil && current.Resource == r {
		return nil
	}
	informer := metadatainformer.NewFilteredMetadataInformer(c.client, r.GroupVersionResource, metav1.NamespaceAll, 0,
		cache.Indexers{ownerIndex: ownerUIDs}, nil).Informer()
	if err := informer.SetTransform(dropBulk); err != nil {
		return err
	}
	wrap := func(obj any) item { return item{lastState(obj).(*metav1.PartialObjectMetadata), k} }
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(obj any) { c.added(wrap(obj)) },
		UpdateFunc: func(old, obj any) { c.updated(wrap(old), wrap(obj)) },
		DeleteFunc: func(obj any) { c.deleted(wrap(obj)) },
	})
	if err != nil {
		return err
	}
	k.index = informer.GetIndexer()
	ctx, k.stop = context.WithCancel(ctx)

	c.forget(r.GroupResource())
	c.mu.Lock()
	c.kinds[k.groupKind()] = k
	c.mu.Unlock()
	go informer.RunWithContext(ctx)
	c.wakeDependentsOf(k.groupKind())
	return nil
}

// wakeDependentsOf looks again at objects whose owner counted as present because its kind was unknown.
func (c *Collector) wakeDependentsOf(owners schema.GroupKind) {
	ofThatKind := func(ref metav1.OwnerReference) bool {
		return schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind() == owners
	}
	for _, k := range c.allKinds() {
		for _, cached := range k.index.List() {
			if obj := (item{cached.(*metav1.PartialObjectMetadata), k}); slices.ContainsFunc(obj.OwnerReferences, ofThatKind) {
				c.queue.Add(obj.key())
			}
		}
	}
}

func (c *Collector) forget(resource schema.GroupResource) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for name, k := range c.kinds {
		if k.GroupResource() == resource {
			k.stop()
			delete(c.kinds, name)
		}
	}
}

func ownerUIDs(obj any) (uids []string, _ error) {
	for _, ref := range obj.(*metav1.PartialObjectMetadata).OwnerReferences {
		uids = append(uids, string(ref.UID))
	}
	return uids, nil
}

// dropBulk keeps the cache small: annotations can hold a whole inventory.
func dropBulk(obj any) (any, error) {
	if m, ok := obj.(*metav1.PartialObjectMetadata); ok {
		m.Annotations, m.Labels, m.ManagedFields = nil, nil, nil
	}
	return obj, nil
}

func (c *Collector) added(obj item) {
	if len(obj.OwnerReferences) > 0 || obj.DeletionTimestamp != nil {
		c.queue.Add(obj.key())
	}
}

func (c *Collector) updated(old, obj item) {
	switch {
	case old.UID != obj.UID:
		c.deleted(old)
		c.added(obj)
	case !reflect.DeepEqual(old.OwnerReferences, obj.OwnerReferences):
		c.wakeOwners(old)
		c.added(obj)
	case obj.DeletionTimestamp != nil:
		c.added(obj)
	}
}

func (c *Collector) deleted(obj item) {
	for _, dependent := range c.cachedDependents(obj.UID) {
		c.queue.Add(dependent.key())
	}
	c.wakeOwners(obj)
}

// wakeOwners lets an owner that waits for obj look again.
func (c *Collector) wakeOwners(obj item) {
	for _, ref := range obj.OwnerReferences {
		if k, ok := c.ownerKey(obj, ref); ok {
			c.queue.Add(k)
		}
	}
}

func (c *Collector) kind(name schema.GroupKind) *kind {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.kinds[name]
}

func (c *Collector) allKinds() []*kind {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return slices.Collect(maps.Values(c.kinds))
}

func (c *Collector) cached(k key) (item, bool) {
	kind := c.kind(k.kind)
	if kind == nil {
		return item{}, false
	}
	obj, ok, err := kind.index.GetByKey(k.name.String())
	if err != nil || !ok {
		return item{}, false
	}
	return item{obj.(*metav1.PartialObjectMetadata), kind}, true
}

func (c *Collector) cachedDependents(owner types.UID) (found []item) {
	for _, k := range c.allKinds() {
		// The only error is an unknown index name.
		objects, _ := k.index.ByIndex(ownerIndex, string(owner))
		for _, obj := range objects {
			found = append(found, item{obj.(*metav1.PartialObjectMetadata), k})
		}
	}
	return found
}

package builtin

import (
	"context"
	"fmt"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/meta/table"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/registry/generic/registry"
	"k8s.io/apiserver/pkg/registry/rest"
	serverstorage "k8s.io/apiserver/pkg/server/storage"
)

// store keeps the objects of one kind in etcd.
type store struct {
	*registry.Store
	strategy strategy
}

func newStore(k *kind, g *group, options generic.RESTOptionsGetter) (*store, error) {
	rules := strategy{ObjectTyper: g.scheme, kind: k}
	s := &registry.Store{
		NewFunc:                   k.object.DeepCopyObject,
		NewListFunc:               k.list.DeepCopyObject,
		DefaultQualifiedResource:  schema.GroupResource{Group: g.version.Group, Resource: k.plural},
		SingularQualifiedResource: schema.GroupResource{Group: g.version.Group, Resource: k.singular()},
		CreateStrategy:            rules,
		UpdateStrategy:            rules,
		DeleteStrategy:            rules,
		TableConvertor:            k,
	}
	if k.ttlSeconds > 0 {
		s.TTLFunc = func(runtime.Object, uint64, bool) (uint64, error) { return k.ttlSeconds, nil }
	}
	restOptions, err := options.GetRESTOptions(s.DefaultQualifiedResource, k.object)
	if err != nil {
		return nil, err
	}
	config := *restOptions.StorageConfig
	config.Codec, config.EncodeVersioner, err = serverstorage.NewStorageCodec(serverstorage.StorageCodecConfig{
		StorageMediaType:  runtime.ContentTypeProtobuf,
		StorageSerializer: g.codecs,
		StorageVersion:    g.version,
		MemoryVersion:     g.internal(),
	})
	if err != nil {
		return nil, err
	}
	restOptions.StorageConfig = &config
	return &store{s, rules}, s.CompleteWithOptions(&generic.StoreOptions{RESTOptions: restOptions, AttrFunc: k.attributes})
}

func (s *store) ShortNames() []string { return s.strategy.kind.shortNames }

func (s *store) subresource(copyPart func(from, to object)) rest.Storage {
	narrowed, rules := *s.Store, s.strategy
	rules.copyPart = copyPart
	narrowed.UpdateStrategy = rules
	return subresource{&narrowed}
}

// subresource offers get, update and patch, and no other verb.
type subresource struct{ store *registry.Store }

func (s subresource) New() runtime.Object { return s.store.New() }

// Destroy leaves the shared storage to the main resource.
func (subresource) Destroy() {}

func (s subresource) Get(ctx context.Context, name string, options *metav1.GetOptions) (runtime.Object, error) {
	return s.store.Get(ctx, name, options)
}

func (s subresource) Update(ctx context.Context, name string, info rest.UpdatedObjectInfo, onCreate rest.ValidateObjectFunc,
	onUpdate rest.ValidateObjectUpdateFunc, _ bool, options *metav1.UpdateOptions) (runtime.Object, bool, error) {
	return s.store.Update(ctx, name, info, onCreate, onUpdate, false, options)
}

func (k *kind) selectable(obj object) fields.Set {
	set := fields.Set{"metadata.name": obj.GetName(), "metadata.namespace": obj.GetNamespace()}
	if k.fields != nil {
		maps.Copy(set, k.fields(obj))
	}
	return set
}

func (k *kind) attributes(obj runtime.Object) (labels.Set, fields.Set, error) {
	o, ok := obj.(object)
	if !ok {
		return nil, nil, fmt.Errorf("%T is not a %s", obj, k.name())
	}
	return o.GetLabels(), k.selectable(o), nil
}

func (k *kind) selectableField(label, value string) (string, string, error) {
	if !k.selectable(k.object).Has(label) {
		return "", "", fmt.Errorf("%s cannot be selected by the field %q", k.plural, label)
	}
	return label, value, nil
}

// ConvertToTable makes what "kubectl get" prints.
func (k *kind) ConvertToTable(_ context.Context, obj, _ runtime.Object) (*metav1.Table, error) {
	t := &metav1.Table{ColumnDefinitions: []metav1.TableColumnDefinition{{Name: "Name", Type: "string", Format: "name"}}}
	for _, name := range k.columns {
		t.ColumnDefinitions = append(t.ColumnDefinitions, metav1.TableColumnDefinition{Name: name, Type: "string"})
	}
	t.ColumnDefinitions = append(t.ColumnDefinitions, metav1.TableColumnDefinition{Name: "Age", Type: "string"})
	if list, err := meta.ListAccessor(obj); err == nil {
		t.ResourceVersion, t.Continue, t.RemainingItemCount = list.GetResourceVersion(), list.GetContinue(), list.GetRemainingItemCount()
	} else if one, ok := obj.(object); ok {
		t.ResourceVersion = one.GetResourceVersion()
	}
	var err error
	t.Rows, err = table.MetaToTableRow(obj, func(item runtime.Object, m metav1.Object, name, _ string) ([]any, error) {
		row := []any{name}
		for _, cell := range k.cells(item.(object)) {
			row = append(row, cell)
		}
		return append(row, duration.HumanDuration(time.Since(m.GetCreationTimestamp().Time))), nil
	})
	return t, err
}

package kube

import (
	"context"
	"fmt"
	"strings"

	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Index reads one kind from the cache with no API call and no copy. What it
// returns is shared, and must not be changed.
type Index[T client.Object] struct {
	informer toolscache.SharedIndexInformer
	name     string
}

// NewIndex files each object under the terms that a function gives it. The
// name must be unique within the kind. With no function, only Get and All work.
func NewIndex[T client.Object](ctx context.Context, informers cache.Informers, kind T, name string, terms func(T) []string) (*Index[T], error) {
	informer, err := informers.GetInformer(ctx, kind, cache.BlockUntilSynced(false))
	if err != nil {
		return nil, err
	}
	shared, ok := informer.(toolscache.SharedIndexInformer)
	if !ok {
		return nil, fmt.Errorf("the cache of %T has no index", kind)
	}
	if terms != nil {
		err = shared.AddIndexers(toolscache.Indexers{name: func(object any) ([]string, error) { return terms(object.(T)), nil }})
	}
	return &Index[T]{informer: shared, name: name}, err
}

// Get returns an object by name, or nil.
func (x *Index[T]) Get(key client.ObjectKey) T {
	item, _, _ := x.informer.GetStore().GetByKey(toolscache.NewObjectName(key.Namespace, key.Name).String())
	object, _ := item.(T)
	return object
}

// Find returns the objects filed under a term, in no order.
func (x *Index[T]) Find(term string) []T {
	items, _ := x.informer.GetIndexer().ByIndex(x.name, term) // It fails only for an unknown index.
	return typed[T](items)
}

// All returns every object, in no order.
func (x *Index[T]) All() []T { return typed[T](x.informer.GetStore().List()) }

func typed[T client.Object](items []any) []T {
	objects := make([]T, len(items))
	for i, item := range items {
		objects[i] = item.(T)
	}
	return objects
}

// OnChange calls a function after each change. Before is nil for a new object,
// and after is nil for a deleted one.
func (x *Index[T]) OnChange(changed func(before, after T)) error {
	var none T
	_, err := x.informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { changed(none, object.(T)) },
		UpdateFunc: func(before, after any) { changed(before.(T), after.(T)) },
		DeleteFunc: func(object any) {
			if missed, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
				object = missed.Obj
			}
			if last, ok := object.(T); ok {
				changed(last, none)
			}
		},
	})
	return err
}

// Requests turns objects into work for their controller.
func Requests[T client.Object](objects []T) []reconcile.Request {
	requests := make([]reconcile.Request, len(objects))
	for i, object := range objects {
		requests[i].NamespacedName = client.ObjectKeyFromObject(object)
	}
	return requests
}

// ParseKey reads "namespace/name".
func ParseKey(text string) client.ObjectKey {
	namespace, name, _ := strings.Cut(text, "/")
	return client.ObjectKey{Namespace: namespace, Name: name}
}

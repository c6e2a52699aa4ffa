package stack

import (
	"context"
	"fmt"
	"reflect"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
)

// brokenDelay keeps a watch that always fails from causing a busy loop.
const brokenDelay = time.Second

// source is one object, or all of a kind when it has no name.
type source struct {
	resource        schema.GroupVersionResource
	namespace, name string
}

// essence picks out what matters in an object. Only that is kept, and only a
// change in it is news: CRDs are large, and Nodes and operands have heartbeats.
type essence func(*unstructured.Unstructured) any

// entry is what a watcher keeps of an object.
type entry struct {
	metav1.ObjectMeta
	essence any
}

type watcher struct {
	source source
	client dynamic.ResourceInterface
	// life ends, with its cause, at the first failed request. The next read starts afresh.
	life context.Context
	end  context.CancelCauseFunc

	store   cache.Store
	synced  cache.DoneChecker
	changed func()
	// trusted is set once a caller relies on the watch, and so must hear of its end.
	trusted atomic.Bool
	used    bool
}

// watched returns the essence of each object of a source, from a watch that it starts if need be.
func (t *Target) watched(ctx context.Context, from source, pick essence) ([]any, error) {
	w := t.watches[from]
	if w == nil || w.life.Err() != nil {
		if err := t.call(ctx, func(ctx context.Context) error {
			w = t.startWatcher(from, pick)
			return w.awaitSync(ctx)
		}); err != nil {
			return nil, fmt.Errorf("watch %s: %w", from.resource.GroupResource(), err)
		}
		t.watches[from] = w
	}
	w.used = true
	items := w.store.List()
	for i, item := range items {
		items[i] = item.(*entry).essence
	}
	return items, nil
}

// watchedAs is watched for an essence of one type.
func watchedAs[T any](ctx context.Context, t *Target, from source, pick func(*unstructured.Unstructured) T) ([]T, error) {
	items, err := t.watched(ctx, from, func(object *unstructured.Unstructured) any { return pick(object) })
	typed := make([]T, len(items))
	for i, item := range items {
		typed[i] = item.(T)
	}
	return typed, err
}

// Forget ends the watches that nothing has read since it was last called.
func (t *Target) Forget() {
	for from, w := range t.watches {
		if !w.used {
			w.end(nil)
			delete(t.watches, from)
		}
		w.used = false
	}
}

func (t *Target) startWatcher(from source, pick essence) *watcher {
	w := &watcher{source: from, client: t.client.Resource(from.resource).Namespace(from.namespace), changed: t.changed}
	w.life, w.end = context.WithCancelCause(t.life)
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: listsFirst{&cache.ListWatch{ListWithContextFunc: w.list, WatchFuncWithContext: w.watch}},
		ObjectType:    &unstructured.Unstructured{},
		Transform: func(item any) (any, error) {
			if object, whole := item.(*unstructured.Unstructured); whole {
				identity := metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName(), ResourceVersion: object.GetResourceVersion()}
				return &entry{identity, pick(object)}, nil
			}
			return item, nil
		},
		Handler: cache.ResourceEventHandlerDetailedFuncs{
			AddFunc: func(_ any, initial bool) {
				if !initial {
					w.changed()
				}
			},
			UpdateFunc: func(before, after any) {
				if !reflect.DeepEqual(before.(*entry).essence, after.(*entry).essence) {
					w.changed()
				}
			},
			DeleteFunc: func(any) { w.changed() },
		},
	})
	w.store, w.synced = store, informer.HasSyncedChecker()
	go informer.RunWithContext(w.life)
	return w
}

func (w *watcher) awaitSync(ctx context.Context) error {
	select {
	case <-w.synced.Done():
		w.trusted.Store(true)
	case <-w.life.Done():
	case <-ctx.Done():
		w.end(ctx.Err())
	}
	return context.Cause(w.life)
}

func (w *watcher) narrow(options metav1.ListOptions) metav1.ListOptions {
	if w.source.name != "" {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", w.source.name).String()
	}
	return options
}

func (w *watcher) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	// By default the first list may be stale, and an absent CRD must not be a guess.
	options.ResourceVersion = ""
	list, err := w.client.List(ctx, w.narrow(options))
	return list, w.endOn(err)
}

func (w *watcher) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	events, err := w.client.Watch(ctx, w.narrow(options))
	return events, w.endOn(err)
}

func (w *watcher) endOn(err error) error {
	if err != nil && w.life.Err() == nil {
		w.end(err)
		if w.trusted.Load() {
			time.AfterFunc(brokenDelay, w.changed)
		}
	}
	return err
}

// listsFirst turns off streamed lists. A server that lacks them answers with an error, which would end the watcher.
type listsFirst struct{ *cache.ListWatch }

func (listsFirst) IsWatchListSemanticsUnSupported() bool { return true }

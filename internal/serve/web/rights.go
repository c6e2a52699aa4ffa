package web

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// rightsLifetime is how long a withdrawn right may still show a list.
const rightsLifetime = 10 * time.Second

// rights lets lists come from the hub's cache, for those whom the API server would give them to.
type rights struct {
	once    sync.Once
	answers *cache.LRUExpireCache
}

// may asks by making the very request, for one item. An empty namespace is all.
func (r *rights) may(ctx context.Context, u user, namespace string, list client.ObjectList) (bool, error) {
	r.once.Do(func() { r.answers = cache.NewLRUExpireCache(10000) })
	key := sha256.Sum256(fmt.Appendf(nil, "%T %q %q", list, namespace, u.token))
	if answer, known := r.answers.Get(key); known {
		return answer.(bool), nil
	}
	err := u.List(ctx, list, client.InNamespace(namespace), client.Limit(1))
	if err != nil && !apierrors.IsForbidden(err) {
		return false, err
	}
	r.answers.Add(key, err == nil, rightsLifetime)
	return err == nil, nil
}

// visible drops the objects of namespaces in which the user may not list their kind.
func visible[T client.Object](ctx context.Context, r *rights, u user, objects []T, list client.ObjectList) ([]T, error) {
	if all, err := r.may(ctx, u, "", list); all || err != nil {
		return objects, err
	}
	var kept []T
	allowed := map[string]bool{}
	for _, object := range objects {
		namespace := object.GetNamespace()
		if _, asked := allowed[namespace]; !asked {
			var err error
			if allowed[namespace], err = r.may(ctx, u, namespace, list); err != nil {
				return nil, err
			}
		}
		if allowed[namespace] {
			kept = append(kept, object)
		}
	}
	return kept, nil
}

// Package stack reads and writes the operands on one cluster. One routine serves every kind.
package stack

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/rackwake/rackwake/internal/operand"
)

const (
	fieldManager  = "rackwake"
	directTimeout = 30 * time.Second
)

// Call runs requests under a cluster's limits.
type Call func(context.Context, func(context.Context) error) error

// Direct is the Call of a cluster that needs no more than a timeout.
func Direct(ctx context.Context, requests func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, directTimeout)
	defer cancel()
	return requests(ctx)
}

// Target is one stack's view of its cluster. What it has read stays under
// watch. It is for one goroutine at a time.
type Target struct {
	client  dynamic.Interface
	call    Call
	changed func()

	life    context.Context
	end     context.CancelFunc
	watches map[source]*watcher
}

// NewTarget calls changed, from any goroutine, when something that was read is different.
func NewTarget(life context.Context, client dynamic.Interface, call Call, changed func()) *Target {
	t := &Target{client: client, call: call, changed: changed, watches: map[source]*watcher{}}
	t.life, t.end = context.WithCancel(life)
	return t
}

// Close ends every watch.
func (t *Target) Close() { t.end() }

func (t *Target) resource(place operand.Place) dynamic.ResourceInterface {
	return t.client.Resource(place.Resource()).Namespace(place.Namespace)
}

// Read returns an operand as it is now, or nil.
func (t *Target) Read(ctx context.Context, place operand.Place) (live *unstructured.Unstructured, err error) {
	// The watch comes first, so that no change falls between the two.
	if _, err := t.watched(ctx, source{place.Resource(), place.Namespace, place.Name}, operandEssence(place.Kind)); err != nil {
		return nil, err
	}
	err = t.call(ctx, func(ctx context.Context) error {
		live, err = t.resource(place).Get(ctx, place.Name, metav1.GetOptions{})
		return err
	})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("read %s: %w", place, err)
	}
	return live, nil
}

// CreateNamespace makes a namespace, which is never removed again.
func (t *Target) CreateNamespace(ctx context.Context, name string) error {
	namespace := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": name}}}
	err := t.call(ctx, func(ctx context.Context) error {
		_, err := t.client.Resource(namespaces).Create(ctx, namespace, metav1.CreateOptions{FieldManager: fieldManager})
		return err
	})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("create the namespace %s: %w", name, err)
	}
	return nil
}

package kube

import (
	"context"
	"fmt"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ReadOnce repeats the first answer to each question, for a command that asks the same for thousands of hosts.
// A failure that may pass is no answer. It is for one goroutine.
func ReadOnce(c client.Reader) client.Reader { return &onceReader{c, map[string]answer{}} }

type onceReader struct {
	live    client.Reader
	answers map[string]answer
}

type answer struct {
	object runtime.Object
	err    error
}

func (r *onceReader) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	return r.once(key.String(), into, func() error { return r.live.Get(ctx, key, into, options...) })
}

func (r *onceReader) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	asked := new(client.ListOptions).ApplyOptions(options)
	return r.once(asked.Namespace+asked.AsListOptions().String(), into, func() error { return r.live.List(ctx, into, options...) })
}

func (r *onceReader) once(question string, into runtime.Object, ask func() error) error {
	question = fmt.Sprintf("%T %s %s", into, into.GetObjectKind().GroupVersionKind(), question)
	known, asked := r.answers[question]
	if !asked {
		err := ask()
		if err == nil || apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
			r.answers[question] = answer{into.DeepCopyObject(), err}
		}
		return err
	}
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(known.object.DeepCopyObject()).Elem())
	return known.err
}

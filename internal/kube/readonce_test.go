package kube

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// echoReader answers with the question, unless the name is "missing" or "busy".
type echoReader struct{ asked int }

func (r *echoReader) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	if r.asked++; key.Name == "missing" {
		return apierrors.NewNotFound(corev1.Resource("secrets"), key.Name)
	} else if key.Name == "busy" {
		return apierrors.NewServiceUnavailable("busy")
	}
	into.SetLabels(map[string]string{"key": key.String()})
	return nil
}

func (r *echoReader) List(_ context.Context, into client.ObjectList, options ...client.ListOption) error {
	r.asked++
	asked := new(client.ListOptions).ApplyOptions(options)
	into.SetContinue(asked.Namespace + "?" + asked.AsListOptions().LabelSelector)
	return nil
}

func TestReadOnceAsksEachQuestionOnceAndSharesNoAnswer(t *testing.T) {
	live, ctx := &echoReader{}, t.Context()
	once := ReadOnce(live)
	for range 3 {
		for _, key := range []client.ObjectKey{{Namespace: "a", Name: "x"}, {Namespace: "b", Name: "x"}} {
			for _, object := range []client.Object{&corev1.Secret{}, &corev1.ConfigMap{}} {
				if err := once.Get(ctx, key, object); err != nil || object.GetLabels()["key"] != key.String() {
					t.Fatalf("%s came as %v, %v", key, object.GetLabels(), err)
				}
				object.GetLabels()["key"] = "changed"
			}
			for _, row := range []string{"1", "2"} {
				var list corev1.SecretList
				if err := once.List(ctx, &list, client.InNamespace(key.Namespace), client.MatchingLabels{"row": row}); err != nil || list.Continue != key.Namespace+"?row="+row {
					t.Fatalf("row %s of %s came as %q, %v", row, key.Namespace, list.Continue, err)
				}
			}
		}
		if err := once.Get(ctx, client.ObjectKey{Name: "missing"}, &corev1.Secret{}); !apierrors.IsNotFound(err) {
			t.Fatalf("a missing object came with %v", err)
		}
	}
	if live.asked != 9 {
		t.Errorf("nine questions were asked %d times", live.asked)
	}
}

func TestReadOnceAsksAgainAfterAFailureThatMayPass(t *testing.T) {
	live := &echoReader{}
	once := ReadOnce(live)
	for tries := 1; tries <= 2; tries++ {
		if err := once.Get(t.Context(), client.ObjectKey{Name: "busy"}, &corev1.Secret{}); err == nil || live.asked != tries {
			t.Errorf("%d tries asked %d times, and gave %v", tries, live.asked, err)
		}
	}
}

package cli

import (
	"context"
	"fmt"
	"io"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
)

// manifestOf leaves out what is the server's to say.
func manifestOf(object runtime.Object) (*unstructured.Unstructured, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	delete(fields, "status")
	return &unstructured.Unstructured{Object: fields}, err
}

func printObjects(w io.Writer, objects ...runtime.Object) error {
	for _, object := range objects {
		manifest, err := manifestOf(object)
		if err != nil {
			return err
		}
		text, err := yaml.Marshal(manifest.Object)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "---\n%s", text); err != nil {
			return err
		}
	}
	return nil
}

// applyAll tries everything as a dry run first, so that a refusal leaves nothing half done.
func applyAll(ctx context.Context, c client.Client, namespace, manager string, objects []runtime.Object) error {
	if home := (&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}); apierrors.IsNotFound(c.Get(ctx, client.ObjectKeyFromObject(home), home)) {
		if err := c.Create(ctx, home); err != nil {
			return err
		}
	}
	for _, options := range [][]client.ApplyOption{{client.DryRunAll}, nil} {
		for _, object := range objects {
			manifest, err := manifestOf(object)
			if err == nil {
				err = keepDecisions(ctx, c, manifest)
			}
			if err == nil {
				err = c.Apply(ctx, client.ApplyConfigurationFromUnstructured(manifest), append(options, client.FieldOwner(manager), client.ForceOwnership)...)
			}
			if err != nil {
				return fmt.Errorf("cannot apply the %s %s: %w", manifest.GetKind(), manifest.GetName(), err)
			}
		}
	}
	return nil
}

// keepDecisions leaves an existing host's power, name and binding as they are: a second import must not reinstall a host that was unbound.
func keepDecisions(ctx context.Context, c client.Client, manifest *unstructured.Unstructured) error {
	var existing metal3.BareMetalHost
	if manifest.GetKind() != "BareMetalHost" {
		return nil
	}
	if err := c.Get(ctx, client.ObjectKeyFromObject(manifest), &existing); err != nil {
		return client.IgnoreNotFound(err)
	}
	annotations := manifest.GetAnnotations()
	for _, name := range []string{metal3.ClusterAnnotation, metal3.HostnameAnnotation, v1alpha1.InstallProfileAnnotation} {
		if value, set := existing.Annotations[name]; set {
			annotations[name] = value
		}
	}
	manifest.SetAnnotations(annotations)
	return unstructured.SetNestedField(manifest.Object, existing.Spec.Online, "spec", "online")
}

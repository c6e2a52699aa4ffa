package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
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
func applyAll(command *cobra.Command, c client.Client, namespace, manager string, objects []runtime.Object) error {
	ctx := command.Context()
	if home := (&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}); apierrors.IsNotFound(c.Get(ctx, client.ObjectKeyFromObject(home), home)) {
		if err := c.Create(ctx, home); err != nil {
			return err
		}
		command.PrintErrf("Made the namespace %s.\n", namespace)
	}
	for _, options := range [][]client.ApplyOption{{client.DryRunAll}, nil} {
		for _, object := range objects {
			manifest, err := manifestOf(object)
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

// write prints objects, or applies them all after a dry run of all.
func (s *scope) write(command *cobra.Command, dryRun bool, objects ...runtime.Object) error {
	if dryRun {
		return printObjects(command.OutOrStdout(), objects...)
	}
	before := make([][]string, len(objects))
	for i, object := range objects {
		before[i] = storedSettings(command, s.api, object.(client.Object))
	}
	if err := applyAll(command, s.api, s.namespace, "rackwake-cli", objects); err != nil {
		return err
	}
	for i, object := range objects {
		title := object.GetObjectKind().GroupVersionKind().Kind + " " + object.(client.Object).GetName()
		say(command, "Applied the %s.", title)
		after := storedSettings(command, s.api, object.(client.Object))
		if lost := slices.DeleteFunc(before[i], func(name string) bool { return after == nil || slices.Contains(after, name) }); len(lost) > 0 {
			command.PrintErrf("Warning: the %s no longer has %s, since this command replaces what it wrote before. To keep that, run it again with all its flags.\n", title, strings.Join(lost, " or "))
		}
	}
	return nil
}

// storedSettings names an object's annotations and the fields of its spec. It is nil if there is none to read.
func storedSettings(command *cobra.Command, c client.Reader, object client.Object) (names []string) {
	stored := &unstructured.Unstructured{}
	stored.SetGroupVersionKind(object.GetObjectKind().GroupVersionKind())
	if c.Get(command.Context(), client.ObjectKeyFromObject(object), stored) != nil {
		return nil
	}
	spec, _ := stored.Object["spec"].(map[string]any)
	for field, value := range spec {
		// A flag that is left out resets these to their defaults.
		if flag := map[string]string{"join": "join", "firstBoot": "first-boot"}[field]; flag != "" && !command.Flags().Changed(flag) {
			field = fmt.Sprint(field, ": ", value)
		}
		names = append(names, "spec."+field)
	}
	for annotation := range stored.GetAnnotations() {
		names = append(names, "the annotation "+annotation)
	}
	slices.Sort(names)
	return names
}

func (s *scope) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.namespace, Name: name}
}

func (s *scope) secret(name, key string, data []byte) *corev1.Secret {
	return &corev1.Secret{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: s.meta(name), Data: map[string][]byte{key: data}}
}

// annotate sets annotations, and removes those whose value is nil.
func annotate(ctx context.Context, c client.Client, object client.Object, annotations map[string]*string) error {
	patch, err := json.Marshal(map[string]map[string]map[string]*string{"metadata": {"annotations": annotations}})
	if err != nil {
		return err
	}
	return c.Patch(ctx, object, client.RawPatch(client.Merge.Type(), patch))
}

package backup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/fleet"
	"github.com/rackwake/rackwake/internal/keyring"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/version"
)

const pageSize = 500

var (
	namespaceKind = corev1.SchemeGroupVersion.WithKind("Namespace")
	secretKind    = corev1.SchemeGroupVersion.WithKind("Secret")
	configMapKind = corev1.SchemeGroupVersion.WithKind("ConfigMap")
)

// Describe reads what the hub in a namespace says of itself.
func Describe(ctx context.Context, c client.Reader, namespace string) (Hub, error) {
	key, info := client.ObjectKey{Namespace: namespace, Name: fleet.HubConfigMap}, &corev1.ConfigMap{}
	if err := c.Get(ctx, key, info); err != nil {
		return Hub{}, fmt.Errorf("cannot read the ConfigMap %s; check that a hub runs here, and --hub-namespace: %w", key, err)
	}
	return Hub{Namespace: namespace, URL: info.Data[fleet.HubURLKey], BootURL: info.Data[fleet.HubBootURLKey], BuiltIn: strings.Fields(info.Data[fleet.HubBuiltInKey])}, nil
}

// Take reads every object as it was at one revision of the API server's store, however many writes go on.
func Take(ctx context.Context, c client.Client, namespace string) (b *Backup, err error) {
	hub, err := Describe(ctx, c, namespace)
	if err != nil {
		return nil, err
	}
	kinds, err := kube.StoredKinds(ctx, c)
	if err != nil {
		return nil, err
	}
	// The store forgets a revision after some minutes.
	err = retry.OnError(retry.DefaultRetry, apierrors.IsResourceExpired, func() error {
		b = &Backup{Header: Header{Format: Format, Release: version.Version, Taken: time.Now().UTC().Truncate(time.Second), Hub: hub}}
		return (&snapshot{Backup: b, client: c, homes: map[string]bool{namespace: true}}).take(ctx, kinds)
	})
	if err == nil && !slices.ContainsFunc(b.Objects, b.isKey) {
		err = errors.New("the hub's keys are missing, so no booted host could use this backup; restore them first")
	}
	return b, err
}

func (b *Backup) isKey(o *Object) bool {
	return o.GroupVersionKind() == secretKind && o.Namespace == b.Header.Hub.Namespace && o.Labels[keyring.Label] != ""
}

type snapshot struct {
	*Backup
	client   client.Reader
	revision string
	// homes are the namespaces that hold something of the hub's.
	homes map[string]bool
}

func (s *snapshot) take(ctx context.Context, kinds []schema.GroupVersionKind) error {
	all := func(*unstructured.Unstructured) bool { return true }
	for _, kind := range kinds {
		if err := s.list(ctx, kind, all); err != nil {
			return err
		}
	}
	// The hub labels a Secret only when it first reads it, so those of its namespaces are all taken.
	whole := maps.Clone(s.homes)
	for _, kind := range []schema.GroupVersionKind{secretKind, configMapKind} {
		for _, home := range slices.Sorted(maps.Keys(whole)) {
			if err := s.list(ctx, kind, s.portable, client.InNamespace(home)); err != nil {
				return err
			}
		}
		elsewhere := func(o *unstructured.Unstructured) bool { return !whole[o.GetNamespace()] }
		if err := s.list(ctx, kind, elsewhere, client.MatchingLabels{v1beta1.WatchLabel: "true"}); err != nil {
			return err
		}
	}
	return s.list(ctx, namespaceKind, func(o *unstructured.Unstructured) bool { return s.homes[o.GetName()] })
}

// portable leaves out what belongs to one cluster, or to one installation of the hub.
func (s *snapshot) portable(o *unstructured.Unstructured) bool {
	own := o.GetNamespace() == s.Header.Hub.Namespace
	if o.GetKind() == configMapKind.Kind {
		return !slices.Contains([]string{"kube-root-ca.crt", "openshift-service-ca.crt"}, o.GetName()) && (!own || o.GetName() != fleet.HubConfigMap)
	}
	secretType, _ := o.Object["type"].(string)
	return o.GetAnnotations()[corev1.ServiceAccountNameKey] == "" && (!own || !strings.HasPrefix(secretType, "helm.sh/"))
}

func (s *snapshot) list(ctx context.Context, kind schema.GroupVersionKind, wanted func(*unstructured.Unstructured) bool, options ...client.ListOption) error {
	// The first list sets the revision, and a continue token carries it.
	position := &client.ListOptions{Limit: pageSize}
	if s.revision != "" {
		position.Raw = &metav1.ListOptions{ResourceVersion: s.revision, ResourceVersionMatch: metav1.ResourceVersionMatchExact}
	}
	for {
		page := &unstructured.UnstructuredList{}
		page.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if err := s.client.List(ctx, page, append(options, position)...); err != nil {
			return fmt.Errorf("cannot read the objects of the kind %s: %w", kind.Kind, err)
		}
		if s.revision == "" {
			s.revision = page.GetResourceVersion()
		}
		for i := range page.Items {
			if !wanted(&page.Items[i]) {
				continue
			}
			if err := s.keep(&page.Items[i]); err != nil {
				return err
			}
		}
		if page.GetContinue() == "" {
			return nil
		}
		position = &client.ListOptions{Limit: pageSize, Continue: page.GetContinue()}
	}
}

// keep drops the status, which the hub derives, and what only this API server can use.
func (s *snapshot) keep(o *unstructured.Unstructured) error {
	if err := keepMetal3Status(o); err != nil {
		return err
	}
	delete(o.Object, "status")
	o.SetResourceVersion("")
	o.SetGeneration(0)
	// Server-side apply needs to know who set what. Nothing else does.
	fields := slices.DeleteFunc(o.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.Subresource != "" })
	if !slices.ContainsFunc(fields, func(e metav1.ManagedFieldsEntry) bool { return e.Operation == metav1.ManagedFieldsOperationApply }) {
		fields = nil
	}
	if o.SetManagedFields(fields); o.GroupVersionKind() == namespaceKind {
		delete(o.Object, "spec")
		o.SetFinalizers(nil)
		o.SetManagedFields(nil)
		o.SetOwnerReferences(nil)
	} else if o.GetNamespace() != "" {
		s.homes[o.GetNamespace()] = true
	}
	text, err := o.MarshalJSON()
	if err != nil {
		return err
	}
	object, err := decodeObject(text)
	s.Objects = append(s.Objects, object)
	return err
}

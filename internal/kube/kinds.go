package kube

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// StoredKinds returns the hub's kinds on an API server, in the versions that lose no field.
// Those that only a newer hub knows are among them.
func StoredKinds(ctx context.Context, c client.Reader) (kinds []schema.GroupVersionKind, err error) {
	ours, err := CRDs()
	if err != nil {
		return nil, err
	}
	installed := &metav1.PartialObjectMetadataList{}
	installed.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinitionList"))
	if err := c.List(ctx, installed); err != nil {
		return nil, fmt.Errorf("cannot list the CRDs: %w", err)
	}
	for _, item := range installed.Items {
		if item.Annotations[digestAnnotation] == "" && !slices.ContainsFunc(ours, func(own *apiextensionsv1.CustomResourceDefinition) bool { return own.Name == item.Name }) {
			continue
		}
		crd := &apiextensionsv1.CustomResourceDefinition{}
		if err := c.Get(ctx, client.ObjectKey{Name: item.Name}, crd); err != nil {
			return nil, fmt.Errorf("cannot read the CRD %s: %w", item.Name, err)
		}
		stored, err := apihelpers.GetCRDStorageVersion(crd)
		if err != nil {
			return nil, err
		}
		kinds = append(kinds, schema.GroupVersionKind{Group: crd.Spec.Group, Version: stored, Kind: crd.Spec.Names.Kind})
	}
	return kinds, nil
}

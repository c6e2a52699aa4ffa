package builtin

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
)

// NamespaceFinalizer keeps a deleted namespace until it is empty.
const NamespaceFinalizer = "rackwake.dev/namespace-content"

// SystemNamespaces lists the namespaces that always exist.
func SystemNamespaces() []string {
	return []string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic}
}

var namespaces = &kind{
	version: corev1.SchemeGroupVersion, plural: "namespaces", shortNames: []string{"ns"},
	object: &corev1.Namespace{}, list: &corev1.NamespaceList{},
	validName: apivalidation.ValidateNamespaceName,
	columns:   []string{"Status"},
	cells:     func(obj object) []string { return []string{string(obj.(*corev1.Namespace).Status.Phase)} },
	fields: func(obj object) fields.Set {
		return fields.Set{"status.phase": string(obj.(*corev1.Namespace).Status.Phase)}
	},
	prepare:      prepareNamespace,
	beforeDelete: func(obj object) { obj.(*corev1.Namespace).Status.Phase = corev1.NamespaceTerminating },
	subresources: map[string]func(from, to object){
		"status": func(from, to object) { to.(*corev1.Namespace).Status = from.(*corev1.Namespace).Status },
	},
}

func prepareNamespace(_ context.Context, obj, old object) {
	ns := obj.(*corev1.Namespace)
	metav1.SetMetaDataLabel(&ns.ObjectMeta, corev1.LabelMetadataName, ns.Name)
	if old != nil && old.GetDeletionTimestamp() != nil {
		ns.Status.Phase = corev1.NamespaceTerminating
		return
	}
	ns.Status.Phase = corev1.NamespaceActive
	// Put back on every write, as a replace would drop it and strand the content.
	if !slices.Contains(ns.Finalizers, NamespaceFinalizer) {
		ns.Finalizers = append(ns.Finalizers, NamespaceFinalizer)
	}
}

// Package builtin serves the kinds of Kubernetes itself that a hub needs, on a generic API server.
package builtin

import (
	"context"
	"reflect"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

type object interface {
	runtime.Object
	metav1.Object
}

// kind describes one built-in kind. Its hooks are optional, and get a nil old on create.
type kind struct {
	version      schema.GroupVersion
	plural       string
	shortNames   []string
	object       object
	list         runtime.Object
	namespaced   bool
	validName    apivalidation.ValidateNameFunc
	ttlSeconds   uint64
	columns      []string
	cells        func(obj object) []string
	fields       func(obj object) fields.Set
	prepare      func(ctx context.Context, obj, old object)
	validate     func(obj, old object) field.ErrorList
	beforeDelete func(obj object)
	// subresources maps a name to a function that copies the part it may change.
	subresources map[string]func(from, to object)
}

func (k *kind) name() string { return reflect.TypeOf(k.object).Elem().Name() }

func (k *kind) singular() string { return strings.ToLower(k.name()) }

var kinds = []*kind{namespaces, secrets, configMaps, events, nodes, leases, signingRequests}

var leases = &kind{
	version: coordinationv1.SchemeGroupVersion, plural: "leases", namespaced: true,
	object: &coordinationv1.Lease{}, list: &coordinationv1.LeaseList{},
	columns: []string{"Holder"},
	cells: func(obj object) []string {
		return []string{ptr.Deref(obj.(*coordinationv1.Lease).Spec.HolderIdentity, "")}
	},
}

// Resource names a served kind.
type Resource struct {
	schema.GroupVersionResource
	Kind       string
	Namespaced bool
}

// Resources lists the built-in kinds. Events appear once, under the core group.
func Resources() []Resource {
	var all []Resource
	for _, k := range kinds {
		all = append(all, Resource{k.version.WithResource(k.plural), k.name(), k.namespaced})
	}
	return all
}

// anyPathSegment accepts every name that a URL can hold.
func anyPathSegment(name string, prefix bool) []string {
	if prefix {
		return content.IsPathSegmentPrefix(name)
	}
	return content.IsPathSegmentName(name)
}

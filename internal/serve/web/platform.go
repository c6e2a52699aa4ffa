package web

import (
	"context"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/operand"
)

type platformView struct {
	Stacks   []stackView   `json:"stacks"`
	Versions []versionView `json:"versions"`
}

type stackView struct {
	Name     string             `json:"name"`
	Health   string             `json:"health"`
	Message  string             `json:"message,omitempty"`
	Operands []operand.Standing `json:"operands"`
}

type versionView struct {
	Name      string `json:"name"`
	Generator string `json:"generator"`
	Created   string `json:"created"`
	Diff      string `json:"diff"`
}

// absent reports whether a list is merely not there for this user.
func absent(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || meta.IsNoMatchError(err)
}

// listAllowed fills a list from every namespace in which the user may list its kind.
// The hub reads only which namespaces have any, so that nothing large is fetched for a user who may not see it.
func (s *Server) listAllowed(ctx context.Context, u user, list client.ObjectList) error {
	if err := u.List(ctx, list); !apierrors.IsForbidden(err) {
		return err
	}
	kind, err := s.Own.GroupVersionKindFor(list)
	if err != nil {
		return err
	}
	var names metav1.PartialObjectMetadataList
	names.SetGroupVersionKind(kind)
	if err := s.Own.List(ctx, &names); err != nil {
		return err
	}
	namespaces := sets.New[string]()
	for _, name := range names.Items {
		namespaces.Insert(name.Namespace)
	}
	var items []runtime.Object
	for _, namespace := range sets.List(namespaces) {
		part := list.DeepCopyObject().(client.ObjectList)
		if err := u.List(ctx, part, client.InNamespace(namespace)); err != nil && !apierrors.IsForbidden(err) {
			return err
		}
		more, err := meta.ExtractList(part)
		if err != nil {
			return err
		}
		items = append(items, more...)
	}
	return meta.SetList(list, items)
}

func (s *Server) platform(ctx context.Context, u user, _ *http.Request) (view platformView, err error) {
	var stacks hcov1.HyperConvergedList
	if err := s.listAllowed(ctx, u, &stacks); err != nil && !absent(err) {
		return view, err
	}
	for _, stack := range stacks.Items {
		shown := stackView{Name: stack.Namespace + "/" + stack.Name, Health: stack.Status.SystemHealthStatus, Operands: operand.Standings(&stack.Status)}
		if last := meta.FindStatusCondition(stack.Status.Conditions, hcov1.ConditionReconcileComplete); last != nil && last.Status != metav1.ConditionTrue {
			shown.Message = last.Message
		}
		view.Stacks = append(view.Stacks, shown)
	}
	var versions ospv1.OpenStackConfigVersionList
	if err := s.listAllowed(ctx, u, &versions); err != nil && !absent(err) {
		return view, err
	}
	for _, version := range versions.Items {
		view.Versions = append(view.Versions, versionView{version.GetNamespace() + "/" + version.GetName(), version.Spec.ConfigGeneratorName, version.GetCreationTimestamp().UTC().Format(time.RFC3339), version.Spec.Diff})
	}
	return view, nil
}

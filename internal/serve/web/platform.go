package web

import (
	"context"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

// stacks lists as the hub, since a user with one namespace cannot list them all, and then drops what the user may not list.
func (s *Server) stacks(ctx context.Context, u user) ([]*hcov1.HyperConverged, error) {
	var list hcov1.HyperConvergedList
	if err := s.Own.List(ctx, &list); err != nil {
		return nil, err
	}
	all := make([]*hcov1.HyperConverged, len(list.Items))
	for i := range all {
		all[i] = &list.Items[i]
	}
	return visible(ctx, &s.rights, u, all, &hcov1.HyperConvergedList{})
}

func (s *Server) platform(ctx context.Context, u user, _ *http.Request) (view platformView, err error) {
	stacks, err := s.stacks(ctx, u)
	if err != nil && !absent(err) {
		return view, err
	}
	for _, stack := range stacks {
		shown := stackView{Name: stack.Namespace + "/" + stack.Name, Health: stack.Status.SystemHealthStatus, Operands: operand.Standings(&stack.Status)}
		if last := meta.FindStatusCondition(stack.Status.Conditions, hcov1.ConditionReconcileComplete); last != nil && last.Status != metav1.ConditionTrue {
			shown.Message = last.Message
		}
		view.Stacks = append(view.Stacks, shown)
	}
	var versions ospv1.OpenStackConfigVersionList
	if err := u.List(ctx, &versions); err != nil && !absent(err) {
		return view, err
	}
	for _, version := range versions.Items {
		view.Versions = append(view.Versions, versionView{version.GetNamespace() + "/" + version.GetName(), version.Spec.ConfigGeneratorName, version.GetCreationTimestamp().UTC().Format(time.RFC3339), version.Spec.Diff})
	}
	return view, nil
}

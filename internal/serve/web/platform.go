package web

import (
	"context"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
)

type platformView struct {
	Stacks   []stackView   `json:"stacks"`
	Versions []versionView `json:"versions"`
}

type stackView struct {
	Name     string        `json:"name"`
	Health   string        `json:"health"`
	Operands []operandView `json:"operands"`
}

type operandView struct {
	Kind    string `json:"kind"`
	Health  string `json:"health"`
	Message string `json:"message,omitempty"`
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

func (s *Server) platform(ctx context.Context, u user, _ *http.Request) (view platformView, err error) {
	var stacks hcov1.HyperConvergedList
	if err := u.List(ctx, &stacks); err != nil && !absent(err) {
		return view, err
	}
	for _, stack := range stacks.Items {
		shown := stackView{Name: stack.Namespace + "/" + stack.Name, Health: stack.Status.SystemHealthStatus}
		for _, ref := range stack.Status.RelatedObjects {
			if ref.APIVersion == "v1" {
				continue
			}
			operand := &unstructured.Unstructured{Object: map[string]any{"apiVersion": ref.APIVersion, "kind": ref.Kind}}
			if u.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, operand) != nil {
				shown.Operands = append(shown.Operands, operandView{ref.Kind, "unknown", "It is on another cluster, or you may not read it."})
			} else {
				shown.Operands = append(shown.Operands, healthOf(operand))
			}
		}
		view.Stacks = append(view.Stacks, shown)
	}
	versions := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "osp-director.openstack.org/v1beta1", "kind": "OpenStackConfigVersionList"}}
	if err := u.List(ctx, versions); err != nil && !absent(err) {
		return view, err
	}
	for _, version := range versions.Items {
		spec, _, _ := unstructured.NestedStringMap(version.Object, "spec") // Another shape shows as empty.
		view.Versions = append(view.Versions, versionView{version.GetNamespace() + "/" + version.GetName(), spec["configGeneratorName"], version.GetCreationTimestamp().UTC().Format(time.RFC3339), spec["diff"]})
	}
	return view, nil
}

func healthOf(operand *unstructured.Unstructured) operandView {
	conditions, _, _ := unstructured.NestedSlice(operand.Object, "status", "conditions") // Another shape counts as none.
	for _, rule := range [][3]string{{"Degraded", "True", "error"}, {"Progressing", "True", "warning"}, {"Available", "False", "error"}, {"Available", "True", "healthy"}} {
		for _, entry := range conditions {
			if condition, _ := entry.(map[string]any); condition["type"] == rule[0] && condition["status"] == rule[1] {
				message, _ := condition["message"].(string)
				return operandView{operand.GetKind(), rule[2], fmt.Sprintf("%s is %s. %s", rule[0], rule[1], message)}
			}
		}
	}
	return operandView{operand.GetKind(), "unknown", "It reports no conditions."}
}

package stack

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	"github.com/rackwake/rackwake/internal/operand"
)

var (
	definitions = apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")
	namespaces  = corev1.SchemeGroupVersion.WithResource("namespaces")
	nodes       = corev1.SchemeGroupVersion.WithResource("nodes")
	openShift   = schema.GroupVersion{Group: "config.openshift.io", Version: "v1"}
)

// Kinds finds out which kinds of operand are served, which is all that an uninstall needs.
func (t *Target) Kinds(ctx context.Context, id operand.Identity) (operand.Cluster, error) {
	cluster := operand.Cluster{Served: map[*operand.Kind]string{}}
	for _, kind := range operand.Kinds {
		served := kind.Versions
		if kind.Operator != "" {
			var err error
			if served, err = t.servedVersions(ctx, kind.CRDName()); err != nil {
				return cluster, err
			}
		}
		cluster.Served[kind] = kind.Best(served)
	}
	// The embedded API server has no PriorityClass.
	for _, place := range operand.Places(id, cluster) {
		if place.Kind == operand.PriorityClass {
			if _, err := t.watched(ctx, source{place.Resource(), "", place.Name}, operandEssence(place.Kind)); apierrors.IsNotFound(err) {
				delete(cluster.Served, place.Kind)
			} else if err != nil {
				return cluster, err
			}
		}
	}
	return cluster, nil
}

// Survey gathers the facts that decide a model's operands.
func (t *Target) Survey(ctx context.Context, model *operand.Model) (operand.Cluster, error) {
	cluster, err := t.Kinds(ctx, model.Identity)
	if err != nil {
		return cluster, err
	}
	if cluster.Nodes, err = watchedAs(ctx, t, source{resource: nodes}, nodeEssence); err != nil {
		return cluster, err
	}
	cluster.Namespaces = map[string]bool{}
	for _, name := range append(model.Namespaces(), model.Site.Namespace) {
		active, err := watchedAs(ctx, t, source{resource: namespaces, name: name}, func(n *unstructured.Unstructured) bool { return n.GetDeletionTimestamp() == nil })
		if err != nil {
			return cluster, err
		}
		cluster.Namespaces[name] = slices.Contains(active, true)
	}
	if cluster.TLSProfile, cluster.OpenShift, err = openShiftSetting(ctx, t, "apiservers", tlsEssence); err != nil {
		return cluster, err
	}
	cluster.BaseDomain, _, err = openShiftSetting(ctx, t, "dnses", func(dns *unstructured.Unstructured) string { return text(dns.Object, "spec", "baseDomain") })
	return cluster, err
}

// openShiftSetting reads one of the objects named "cluster" that configure OpenShift.
func openShiftSetting[T any](ctx context.Context, t *Target, plural string, pick func(*unstructured.Unstructured) T) (value T, served bool, err error) {
	versions, err := t.servedVersions(ctx, plural+"."+openShift.Group)
	if !slices.Contains(versions, openShift.Version) {
		return value, false, err
	}
	found, err := watchedAs(ctx, t, source{resource: openShift.WithResource(plural), name: "cluster"}, pick)
	if len(found) > 0 {
		value = found[0]
	}
	return value, true, err
}

// OwnStack names a HyperConverged on the cluster itself that some controller there is at work on, if there is one.
func (t *Target) OwnStack(ctx context.Context) (string, error) {
	versions, err := t.servedVersions(ctx, hcov1.CRDName)
	if len(versions) == 0 {
		return "", err
	}
	resource := schema.GroupVersionResource{Group: hcov1.GroupVersion.Group, Version: versions[0], Resource: "hyperconvergeds"}
	names, err := watchedAs(ctx, t, source{resource: resource}, func(object *unstructured.Unstructured) string {
		if object.GetAnnotations()[hcov1.ClusterAnnotation] != "" || !slices.Contains(object.GetFinalizers(), hcov1.Finalizer) {
			return ""
		}
		return object.GetNamespace() + "/" + object.GetName()
	})
	return slices.Max(append(names, "")), err
}

// definition is the essence of a CRD. A new schema is news, since it may prune less.
type definition struct {
	served     []string
	uid        types.UID
	generation int64
}

func (t *Target) servedVersions(ctx context.Context, crdName string) ([]string, error) {
	found, err := watchedAs(ctx, t, source{resource: definitions, name: crdName}, func(crd *unstructured.Unstructured) definition {
		d := definition{uid: crd.GetUID(), generation: crd.GetGeneration()}
		established := slices.ContainsFunc(objects(crd.Object, "status", "conditions"), func(c map[string]any) bool {
			return c["type"] == string(apiextensionsv1.Established) && c["status"] == string(apiextensionsv1.ConditionTrue)
		})
		for _, version := range objects(crd.Object, "spec", "versions") {
			if established && crd.GetDeletionTimestamp() == nil && version["served"] == true {
				d.served = append(d.served, text(version, "name"))
			}
		}
		return d
	})
	if len(found) == 0 {
		return nil, err
	}
	return found[0].served, nil
}

func nodeEssence(node *unstructured.Unstructured) operand.Node {
	labels := node.GetLabels()
	return operand.Node{Labels: labels, Architecture: cmp.Or(text(node.Object, "status", "nodeInfo", "architecture"), labels[corev1.LabelArchStable])}
}

func tlsEssence(apiServer *unstructured.Unstructured) *hcov1.TLSProfile {
	fields, found, _ := unstructured.NestedMap(apiServer.Object, "spec", "tlsSecurityProfile")
	profile := &hcov1.TLSProfile{}
	if !found || runtime.DefaultUnstructuredConverter.FromUnstructured(fields, profile) != nil {
		return nil
	}
	return profile
}

func operandEssence(kind *operand.Kind) essence {
	return func(live *unstructured.Unstructured) any {
		return []any{Managed(kind, live), live.GetUID(), live.GetDeletionTimestamp(), operand.OwnConditions(live), operand.ReportedVersion(kind, live)}
	}
}

func text(object map[string]any, path ...string) string {
	value, _, _ := unstructured.NestedString(object, path...)
	return value
}

func objects(object map[string]any, path ...string) []map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	items, _ := value.([]any)
	list := make([]map[string]any, len(items))
	for i, item := range items {
		list[i], _ = item.(map[string]any)
	}
	return list
}

// Domain is the base domain of a target cluster that does not state its own.
func Domain(deployment *hivev1.ClusterDeployment) string {
	return deployment.Spec.ClusterName + "." + deployment.Spec.BaseDomain
}

package operand

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
)

// AppLabel holds the HyperConverged's name on each operand.
const AppLabel = "app"

const (
	partOf = "hyperconverged-cluster"

	componentCompute, componentStorage  = "compute", "storage"
	componentNetwork, componentSchedule = "network", "schedule"

	// In the catalogue these stand for the stack's namespace and the object's name.
	ownNamespace, ownName = "$NS", "$N"
)

// slot is one operand that a stack can have.
type slot struct {
	kind                       *Kind
	namespace, name, component string
	// content gives the fields that we own, or nil when the operand is not wanted.
	content func(renderer, Place) paths
}

// catalogue lists every operand, in the order that they are handled.
var catalogue = []slot{
	{PriorityClass, "", "kubevirt-cluster-critical", componentCompute, whole(renderer.priorityClass)},
	{ConfigMap, ownNamespace, "kubevirt-config", componentCompute, whole(renderer.oldKubeVirtConfig)},
	{ConfigMap, ownNamespace, "kubevirt-storage-class-defaults", componentStorage, whole(renderer.storageDefaults)},
	{KubeVirt, ownNamespace, "kubevirt-$N", componentCompute, specs(renderer.kubeVirt, emptySpec)},
	{CDI, "", "cdi-$N", componentStorage, specs(renderer.cdi, emptySpec)},
	{NetworkAddons, "", "cluster", componentNetwork, specs(renderer.networkAddons, renderer.oldNetworkAddons)},
	{SSP, ownNamespace, "ssp-$N", componentSchedule, renderer.sspIfItsNamespaceExists},
	{CommonTemplates, openShiftNamespace, "common-templates-$N", componentSchedule, unlessSSP(emptySpec)},
	{NodeLabeller, ownNamespace, "node-labeller-$N", componentSchedule, unlessSSP(renderer.nodeLabeller)},
	{TemplateValidator, ownNamespace, "template-validator-$N", componentSchedule, unlessSSP(emptySpec)},
	{MetricsAggregation, ownNamespace, "metrics-aggregation-$N", componentSchedule, unlessSSP(emptySpec)},
	{ConfigMap, ownNamespace, "v2v-vmware", componentStorage, whole(renderer.vmwareImport)},
}

func (s slot) place(id Identity, cluster Cluster) Place {
	return Place{
		Kind: s.kind, Version: cluster.Served[s.kind],
		Namespace: strings.Replace(s.namespace, ownNamespace, id.Site.Namespace, 1), Name: strings.Replace(s.name, ownName, id.Name, 1),
	}
}

// Places lists everywhere on a cluster that a stack can have an operand, wanted now or not.
func Places(id Identity, cluster Cluster) []Place {
	var places []Place
	for _, s := range catalogue {
		if place := s.place(id, cluster); place.Version != "" {
			places = append(places, place)
		}
	}
	return places
}

// Operand is one wanted object.
type Operand struct {
	Place
	Object *unstructured.Unstructured
	// Unset lists annotations that we set in other configurations, and so must remove.
	Unset   []string
	Patched bool
	// Unpatched is the spec before the patch, if there is one.
	Unpatched map[string]any
}

// Plan is what a stack should consist of.
type Plan struct {
	Operands []Operand
	// Missing lists the required kinds that are not served.
	Missing []*Kind
	// Skipped says which optional operands are left out, and why.
	Skipped []string
	// Warnings say what in the spec has no effect.
	Warnings []string
	// Failures concern operands that could not be rendered, and do not stop the others.
	Failures []error

	NodeInfo       hcov1.NodeInfo
	ImportSchedule string
	Imports        []hcov1.ImportTemplateStatus
}

type renderer struct {
	*Model
	cluster  Cluster
	settings Settings
	security tlsChoice
	plan     *Plan
}

// Render returns the operands that a model asks of a cluster. It fails if a patch does not apply.
func Render(m *Model, cluster Cluster, settings Settings) (*Plan, error) {
	plan := &Plan{NodeInfo: cluster.nodeInfo(m.workload), ImportSchedule: m.importSchedule}
	r := renderer{Model: m, cluster: cluster, settings: settings, security: chooseTLS(m.tls, cluster.TLSProfile), plan: plan}
	for _, s := range catalogue {
		place := s.place(m.Identity, cluster)
		if place.Version == "" {
			r.noteAbsent(s.kind)
			continue
		}
		content := s.content(r, place)
		if content == nil {
			continue
		}
		operand, err := r.operand(place, s.component, content)
		if err != nil {
			return nil, err
		}
		plan.Operands = append(plan.Operands, operand)
	}
	if len(m.Ignored) > 0 {
		plan.Warnings = append(plan.Warnings, "Rackwake does not implement these, so they have no effect: "+strings.Join(m.Ignored, ", "))
	}
	if len(m.replaced) > 0 {
		plan.Warnings = append(plan.Warnings, "These have no effect, since their grouped twins replace them whole: "+strings.Join(m.replaced, ", "))
	}
	if len(m.modernFields) > 0 && (cluster.old(KubeVirt) || cluster.old(CDI) || cluster.old(NetworkAddons)) {
		plan.Warnings = append(plan.Warnings, "These have no effect on operands of the 2019 generation: "+strings.Join(m.modernFields, ", "))
	}
	return plan, nil
}

func (r renderer) operand(place Place, component string, content paths) (Operand, error) {
	object := &unstructured.Unstructured{Object: content.tree()}
	object.SetGroupVersionKind(place.Resource().GroupVersion().WithKind(place.Kind.Name))
	operand := Operand{Place: place, Object: object, Patched: len(r.patches[place.Kind]) > 0}
	if operand.Patched {
		operand.Unpatched, _, _ = unstructured.NestedMap(object.Object, "spec") // Every kind with a patch annotation has one.
		if err := applyPatch(place.Kind, r.patches[place.Kind], object); err != nil {
			return Operand{}, BadPatch(place.Kind, err)
		}
	}
	annotations := map[string]string{hcov1.OwnerAnnotation: r.Owner}
	switch {
	case place.Old():
	case place.Kind == CDI:
		annotations["cdi.kubevirt.io/configAuthority"] = ""
	case place.Kind == KubeVirt && r.gates[gateAlignCPUs]:
		annotations[evenParityAnnotation] = ""
	case place.Kind == KubeVirt:
		operand.Unset = []string{evenParityAnnotation}
	}
	object.SetNamespace(place.Namespace)
	object.SetName(place.Name)
	object.SetLabels(map[string]string{
		AppLabel:                       r.Name,
		"app.kubernetes.io/managed-by": "hco-operator",
		"app.kubernetes.io/part-of":    partOf,
		"app.kubernetes.io/version":    r.settings.Version,
		"app.kubernetes.io/component":  component,
	})
	annotations[hcov1.WantedAnnotation] = fmt.Sprintf("%.8x", sha256.Sum256(encode(object.Object)))
	object.SetAnnotations(annotations)
	return operand, nil
}

func (r renderer) noteAbsent(kind *Kind) {
	switch {
	case kind.Required:
		r.plan.Missing = append(r.plan.Missing, kind)
	case kind == NetworkAddons || kind == SSP && !r.cluster.servesBundles():
		r.skip(kind, "install %s, which brings the CRD %s", kind.Operator, kind.CRDName())
	}
}

func (r renderer) skip(kind *Kind, format string, args ...any) {
	r.plan.Skipped = append(r.plan.Skipped, kind.Name+" is skipped: "+fmt.Sprintf(format, args...))
}

func (c Cluster) servesBundles() bool {
	return c.old(CommonTemplates) || c.old(NodeLabeller) || c.old(TemplateValidator) || c.old(MetricsAggregation)
}

func whole(content func(renderer) paths) func(renderer, Place) paths {
	return func(r renderer, _ Place) paths { return content(r) }
}

func emptySpec(renderer) paths { return paths{} }

func specs(current, old func(renderer) paths) func(renderer, Place) paths {
	return func(r renderer, place Place) paths {
		if place.Old() {
			return paths{"spec": old(r)}
		}
		return paths{"spec": current(r)}
	}
}

func unlessSSP(spec func(renderer) paths) func(renderer, Place) paths {
	return func(r renderer, place Place) paths {
		if r.cluster.Served[SSP] != "" {
			return nil
		}
		if place.Kind == CommonTemplates && !r.cluster.Namespaces[place.Namespace] {
			r.skip(place.Kind, "create the namespace %s", place.Namespace)
			return nil
		}
		return paths{"spec": spec(r)}
	}
}

func (r renderer) sspIfItsNamespaceExists(Place) paths {
	if namespace := r.sources.CommonTemplatesNamespace; !r.cluster.Namespaces[namespace] {
		r.skip(SSP, "create the namespace %s for its templates, or name another in commonTemplatesNamespace", namespace)
		return nil
	}
	r.plan.Imports = r.imports()
	return paths{"spec": r.ssp()}
}

func (r renderer) priorityClass() paths {
	if r.cluster.old(KubeVirt) {
		return nil
	}
	return paths{"value": 1_000_000_000, "description": "Keeps KubeVirt's own pods from being preempted."}
}

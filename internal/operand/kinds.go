// Package operand turns a HyperConverged into the objects that configure a
// virtualization stack, and their health into its conditions. It does no I/O.
package operand

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind describes one kind of operand.
type Kind struct {
	Name, Group, Plural string
	// Versions are in order of preference. With only OldVersion served, the operand gets 2019's content.
	Versions   []string
	OldVersion string
	// Content lists the top-level fields that we own. A change to Immutable needs a new object.
	Content   []string
	Immutable string
	// Operator names what installs the kind, and is empty for Kubernetes' own.
	// Only kinds with an operator have conditions.
	Operator string
	// Required kinds hold workloads: the stack needs them, and they are removed last.
	Required        bool
	PatchAnnotation string
	// VersionField is where in its status an operand reports its release.
	VersionField string
}

var specOnly = []string{"spec"}

// The kinds of operand.
var (
	PriorityClass = &Kind{
		Name: "PriorityClass", Group: "scheduling.k8s.io", Plural: "priorityclasses", Versions: []string{"v1"},
		Content: []string{"value", "globalDefault", "description"}, Immutable: "value",
	}
	ConfigMap = &Kind{Name: "ConfigMap", Plural: "configmaps", Versions: []string{"v1"}, Content: []string{"data"}}
	KubeVirt  = &Kind{
		Name: "KubeVirt", Group: "kubevirt.io", Plural: "kubevirts", Versions: []string{"v1", "v1alpha3"}, OldVersion: "v1alpha3",
		Content: specOnly, Operator: "the KubeVirt operator", Required: true,
		PatchAnnotation: "kubevirt.kubevirt.io/jsonpatch", VersionField: "observedKubeVirtVersion",
	}
	CDI = &Kind{
		Name: "CDI", Group: "cdi.kubevirt.io", Plural: "cdis", Versions: []string{"v1beta1", "v1alpha1"}, OldVersion: "v1alpha1",
		Content: specOnly, Operator: "the Containerized Data Importer operator", Required: true,
		PatchAnnotation: "containerizeddataimporter.kubevirt.io/jsonpatch", VersionField: "observedVersion",
	}
	NetworkAddons = &Kind{
		Name: "NetworkAddonsConfig", Group: "networkaddonsoperator.network.kubevirt.io", Plural: "networkaddonsconfigs",
		Versions: []string{"v1", "v1alpha1"}, OldVersion: "v1alpha1", Content: specOnly, Operator: "the Cluster Network Addons operator",
		PatchAnnotation: "networkaddonsconfigs.kubevirt.io/jsonpatch", VersionField: "observedVersion",
	}
	SSP = &Kind{
		Name: "SSP", Group: "ssp.kubevirt.io", Plural: "ssps", Versions: []string{"v1beta3", "v1beta2"},
		Content: specOnly, Operator: "the SSP operator", PatchAnnotation: "ssp.kubevirt.io/jsonpatch", VersionField: "observedVersion",
	}
	CommonTemplates    = bundle("KubevirtCommonTemplatesBundle", "kubevirtcommontemplatesbundles")
	NodeLabeller       = bundle("KubevirtNodeLabellerBundle", "kubevirtnodelabellerbundles")
	TemplateValidator  = bundle("KubevirtTemplateValidator", "kubevirttemplatevalidators")
	MetricsAggregation = bundle("KubevirtMetricsAggregation", "kubevirtmetricsaggregations")
)

// Kinds lists every kind of operand.
var Kinds = []*Kind{PriorityClass, ConfigMap, KubeVirt, CDI, NetworkAddons, SSP, CommonTemplates, NodeLabeller, TemplateValidator, MetricsAggregation}

func bundle(name, plural string) *Kind {
	return &Kind{
		Name: name, Group: "kubevirt.io", Plural: plural, Versions: []string{"v1"}, OldVersion: "v1",
		Content: specOnly, Operator: "the SSP operator",
	}
}

// CRDName is the name of the kind's definition.
func (k *Kind) CRDName() string { return k.Plural + "." + k.Group }

// Best returns the preferred of the served versions, or nothing.
func (k *Kind) Best(served []string) string {
	for _, version := range k.Versions {
		if slices.Contains(served, version) {
			return version
		}
	}
	return ""
}

// Place is where an operand lives.
type Place struct {
	Kind                     *Kind
	Version, Namespace, Name string
}

// Resource is the place's address in the API.
func (p Place) Resource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: p.Kind.Group, Version: p.Version, Resource: p.Kind.Plural}
}

// Old reports whether the operand is of the 2019 generation.
func (p Place) Old() bool { return p.Version == p.Kind.OldVersion }

func (p Place) String() string {
	if p.Namespace == "" {
		return p.Kind.Name + " " + p.Name
	}
	return p.Kind.Name + " " + p.Namespace + "/" + p.Name
}

package hyperconverged_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
	lab "github.com/rackwake/rackwake/internal/lab/cluster"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/operand"
	"github.com/rackwake/rackwake/internal/testenv"
)

var (
	priorityClass = operand.Place{Kind: operand.PriorityClass, Version: "v1", Name: "kubevirt-cluster-critical"}

	everyVariable = map[string]string{
		"KVM_EMULATION": "true", "CONVERSION_CONTAINER": "example.com/v2v", "VMWARE_CONTAINER": "example.com/vmware", "HCO_KV_IO_VERSION": "1.20.0",
		"SMBIOS": "{family: a, manufacturer: b, product: c, sku: d, version: e}", "MACHINETYPE": "q35", "ARM64_MACHINETYPE": "virt", "S390X_MACHINETYPE": "s390-ccw-virtio",
	}
)

func published(t *testing.T, pattern string, least int) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(testenv.ConformanceData(t), "platform", pattern))
	if err != nil || len(paths) < least {
		t.Fatalf("%s matches %q (%v), want %d or more", pattern, paths, err, least)
	}
	return paths
}

func placesOf(object *hcov1.HyperConverged) (places []operand.Place) {
	for _, r := range object.Status.RelatedObjects {
		kind := operand.Kinds[slices.IndexFunc(operand.Kinds, func(k *operand.Kind) bool { return k.Name == r.Kind })]
		places = append(places, operand.Place{Kind: kind, Version: r.GroupVersionKind().Version, Namespace: r.Namespace, Name: r.Name})
	}
	return places
}

// cycle takes a manifest, as it is written, to Available and a settled state, and then uninstalls it.
func (h *hub) cycle(path, wantKinds string, settled func([]operand.Place)) {
	h.t.Helper()
	h.t.Log(filepath.Base(path))
	object := decode(h.t, readFile(h.t, path))
	object.SetNamespace(namespace)
	must.Succeed(h.t, h.client.Create(h.t.Context(), object))
	name := object.GetName()
	stored := h.await(name, "ReconcileComplete", "True")
	if got := related(stored); got != wantKinds {
		h.t.Fatalf("the operands are %s", got)
	}
	places := placesOf(stored)
	h.reportHealthy(slices.DeleteFunc(slices.Clone(places), func(p operand.Place) bool { return p.Kind.Operator == "" })...)
	h.await(name, "Available", "True")
	h.awaitQuiet()
	h.edit(name, "metadata: {annotations: {note: one}}")
	if writes := writesIn(h.awaitWork(places[0])); len(writes) > 0 {
		h.t.Errorf("a pass with nothing to do caused %q", writes)
	}
	if settled != nil {
		settled(places)
	}
	h.remove(name)
	h.awaitGone(name)
	h.expectUntouched("", places...)
}

func TestSamplesAgainstTheCurrentCRDs(t *testing.T) {
	t.Parallel()
	samples := append(published(t, "samples/hco-*.yaml", 6), "../../internal/operand/testdata/grouped.yaml", "../../internal/operand/testdata/flat.yaml")
	c, _ := stock(t, lab.Options{Controllers: true})
	for _, place := range current {
		crd := &apiextensionsv1.CustomResourceDefinition{}
		must.Succeed(t, yaml.Unmarshal([]byte(readFile(t, published(t, "crds/current/"+place.Kind.Plural+".yaml", 1)[0])), crd))
		c.installCRD(crd)
	}
	h := newHub(c).start(nil)
	for _, path := range samples {
		h.cycle(path, "PriorityClass KubeVirt CDI NetworkAddonsConfig SSP", nil)
	}
	h.stop()
	h.start(everyVariable).cycle(samples[0], "PriorityClass KubeVirt CDI NetworkAddonsConfig SSP ConfigMap", nil)

	t.Log("Each TLS profile is valid, and the strictness that all this relies on is real.")
	h.settle("", "")
	for _, profile := range []string{"type: Old", "type: Modern", "type: Custom, custom: {minTLSVersion: VersionTLS11, ciphers: [ECDHE-RSA-AES128-GCM-SHA256]}"} {
		h.edit("hco", "spec: {tlsSecurityProfile: {"+profile+"}}")
		h.await("hco", "ReconcileComplete", "True")
	}
	h.edit("hco", `metadata: {annotations: {kubevirt.kubevirt.io/jsonpatch: '[{"op": "add", "path": "/spec/unheardOf", "value": 1}]'}}`)
	h.await("hco", "ReconcileComplete", "False/ReconcileFailed", `unknown field "spec.unheardOf"`)
}

func TestSamplesAgainstTheCRDsOf2019(t *testing.T) {
	t.Parallel()
	samples, definitions := published(t, "samples/hco-*.yaml", 6), published(t, "crds/2019/*.yaml", 8)
	c, _ := stock(t, lab.Options{Controllers: true})
	for _, path := range definitions {
		var old apiextensionsv1beta1.CustomResourceDefinition
		must.Succeed(t, yaml.Unmarshal([]byte(readFile(t, path)), &old))
		if old.Name == hcov1.CRDName {
			continue
		}
		// That API has gone, so this is the same definition in today's.
		crd := looseCRD(operand.Place{Kind: &operand.Kind{Name: old.Spec.Names.Kind, Plural: old.Spec.Names.Plural, Group: old.Spec.Group}, Version: old.Spec.Version})
		if crd.Spec.Scope = apiextensionsv1.ResourceScope(old.Spec.Scope); old.Spec.Subresources == nil {
			crd.Spec.Versions[0].Subresources = nil
		}
		c.installCRD(crd)
	}
	const kinds = "ConfigMap ConfigMap KubeVirt CDI NetworkAddonsConfig KubevirtCommonTemplatesBundle KubevirtNodeLabellerBundle " +
		"KubevirtTemplateValidator KubevirtMetricsAggregation ConfigMap"
	h := newHub(c).start(everyVariable)
	for _, path := range samples {
		h.cycle(path, kinds, func(places []operand.Place) {
			for _, place := range places {
				live := h.get(place)
				if (len(live.GetOwnerReferences()) == 1) != (place.Namespace == namespace) {
					t.Errorf("%s has the owners %v", place, live.GetOwnerReferences())
				}
				content := place.Kind.Content[0]
				h.patch(place, content+": {extra: edit}")
				h.awaitField(place, content+".extra", "<nil>")
				must.Succeed(t, h.resource(place).Delete(t.Context(), place.Name, metav1.DeleteOptions{}))
				h.awaitField(place, content, fmt.Sprint(live.Object[content]))
			}
		})
	}
}

// TestOperatorsRefusalBlocksTheUninstall has an admission policy stand in for KubeVirt's webhook.
func TestOperatorsRefusalBlocksTheUninstall(t *testing.T) {
	t.Parallel()
	c, _ := stock(t, lab.Options{Controllers: true})
	c.create("{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: kubevirt-cluster-critical}, value: 5}")
	h := newHub(c.serve(current...)).start(nil).settle("", "")
	h.awaitField(priorityClass, "value", "1000000000")

	h.create(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: machines}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [kubevirt.io], apiVersions: [v1], operations: [DELETE], resources: [kubevirts]}]},
  validations: [{expression: "oldObject.spec.uninstallStrategy == 'RemoveWorkloads'", message: machines are running}]}}`)
	h.create(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: machines},
  spec: {policyName: machines, validationActions: [Deny]}}`)
	eventually(t, func() error {
		if err := h.resource(kubeVirt).Delete(t.Context(), kubeVirt.Name, metav1.DeleteOptions{DryRun: []string{"All"}}); err == nil || !strings.Contains(err.Error(), "machines are running") {
			return fmt.Errorf("the policy is not in force: %w", err)
		}
		return nil
	})
	all := append(current, priorityClass)
	before := h.versions(all...)
	h.remove("hco")
	h.await("hco", "ReconcileComplete", "False/UninstallBlocked", "machines are running")
	h.awaitEvent("Warning ErrVirtUninstall", "machines are running")
	h.expectUntouched(before, all...)
	h.edit("hco", "spec: {deployment: {uninstallStrategy: RemoveWorkloads}}")
	h.awaitGone("hco")
	h.expectUntouched("", all...)
}

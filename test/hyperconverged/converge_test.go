package hyperconverged_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/operand"
)

const cpuModel = "spec.configuration.cpuModel"

var storageDefaults = operand.Place{Kind: operand.ConfigMap, Version: "v1", Namespace: namespace, Name: "kubevirt-storage-class-defaults"}

// running returns a hub on a server of its own, which has the current operands' kinds.
func running(t *testing.T) *hub {
	t.Helper()
	t.Parallel()
	return newHub(embedded(t).serve(current...)).start(nil)
}

func TestNewOperandsAreListedAndNotYetAvailable(t *testing.T) {
	h := running(t)
	h.create(manifest("hco", "", ""))
	object := h.await("hco", "Available", "False/SSPConditions", "KubeVirt resource has no", "CDI resource has no", "NetworkAddonsConfig resource has no")
	if related(object) != "KubeVirt CDI NetworkAddonsConfig SSP" || object.Labels["app"] != "hco" || !slices.Contains(object.Finalizers, hcov1.Finalizer) {
		t.Errorf("got %+v", object)
	}
	for _, place := range current {
		if owners := h.get(place).GetOwnerReferences(); (len(owners) == 1 && owners[0].UID == object.UID) != (place.Namespace == namespace) {
			t.Errorf("%s has the owners %v, and Kubernetes resolves one only in its namespace", place, owners)
		}
	}
	writes := writesIn(h.awaitQuiet())
	writes = slices.DeleteFunc(writes, func(w string) bool { return strings.Contains(w, "/events") })
	// The finalizer, the four operands, and one status.
	if len(writes) != 6 || !strings.HasSuffix(writes[0], "/hyperconvergeds/hco") || !strings.HasSuffix(writes[5], "/hco/status") {
		t.Errorf("the writes were %q", writes)
	}
	h.awaitEvent("Normal InitHCO", "Initializing")
	h.awaitEvent("Normal Created", "CDI cdi-hco")
}

func TestSettledStackIsSilent(t *testing.T) {
	h := running(t).settle("", "")
	h.awaitQuiet()
	h.setStatus(cdi, `{conditions: [{type: Available, status: "True", lastHeartbeatTime: "2030-01-01T00:00:00Z"},
  {type: Progressing, status: "False"}, {type: Degraded, status: "False"}]}`)
	if requests := h.awaitQuiet(); len(requests) > 0 {
		t.Errorf("a heartbeat caused %q", requests)
	}
	h.edit("hco", "metadata: {annotations: {note: one}}")
	h.awaitQuiet()
	h.stop()
	if writes := writesIn(h.start(nil).awaitWork(kubeVirt)); len(writes) > 0 {
		t.Errorf("a restart caused %q", writes)
	}
}

// awaitWork is awaitQuiet, after a pass has read an operand.
func (h *hub) awaitWork(place operand.Place) (requests []string) {
	h.t.Helper()
	eventually(h.t, func() error {
		requests = append(requests, h.awaitQuiet()...)
		if !slices.ContainsFunc(requests, func(r string) bool { return strings.HasSuffix(r, "/"+place.Name) }) {
			return fmt.Errorf("no pass read %s", place)
		}
		return nil
	})
	return requests
}

func TestEveryOperandIsRepairedAndMadeAgain(t *testing.T) {
	h := running(t).settle("", "BareMetalPlatform: true")
	for _, place := range append(current, storageDefaults) {
		content := place.Kind.Content[0]
		h.patch(place, "{metadata: {labels: {app: other, team: blue}}, "+content+": {extra: edit}}")
		h.awaitField(place, content+".extra", "<nil>")
		h.awaitField(place, "metadata.labels.app", "hco")
		h.awaitField(place, "metadata.labels.team", "blue")
		h.awaitEvent("Warning Overwritten", place.String())
	}
	// CDI's status has no subresource, so an update could have lost it.
	h.awaitQuiet()
	h.await("hco", "Available", "True")

	for _, place := range append(current, storageDefaults) {
		must.Succeed(t, h.resource(place).Delete(t.Context(), place.Name, metav1.DeleteOptions{}))
		h.awaitField(place, "metadata.labels.team", "<nil>")
		if place.Kind != operand.ConfigMap {
			h.await("hco", "Available", "False/"+place.Kind.Name+"Conditions")
			h.reportHealthy(place)
		}
	}
	eventually(t, func() error {
		if reference := h.await("hco", "Available", "True").Status.RelatedObjects[0]; reference.UID != h.get(storageDefaults).GetUID() {
			return fmt.Errorf("relatedObjects begins with %v", reference)
		}
		return nil
	})
}

func TestAnOperatorsEmptySectionsStayAndAFightIsSlowed(t *testing.T) {
	h := running(t).settle("", "")
	h.awaitQuiet()
	h.patch(cdi, "spec: {infra: {}, workload: {}}")
	if writes := writesIn(h.awaitWork(cdi)); slices.ContainsFunc(writes, func(w string) bool { return strings.Contains(w, cdi.Name) }) {
		t.Errorf("empty sections caused %q", writes)
	}
	eventually(t, func() error {
		for range 25 {
			h.patch(kubeVirt, "metadata: {labels: {app.kubernetes.io/version: other}}")
			time.Sleep(20 * time.Millisecond)
		}
		if conditions := fmt.Sprint(h.await("hco", "ReconcileComplete", "").Status.Conditions); !strings.Contains(conditions, "something keeps editing "+kubeVirt.String()) {
			return fmt.Errorf("the conditions are %s", conditions)
		}
		return nil
	})
	h.await("hco", "ReconcileComplete", "True")
}

func TestOperandsFollowTheSpecAndTheNodes(t *testing.T) {
	h := running(t).settle("", "BareMetalPlatform: true, defaultCPUModel: EPYC, featureGates: {alignCPUs: true}")
	h.awaitField(kubeVirt, cpuModel, "EPYC")
	h.awaitField(kubeVirt, "spec.configuration.evictionStrategy", "None")
	h.edit("hco", "spec: {BareMetalPlatform: null, defaultCPUModel: null, featureGates: null}")
	h.awaitField(kubeVirt, cpuModel, "<nil>")
	h.awaitEvent("Normal Updated", kubeVirt.String())
	if annotations := fmt.Sprint(h.get(kubeVirt).GetAnnotations()); strings.Contains(annotations, "EvenParity") {
		t.Errorf("the gate's annotation outlived it: %s", annotations)
	}
	if got := related(h.await("hco", "Available", "True")); got != "KubeVirt CDI NetworkAddonsConfig SSP" {
		t.Errorf("relatedObjects did not shrink: %s", got)
	}
	for _, name := range []string{"a", "b"} {
		h.create(fmt.Sprintf("{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {%s: '', kubernetes.io/arch: arm64}}}", name, operand.WorkerLabel))
	}
	h.awaitField(kubeVirt, "spec.configuration.evictionStrategy", "LiveMigrate")
	eventually(t, func() error {
		if status := h.object("hco").Status; !*status.InfrastructureHighlyAvailable || status.NodeInfo.DefaultWorkloadArchitecture != "arm64" {
			return fmt.Errorf("got %+v", status)
		}
		return nil
	})
}

func TestExistingOperandIsAdopted(t *testing.T) {
	h := running(t)
	h.create("{apiVersion: cdi.kubevirt.io/v1beta1, kind: CDI, metadata: {name: cdi-hco, annotations: {kept: here}}, spec: {old: true}}")
	h.settle("", "")
	h.awaitField(cdi, "spec.old", "<nil>")
	h.awaitField(cdi, "metadata.annotations.kept", "here")
}

func TestComplaintsAndRecovery(t *testing.T) {
	h := running(t).settle("", "")
	h.awaitUpgradeableMetric(1)
	h.setStatus(kubeVirt, `{conditions: [{type: Available, status: "True"}, {type: Degraded, status: "True", message: no handler}]}`)
	h.await("hco", "Available", "False/HCODegraded", "no handler")
	h.await("hco", "Upgradeable", "False/HCODegraded")
	h.awaitUpgradeableMetric(0)
	h.awaitUnhealthyInMetric("KubeVirt")
	h.setStatus(cdi, `{conditions: [{type: Available, status: Unknown, message: silent}, {type: Degraded, status: "True", message: no proxy}]}`)
	h.setStatus(network, `{conditions: [{type: Available, status: "False", message: no multus}, {type: Progressing, status: "True", message: pulling}]}`)
	h.await("hco", "Degraded", "True/CDIDegraded: CDI is degraded: no proxy; KubeVirt is degraded: no handler")
	h.await("hco", "Available", "False/NetworkAddonsConfigNotAvailable: NetworkAddonsConfig is not available: no multus; CDI is not available: silent")
	if health := h.await("hco", "Progressing", "True/NetworkAddonsConfigProgressing").Status.SystemHealthStatus; health != "error" {
		t.Errorf("the health is %s", health)
	}
	h.reportHealthy(current...)
	h.await("hco", "Available", "True")
	h.await("hco", "Degraded", "False/ReconcileCompleted")
	h.await("hco", "Progressing", "False/ReconcileCompleted")
	h.awaitUpgradeableMetric(1)
	h.awaitUnhealthyInMetric()
}

func TestCRDsComeAndGo(t *testing.T) {
	t.Parallel()
	h := newHub(embedded(t)).start(nil)
	h.create(manifest("hco", "", "commonTemplatesNamespace: templates"))
	h.await("hco", "Available", "False/CDINotAvailable", "kubevirts.kubevirt.io", "install the KubeVirt operator", "cdis.cdi.kubevirt.io")
	h.serve(kubeVirt, cdi).reportHealthy(kubeVirt, cdi)
	h.await("hco", "Available", "True")
	h.await("hco", "ReconcileComplete", "True", "NetworkAddonsConfig is skipped", "ssps.ssp.kubevirt.io")

	h.serve(network, ssp)
	h.await("hco", "ReconcileComplete", "True", "create the namespace templates")
	h.create("{apiVersion: v1, kind: Namespace, metadata: {name: templates}}")
	h.reportHealthy(network, ssp)

	must.Succeed(t, h.client.Delete(t.Context(), looseCRD(cdi)))
	if got := related(h.await("hco", "Available", "False/CDINotAvailable", "is not served")); got != "KubeVirt NetworkAddonsConfig SSP" {
		t.Errorf("relatedObjects holds %s", got)
	}
	eventually(t, func() error {
		if err := h.client.Get(t.Context(), client.ObjectKeyFromObject(looseCRD(cdi)), looseCRD(cdi)); !apierrors.IsNotFound(err) {
			return errors.Join(errors.New("the CRD has not gone"), err)
		}
		return nil
	})
	h.awaitQuiet()
	h.serve(cdi).reportHealthy(cdi)
	h.await("hco", "Available", "True")
	h.patch(cdi, "spec: {extra: edit}")
	h.awaitField(cdi, "spec.extra", "<nil>")
}

// narrowCRD is a release of KubeVirt that knows one setting, and gives another a default.
func narrowCRD(t *testing.T) *apiextensionsv1.CustomResourceDefinition {
	crd := looseCRD(kubeVirt)
	must.Succeed(t, yaml.Unmarshal([]byte(`properties: {spec: {type: object, properties: {
  imageTag: {type: string, default: latest}, configuration: {type: object, properties: {cpuModel: {type: string, maxLength: 8}}}}}}`),
		crd.Spec.Versions[0].Schema.OpenAPIV3Schema))
	return crd
}

func TestPruningAndDefaultsCauseNoWrites(t *testing.T) {
	t.Parallel()
	h := newHub(embedded(t).serve(cdi, network, ssp))
	h.installCRD(narrowCRD(t))
	h.strict = false
	virt(t, "diff --kubeconfig "+h.kubeconfig, manifest("hco", "", ""), 0, "KubeVirt does not have spec.configuration.migrations")
	virt(t, "diff --kubeconfig "+h.kubeconfig, manifest("hco", "", "defaultCPUModel: far-too-long"), 1, "cpuModel")
	h.start(nil).settle("", "vddkInitImage: image")
	h.awaitEvent("Warning FieldsPruned", "spec.configuration.migrations")
	h.awaitEvent("Warning FieldsIgnored", "spec.vddkInitImage")
	h.awaitQuiet()
	h.edit("hco", "metadata: {annotations: {note: one}}")
	if writes := writesIn(h.awaitWork(kubeVirt)); len(writes) > 0 {
		t.Errorf("a pass with nothing to do caused %q", writes)
	}

	t.Log("One operand's failure stops no other.")
	h.edit("hco", "spec: {defaultCPUModel: far-too-long, scratchSpaceStorageClass: scratch}")
	h.await("hco", "ReconcileComplete", "False/ReconcileFailed: Error while reconciling: write KubeVirt", "cpuModel")
	h.await("hco", "Available", "Unknown/StatusUnknown")
	h.awaitField(cdi, "spec.config.scratchSpaceStorageClass", "scratch")

	t.Log("Nor does it under a good patch.")
	h.edit("hco", `{spec: {scratchSpaceStorageClass: patched},
  metadata: {annotations: {kubevirt.kubevirt.io/jsonpatch: '[{"op": "add", "path": "/spec/imageTag", "value": "good"}]'}}}`)
	h.awaitField(cdi, "spec.config.scratchSpaceStorageClass", "patched")

	t.Log("A patch that the server refuses stops them all.")
	before := h.versions(current...)
	h.edit("hco", `{spec: {defaultCPUModel: null, scratchSpaceStorageClass: other},
  metadata: {annotations: {kubevirt.kubevirt.io/jsonpatch: '[{"op": "add", "path": "/spec/imageTag", "value": 7}]'}}}`)
	h.await("hco", "ReconcileComplete", "False/ReconcileFailed", "invalid jsonPatch in the kubevirt.kubevirt.io/jsonpatch annotation", "imageTag")
	h.expectUntouched(before, current...)
}

func TestPatchesTaint(t *testing.T) {
	h := running(t).settle("", "")
	h.edit("hco", `metadata: {annotations: {containerizeddataimporter.kubevirt.io/jsonpatch: '[{"op": "add", "path": "/spec/priorityClass", "value": "high"}]'}}`)
	h.awaitField(cdi, "spec.priorityClass", "high")
	h.await("hco", "TaintedConfiguration", "True/UnsupportedFeatureAnnotation")
	h.edit("hco", "metadata: {annotations: {containerizeddataimporter.kubevirt.io/jsonpatch: null}}")
	h.awaitField(cdi, "spec.priorityClass", "<nil>")
	h.await("hco", "TaintedConfiguration", "absent")
}

func TestBadInputLeavesTheOperands(t *testing.T) {
	h := running(t).settle("", "")
	before := h.versions(current...)
	for _, c := range []struct{ bad, undo, want string }{
		{"spec: {scratchSpaceStorageClass: new, liveMigrationConfig: {bandwidthPerMigration: fast}}", "", "spec.liveMigrationConfig.bandwidthPerMigration"},
		{"spec: {certConfig: {ca: {duration: 2d}}}", "", "spec.certConfig.ca.duration"},
		{"spec: {featureGates: 7}", "", "spec.featureGates"},
		{"spec: {security: {tlsSecurityProfile: {type: Custom}}}", "spec: {liveMigrationConfig: null, certConfig: null, featureGates: null}", "spec.security.tlsSecurityProfile.custom"},
		{`{spec: {security: null}, metadata: {annotations: {ssp.kubevirt.io/jsonpatch: '[{"op": "remove", "path": "/spec/absent"}]'}}}`, "", "ssp.kubevirt.io/jsonpatch"},
		{"metadata: {annotations: {rackwake.dev/cluster: edge}}", "", "cannot move"},
	} {
		h.edit("hco", c.bad)
		if object := h.await("hco", "ReconcileComplete", "False/ReconcileFailed", c.want); len(object.Status.RelatedObjects) != len(current) {
			t.Errorf("relatedObjects holds %s", related(object))
		}
		h.awaitEvent("Warning ReconcileError", c.want)
		if c.undo != "" {
			h.edit("hco", c.undo)
		}
	}
	h.awaitQuiet()
	h.expectUntouched(before, current...)
	h.edit("hco", "metadata: {annotations: {rackwake.dev/cluster: null, ssp.kubevirt.io/jsonpatch: null}}")
	h.await("hco", "Available", "True")
	h.awaitField(cdi, "spec.config.scratchSpaceStorageClass", "new")
}

func TestOpenShiftSettingsAreFollowed(t *testing.T) {
	h := running(t).settle("", "featureGates: [{name: deployKubeSecondaryDNS}]")
	for kind, plural := range map[string]string{"APIServer": "apiservers", "DNS": "dnses"} {
		h.serve(operand.Place{Kind: &operand.Kind{Name: kind, Plural: plural, Group: "config.openshift.io"}, Version: "v1"})
	}
	h.create("{apiVersion: config.openshift.io/v1, kind: APIServer, metadata: {name: cluster}, spec: {tlsSecurityProfile: {type: Modern, modern: {}}}}")
	h.create("{apiVersion: config.openshift.io/v1, kind: DNS, metadata: {name: cluster}, spec: {baseDomain: example.com}}")
	h.awaitField(kubeVirt, "spec.configuration.tlsConfiguration.minTLSVersion", "VersionTLS13")
	h.awaitField(network, "spec.kubeSecondaryDNS.domain", "example.com")
	h.awaitField(network, "spec.kubevirtIpamController.defaultNetworkNADNamespace", "openshift-ovn-kubernetes")
}

func TestUpstreamsCRDTurnsTheControllerOff(t *testing.T) {
	t.Parallel()
	h := newHub(embedded(t).serve(current...))
	must.Succeed(t, h.client.Patch(t.Context(), &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: hcov1.CRDName}}, client.RawPatch("application/merge-patch+json",
		[]byte(`{"spec": {"conversion": {"strategy": "Webhook", "webhook": {"conversionReviewVersions": ["v1"], "clientConfig": {"url": "https://127.0.0.1:1"}}}}}`))))
	if requests := h.start(nil).awaitQuiet(); slices.ContainsFunc(requests, func(r string) bool { return strings.HasSuffix(r, "/hyperconvergeds") }) {
		t.Errorf("the controller made %q", requests)
	}
}

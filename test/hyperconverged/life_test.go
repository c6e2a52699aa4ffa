package hyperconverged_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
	lab "github.com/rackwake/rackwake/internal/lab/cluster"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/operand"
	"github.com/rackwake/rackwake/internal/version"
)

func TestUpgrade(t *testing.T) {
	h := running(t).settle("", "")
	h.stop()
	h.patch(network, "spec: {ovs: {}, extra: old}")
	// CDI's version is not configured, so it is not waited for.
	h.start(map[string]string{"VERSION": "99.0", "KUBEVIRT_VERSION": "v1.9.0", "NETWORK_ADDONS_VERSION": "v0.102.0"})
	h.await("hco", "Progressing", "True/HCOUpgrading: HCO is now upgrading to version 99.0")
	h.awaitField(network, "metadata.labels.app", "hco")
	h.setStatus(kubeVirt, "{observedKubeVirtVersion: v1.9.0}")
	h.awaitQuiet()
	object := h.await("hco", "Upgradeable", "False/HCOProgressing")
	if object.Status.Versions[0].Version != version.Version || object.Annotations["deployOVS"] != "true" {
		t.Fatalf("during the upgrade: %v and %v", object.Status.Versions, object.Annotations)
	}
	h.awaitField(network, "spec.extra", "old")
	virt(t, "diff --kubeconfig "+h.kubeconfig, manifest("hco", "", ""), 0, "NetworkAddonsConfig cluster changes only after it")

	h.setStatus(network, `{observedVersion: v0.102.0, conditions: [{type: Available, status: "False"}]}`)
	h.await("hco", "Available", "False")
	h.await("hco", "Progressing", "True/HCOUpgrading")
	h.reportHealthy(network)
	if versions := h.await("hco", "Progressing", "False").Status.Versions; fmt.Sprint(versions) != "[{operator 99.0}]" {
		t.Errorf("the versions are %v", versions)
	}
	h.awaitField(network, "spec.extra", "<nil>")
	h.awaitField(network, "spec.ovs", "map[]")
	h.awaitEvent("Normal UpgradeHCO", "Upgraded to version 99.0")
}

func TestUninstallGoesInOrder(t *testing.T) {
	h := running(t).settle("", "BareMetalPlatform: true")
	h.create("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: virt, name: kubevirt-config, labels: {app: other}}}")
	stages := []operand.Place{network, kubeVirt, cdi}
	for _, place := range stages {
		h.patch(place, "metadata: {finalizers: [example.com/operator]}")
	}
	// A broken spec must not stand in the way.
	h.edit("hco", fmt.Sprintf("{metadata: {finalizers: [%s, %s]}, spec: {certConfig: {ca: {duration: bad}}}}", hcov1.Finalizer, hcov1.FormerFinalizer))
	h.remove("hco")
	h.awaitQuiet()
	for i, place := range stages {
		h.await("hco", "Progressing", "True/HCOUninstalling", "gone: "+place.String())
		for _, later := range stages[i+1:] {
			if h.get(later).GetDeletionTimestamp() != nil {
				t.Fatalf("%s was deleted before %s had gone", later, place)
			}
		}
		h.patch(place, "metadata: {finalizers: null}")
	}
	h.awaitGone("hco")
	if writes := writesIn(h.awaitQuiet()); slices.ContainsFunc(writes, func(w string) bool { return strings.HasPrefix(w, "POST") && !strings.HasSuffix(w, "/events") }) {
		t.Errorf("something was made again: %q", writes)
	}
	h.expectUntouched("", append(current, storageDefaults)...)
	h.awaitField(operand.Place{Kind: operand.ConfigMap, Version: "v1", Namespace: namespace, Name: "kubevirt-config"}, "metadata.labels.app", "other")
	h.awaitEvent("Normal Killing", cdi.String())
}

func TestWorkloadsBlockTheUninstall(t *testing.T) {
	h := running(t).settle("", "")
	h.serve(
		operand.Place{Kind: &operand.Kind{Name: "VirtualMachine", Plural: "virtualmachines", Group: "kubevirt.io"}, Version: "v1", Namespace: namespace},
		operand.Place{Kind: &operand.Kind{Name: "DataVolume", Plural: "datavolumes", Group: "cdi.kubevirt.io"}, Version: "v1beta1", Namespace: namespace},
	)
	machine := h.create("{apiVersion: kubevirt.io/v1, kind: VirtualMachine, metadata: {namespace: default, name: db}}")
	volume := h.create("{apiVersion: cdi.kubevirt.io/v1beta1, kind: DataVolume, metadata: {namespace: default, name: data}}")
	h.create("{apiVersion: cdi.kubevirt.io/v1beta1, kind: DataVolume, metadata: {namespace: default, name: boot, labels: {cdi.kubevirt.io/dataImportCron: a}}}")
	before := h.versions(current...)
	h.remove("hco")
	h.await("hco", "ReconcileComplete", "False/UninstallBlocked", "VirtualMachine default/db", "DataVolume default/data", "RemoveWorkloads")
	h.await("hco", "Available", "True")
	h.awaitEvent("Warning ErrVirtUninstall", "default/db")
	h.awaitEvent("Warning ErrCDIUninstall", "default/data")
	h.expectUntouched(before, current...)
	// The machine still needs the network if KubeVirt is someone else's.
	h.patch(kubeVirt, "metadata: {labels: {app: other}}")
	before = h.versions(network, cdi)
	must.Succeed(t, h.client.Delete(t.Context(), volume))
	h.awaitQuiet()
	h.edit("hco", "metadata: {annotations: {looked: again}}")
	h.awaitQuiet()
	h.await("hco", "ReconcileComplete", "False/UninstallBlocked", "VirtualMachine default/db")
	h.expectUntouched(before, network, cdi)
	must.Succeed(t, h.client.Delete(t.Context(), machine))
	h.awaitGone("hco")
}

func TestABlockedDeletionCanBeTakenBack(t *testing.T) {
	h := running(t).settle("", "")
	h.serve(operand.Place{Kind: &operand.Kind{Name: "VirtualMachine", Plural: "virtualmachines", Group: "kubevirt.io"}, Version: "v1", Namespace: namespace})
	h.create("{apiVersion: kubevirt.io/v1, kind: VirtualMachine, metadata: {namespace: default, name: db}}")
	before := h.get(kubeVirt)
	h.remove("hco")
	h.await("hco", "ReconcileComplete", "False/UninstallBlocked", hcov1.KeepOperandsAnnotation)
	h.patch(kubeVirt, "metadata: {labels: {app: other}}")
	h.edit("hco", "metadata: {annotations: {"+hcov1.KeepOperandsAnnotation+": 'true'}}")
	h.awaitGone("hco")
	if kept := h.get(kubeVirt); len(before.GetOwnerReferences()) != 1 || len(kept.GetOwnerReferences()) != 0 {
		t.Errorf("the owners went from %v to %v", before.GetOwnerReferences(), kept.GetOwnerReferences())
	}
	if adopted := h.settle("", "").get(kubeVirt); adopted.GetUID() != before.GetUID() || len(adopted.GetOwnerReferences()) != 1 {
		t.Errorf("the new object has %v", adopted.Object["metadata"])
	}
}

func TestSecondObjectWaitsItsTurn(t *testing.T) {
	h := running(t).settle("", "")
	before := h.versions(current...)
	// One sorts first, and the other is a copy with the finalizer and the record.
	h.create(manifest("another", "", "kubeMacPoolConfiguration: {rangeStart: '02:00:00:00:00:00', rangeEnd: '02:00:00:00:00:09'}"))
	second := h.await("another", "ReconcileComplete", "False/InvalidRequest", "virt/hco")
	h.create(strings.Replace(manifest("visitor", "rackwake.dev/installed-in: /virt", ""), "metadata: {", "metadata: {finalizers: ["+hcov1.Finalizer+"], ", 1))
	if copied := h.await("visitor", "ReconcileComplete", "False/InvalidRequest", "virt/hco"); len(second.Finalizers)+len(copied.Finalizers) > 0 {
		t.Errorf("inactive objects have the finalizers %q and %q", second.Finalizers, copied.Finalizers)
	}
	h.remove("visitor")
	h.awaitGone("visitor")
	h.awaitQuiet()
	h.expectUntouched(before, current...)

	h.remove("hco")
	h.await("another", "ReconcileComplete", "True")
	h.awaitField(network, "spec.kubeMacPool.rangeEnd", "02:00:00:00:00:09")
	h.expectUntouched("", kubeVirt, cdi, ssp)
}

func TestOneOfManyAtOnceIsActive(t *testing.T) {
	h := running(t)
	for _, name := range strings.Fields("f e d c b a") {
		h.create(manifest(name, "", ""))
	}
	h.awaitWork(network)
	winner := h.get(network).GetLabels()["app"]
	for _, name := range strings.Fields("f e d c b a") {
		if name != winner {
			h.await(name, "ReconcileComplete", "False/InvalidRequest", "virt/"+winner)
			h.expectUntouched("", operand.Place{Kind: operand.CDI, Version: cdi.Version, Name: "cdi-" + name})
		}
	}
}

func TestLostStatusAndFinalizerReturn(t *testing.T) {
	h := running(t).settle("", "")
	before, schedule := h.versions(current...), h.object("hco").Status.DataImportSchedule
	h.edit("hco", "metadata: {finalizers: null, labels: null}")
	must.Succeed(t, mergePatch(t.Context(), h.dynamic.Resource(hcov1.GroupVersion.WithResource("hyperconvergeds")).Namespace(namespace), "hco", "status: null", "status"))
	if object := h.await("hco", "Available", "True"); len(object.Finalizers) != 1 || object.Status.DataImportSchedule != schedule {
		t.Errorf("got %+v", object)
	}
	h.expectUntouched(before, current...)
}

func TestMachinesBlockTheUninstallAfterTheirOperatorHasGone(t *testing.T) {
	t.Parallel()
	machines := operand.Place{Kind: &operand.Kind{Name: "VirtualMachine", Plural: "virtualmachines", Group: "kubevirt.io"}, Version: "v1", Namespace: namespace}
	h := newHub(embedded(t).serve(cdi, network, machines)).start(nil)
	h.create("{apiVersion: kubevirt.io/v1, kind: VirtualMachine, metadata: {namespace: default, name: db}}")
	h.create(manifest("hco", "", ""))
	h.awaitField(network, "metadata.labels.app", "hco")
	h.remove("hco")
	h.await("hco", "ReconcileComplete", "False/UninstallBlocked", "VirtualMachine default/db")
	virt(t, "diff --kubeconfig "+h.kubeconfig, manifest("hco", "", ""), 1, "virt/hco is being deleted")
}

func TestTheUninstallLeavesThePriorityClassOfKubeVirtsOperator(t *testing.T) {
	t.Parallel()
	c, _ := stock(t, lab.Options{Controllers: true})
	made := c.create("{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: kubevirt-cluster-critical}, value: 1000000000}")
	h := newHub(c.serve(current...)).start(nil).settle("", "")
	h.awaitField(priorityClass, "metadata.labels.app", "hco")
	h.remove("hco")
	h.awaitGone("hco")
	h.expectUntouched("", current...)
	if left := h.get(priorityClass); left.GetUID() != made.GetUID() || left.GetAnnotations()[hcov1.OwnerAnnotation] != "" {
		t.Errorf("the class is %v", left)
	}
}

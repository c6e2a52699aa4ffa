package hyperconverged_test

import (
	"fmt"
	"testing"

	lab "github.com/rackwake/rackwake/internal/lab/cluster"
	"github.com/rackwake/rackwake/internal/must"
)

func (h *hub) addDeployment(name string) {
	h.t.Helper()
	h.create(fmt.Sprintf(`{apiVersion: hive.openshift.io/v1, kind: ClusterDeployment, metadata: {namespace: %s, name: %s},
  spec: {clusterName: %[2]s, baseDomain: example.com, platform: {}, installed: true}}`, namespace, name))
}

func (h *hub) addKubeconfig(name string, target *cluster) {
	h.t.Helper()
	h.create(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: %s-admin-kubeconfig}, stringData: {kubeconfig: %q}}",
		namespace, name, readFile(h.t, target.kubeconfig)))
}

func (h *hub) addCluster(name string, target *cluster) {
	h.t.Helper()
	h.addDeployment(name)
	h.addKubeconfig(name, target)
}

func TestStackOnAnotherCluster(t *testing.T) {
	h, edge := running(t), embedded(t).serve(current...)
	h.create(manifest("hco", "rackwake.dev/cluster: edge", "featureGates: {deployKubeSecondaryDNS: true}"))
	h.await("hco", "ReconcileComplete", "False/ReconcileFailed", "ClusterDeployment virt/edge")
	h.addDeployment("edge")
	h.await("hco", "ReconcileComplete", "False/ReconcileFailed", "edge-admin-kubeconfig")
	h.addKubeconfig("edge", edge)
	edge.reportHealthy(current...)
	h.await("hco", "Available", "True")
	h.expectUntouched("", current...)
	edge.awaitField(kubeVirt, "metadata.ownerReferences", "<nil>")
	edge.awaitField(network, "spec.kubeSecondaryDNS.domain", "edge.example.com")
	edge.patch(kubeVirt, "spec: {extra: edit}")
	edge.awaitField(kubeVirt, "spec.extra", "<nil>")

	t.Log("Each cluster has one active object, by whatever name it is reached.")
	before := edge.versions(current...)
	h.addCluster("alias", edge)
	h.create(manifest("local", "", ""))
	h.create(manifest("second", "rackwake.dev/cluster: edge", ""))
	h.create(manifest("aliased", "rackwake.dev/cluster: alias", ""))
	h.await("local", "ReconcileComplete", "True")
	h.await("second", "ReconcileComplete", "False/InvalidRequest", "virt/hco")
	h.await("aliased", "ReconcileComplete", "False/InvalidRequest", "virt/hco")
	virt(t, "diff --kubeconfig "+h.kubeconfig, manifest("aliased", "rackwake.dev/cluster: alias", ""), 1, "virt/hco is active")
	h.remove("second")
	h.remove("aliased")
	h.awaitQuiet()
	edge.expectUntouched(before, current...)

	h.remove("hco")
	h.awaitGone("hco")
	edge.expectUntouched("", current...)
	h.awaitField(network, "metadata.labels.app", "local")
}

func TestOperandsInANamespaceOfTheirOwn(t *testing.T) {
	h, edge := running(t), embedded(t).serve(current...)
	h.addCluster("edge", edge)
	h.create(manifest("hco", "rackwake.dev/cluster: edge, rackwake.dev/namespace: kubevirt", ""))
	moved := kubeVirt
	moved.Namespace = "kubevirt"
	edge.awaitField(moved, "spec.serviceMonitorNamespace", "kubevirt")

	t.Log("The uninstall goes where the stack is, whatever the annotations now say.")
	h.edit("hco", "metadata: {annotations: {rackwake.dev/cluster: null, rackwake.dev/namespace: null}}")
	h.remove("hco")
	h.awaitGone("hco")
	edge.expectUntouched("", moved, cdi, network)
}

func TestClusterWithItsOwnControllerIsLeftAlone(t *testing.T) {
	h, edge := running(t), newHub(embedded(t).serve(current...)).start(nil).settle("", "")
	before := edge.versions(current...)
	h.addCluster("edge", edge.cluster)
	h.create(manifest("hco", "rackwake.dev/cluster: edge", "defaultCPUModel: EPYC"))
	h.await("hco", "ReconcileComplete", "False/InvalidRequest", "the cluster's own virt/hco")
	edge.expectUntouched(before, current...)
	edge.remove("hco")
	edge.awaitField(kubeVirt, cpuModel, "EPYC")
}

func TestUnreachableClusterLosesNothing(t *testing.T) {
	h := running(t)
	edge, server := stock(t, lab.Options{})
	h.addCluster("edge", edge.serve(current...))
	h.create(manifest("hco", "rackwake.dev/cluster: edge", ""))
	edge.reportHealthy(current...)
	h.await("hco", "Available", "True")
	before := edge.versions(current...)

	server.StopAPIServer()
	for _, condition := range []string{"ReconcileComplete", "Available", "Progressing", "Degraded", "Upgradeable"} {
		if object := h.await("hco", condition, "Unknown/ClusterUnreachable", "virt/edge"); len(object.Status.RelatedObjects) != 5 {
			t.Fatalf("relatedObjects holds %s", related(object))
		}
	}
	h.awaitQuiet()
	must.Succeed(t, server.StartAPIServer(t.Context()))
	h.await("hco", "Available", "True")
	edge.expectUntouched(before, current...)
	edge.patch(cdi, "spec: {extra: edit}")
	edge.awaitField(cdi, "spec.extra", "<nil>")

	server.StopAPIServer()
	h.await("hco", "Available", "Unknown/ClusterUnreachable")
	h.remove("hco")
	h.awaitEvent("Warning ErrHCOUninstall", "remove the finalizer")
	h.await("hco", "Available", "Unknown/ClusterUnreachable")
}

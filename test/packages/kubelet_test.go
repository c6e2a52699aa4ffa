//go:build vm

package packages_test

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/fleet"
	"github.com/rackwake/rackwake/internal/lab/cluster"
	"github.com/rackwake/rackwake/internal/lab/guest"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/test/rig"
)

const (
	hubName = "hub.example.test"
	// routePods lets pods reach the API server, which is outside the guest.
	routePods = `sed -i 's/"isGateway": true/"isDefaultGateway": true, "ipMasq": true/' /etc/cni/net.d/*.conflist`
	hubLogs   = "tail -n 30 /var/log/pods/" + rig.HubNamespace + "_*/hub/*.log || true"
)

func TestChartUnderAKubelet(t *testing.T) {
	node := bootDebian(t, guest.Node)
	ctx, dir := node.ctx, t.TempDir()
	c := must.Get(cluster.Start(ctx, cluster.Options{Workloads: true}))(t)
	defer c.Stop()
	node.sh(routePods)
	node.sh(must.Get(rig.ImportImages(ctx, dir, built(t, "rackwake-*-amd64.oci.tar")))(t))
	node.sh("kubeadm join " + c.Address() + " --discovery-token-unsafe-skip-ca-verification --token " + must.Get(c.NewBootstrapToken(ctx))(t))

	hub := must.Get(rig.Client(c.Config()))(t)
	must.Succeed(t, hub.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: rig.HubNamespace, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}}}))
	host, port, err := net.SplitHostPort(c.Address())
	must.Succeed(t, err)
	// rollOut returns the addresses of the pods, once they are ready.
	rollOut := func(setting string) (addresses []string) {
		t.Helper()
		if _, err := rig.Helm(ctx, dir, "upgrade", "--install", "rackwake", built(t, "rackwake-*.tgz"), "--kubeconfig", c.KubeconfigPath(), "--namespace", rig.HubNamespace,
			"--wait", "--timeout", "8m", "--set", "advertise="+hubName+",service.type=ClusterIP,"+setting,
			// There is no kube-proxy to lead to the API server's Service.
			"--set-json", fmt.Sprintf(`extraEnv=[{"name":"KUBERNETES_SERVICE_HOST","value":%q},{"name":"KUBERNETES_SERVICE_PORT","value":%q}]`, host, port),
		); err != nil {
			t.Fatalf("%v\n%s\n%s", err, rig.Kubectl(t, c.KubeconfigPath(), "", "get", "events", "-A"), node.sh(hubLogs))
		}
		// Helm need not wait until the last old pod is told to stop.
		rig.Kubectl(t, c.KubeconfigPath(), "", "--namespace", rig.HubNamespace, "rollout", "status", "deployment/rackwake", "--timeout", "2m")
		var pods corev1.PodList
		must.Succeed(t, hub.List(ctx, &pods, client.InNamespace(rig.HubNamespace)))
		for _, pod := range pods.Items {
			if pod.DeletionTimestamp == nil {
				addresses = append(addresses, pod.Status.PodIP)
			}
			if restarts := pod.Status.ContainerStatuses[0].RestartCount; restarts > 0 {
				t.Errorf("%s was restarted %d times:\n%s", pod.Name, restarts, node.sh(hubLogs))
			}
		}
		if len(addresses) != 2 {
			t.Fatalf("the pods are at %v", addresses)
		}
		return addresses
	}

	first := rollOut("maxInstalls=10")
	must.Succeed(t, hub.Create(ctx, must.Get(rig.Objects("default", rig.InfraEnvManifest("lab", "")))(t)[0]))
	env := must.Get(rig.Await(ctx, hub, client.ObjectKey{Namespace: "default", Name: "lab"}, func(e *v1beta1.InfraEnv) bool { return e.Status.ISODownloadURL != "" }))(t)
	var published corev1.ConfigMap
	must.Succeed(t, hub.Get(ctx, client.ObjectKey{Namespace: rig.HubNamespace, Name: fleet.HubConfigMap}, &published))
	node.sh("cat >/root/ca.crt <<END\n" + published.Data[fleet.HubCAKey] + "\nEND")
	var digests []string
	download := func(addresses []string) {
		t.Helper()
		for _, address := range addresses {
			digests = append(digests, node.sh(fmt.Sprintf("curl -fsS --cacert /root/ca.crt --resolve %s:8443:%s -o /root/iso %s; sha256sum /root/iso", hubName, address, env.Status.ISODownloadURL)))
		}
	}
	download(first)
	second := rollOut("maxInstalls=20")
	if slices.Contains(first, second[0]) || slices.Contains(first, second[1]) {
		t.Errorf("the pods at %v were not replaced: %v", first, second)
	}
	if download(second); len(slices.Compact(slices.Clone(digests))) != 1 {
		t.Errorf("the pods serve different images:\n%s", strings.Join(digests, "\n"))
	}
	node.prints("dd if=/root/iso bs=1 skip=32769 count=5", "CD001")
}

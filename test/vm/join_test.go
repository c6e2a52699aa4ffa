//go:build vm

package vm_test

import (
	"crypto/tls"
	"crypto/x509"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/lab/cluster"
	"github.com/rackwake/rackwake/internal/lab/guest"
	"github.com/rackwake/rackwake/internal/lab/qemu"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/spoke"
	"github.com/rackwake/rackwake/test/rig"
)

const (
	nodeName = "worker-1"
	// kubeletAddress is where QEMU passes on to the guest's kubelet.
	kubeletAddress = "127.0.0.1:10250"
)

func TestBlankMachineBecomesAReadyNodeAndIsReclaimed(t *testing.T) {
	l := newLab(t, func(o *rig.Options) { o.Args = append(o.Args, "--agent-image", agentImage) })
	target := must.Get(cluster.Start(l.ctx, cluster.Options{Kubeadm: true}))(t)
	t.Cleanup(target.Stop)
	l.add(rig.ClusterManifests("edge", target.Kubeconfig()))
	image := l.profile("edge", guest.Node, "Kubeadm", l.containerImages())
	system, data := l.disk("system", 8<<30), l.dataDisk("data", 3<<30)
	untouched := l.digest(data)
	l.powerOn(qemu.Config{
		MemoryMiB: 2048, CPUs: 2, ISO: l.iso(l.infraEnv("").Status.ISODownloadURL), Disks: []qemu.Disk{system, data},
		NICs: []qemu.NIC{{MAC: hostMAC, Netdev: "user,hostfwd=tcp:" + kubeletAddress + "-:10250"}},
	})

	found := l.discovered()
	if hardware := found.Status.Inventory; hardware.CPU.Count != 2 || hardware.Interfaces[0].MACAddress != hostMAC || hardware.Memory.PhysicalBytes != 2<<30 {
		t.Errorf("the inventory is %+v", hardware)
	}
	l.edit("spec: {approved: true, hostname: %s, installation_disk_id: %q, clusterDeploymentName: {name: edge}, nodeLabels: {node-role.kubernetes.io/edge: '', rack: r7}}",
		nodeName, l.diskID(found, "system"))
	l.await("written", func(a *v1beta1.Agent) bool { return a.Status.Progress.CurrentStage == "Rebooting" })
	done := l.await("done", func(a *v1beta1.Agent) bool { return a.Status.Progress.CurrentStage == "Done" })

	for _, kind := range []string{v1beta1.ConditionSpecSynced, v1beta1.ConditionValidated, v1beta1.ConditionRequirementsMet, v1beta1.ConditionBound, v1beta1.ConditionInstalled} {
		if condition := rig.Condition(done.Status.Conditions, kind); !strings.HasPrefix(condition, "True/") {
			t.Errorf("%s is %s", kind, condition)
		}
	}
	node := must.Get(target.Client().CoreV1().Nodes().Get(l.ctx, nodeName, metav1.GetOptions{}))(t)
	if _, hasRole := node.Labels["node-role.kubernetes.io/edge"]; !spoke.Ready(node) || !hasRole || node.Labels["rack"] != "r7" {
		t.Errorf("the Node has the labels %v and the conditions %v", node.Labels, node.Status.Conditions)
	}
	if report := must.Get(guest.WaitForReport(l.ctx, l.vm))(t); report.Hostname != nodeName || report.RootBytes < 7<<30 || image.Size > 4<<30 {
		t.Errorf("an image of %d bytes became %+v", image.Size, report)
	}
	l.checkCertificates(target, done)
	l.until("the join token is gone", func() bool {
		tokens := must.Get(target.Client().CoreV1().Secrets(metav1.NamespaceSystem).List(l.ctx, metav1.ListOptions{FieldSelector: "type=" + string(corev1.SecretTypeBootstrapToken)}))(t)
		return len(tokens.Items) == 0
	})
	l.reclaim(target)
	if l.vm.Stop(); l.digest(data) != untouched {
		t.Error("the second disk changed")
	}
}

func (l *lab) until(what string, met func() bool) {
	l.t.Helper()
	for ; !met(); time.Sleep(200 * time.Millisecond) {
		if l.ctx.Err() != nil {
			l.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (l *lab) checkCertificates(target *cluster.Cluster, agent *v1beta1.Agent) {
	l.t.Helper()
	kinds := map[string]bool{}
	for _, approved := range agent.Status.CSRStatus.ApprovedCSRs {
		request := must.Get(target.Client().CertificatesV1().CertificateSigningRequests().Get(l.ctx, approved.Name, metav1.GetOptions{}))(l.t)
		kinds[approved.Type] = request.Status.Conditions[0].Reason == "NodeCSRApprove"
	}
	if !kinds["client"] || !kinds["serving"] {
		l.t.Errorf("the hub approved %v", kinds)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(target.CA())
	l.until("the kubelet serves a certificate from the cluster's CA", func() bool {
		connection, err := (&tls.Dialer{Config: &tls.Config{RootCAs: roots, ServerName: nodeName}}).DialContext(l.ctx, "tcp", kubeletAddress)
		return err == nil && connection.Close() == nil
	})
}

//go:build vm

package guest

import (
	"context"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"regexp"
	"slices"
	"testing"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/rackwake/rackwake/internal/lab/cluster"
	"github.com/rackwake/rackwake/internal/lab/netns"
	"github.com/rackwake/rackwake/internal/lab/proc"
	"github.com/rackwake/rackwake/internal/lab/qemu"
	"github.com/rackwake/rackwake/internal/must"
)

const (
	patience = 20 * time.Minute
	diskSize = 4 << 30
)

func TestMain(m *testing.M) { netns.Main(m, Prepare(Plain, Node)) }

// boot starts an image with none of the product's help, so a failure here is the lab's own.
func boot(ctx context.Context, t *testing.T, variant Variant, firmware qemu.Firmware, userData string) *qemu.VM {
	t.Helper()
	image, err := Cached(variant)
	must.Succeed(t, err)
	dir := t.TempDir()
	disks, err := image.Disks(ctx, dir, diskSize, "worker", userData)
	must.Succeed(t, err)
	vm, err := qemu.Start(ctx, qemu.Config{Dir: dir, Firmware: firmware, MemoryMiB: 2048, NICs: []qemu.NIC{{}}, Disks: disks})
	must.Succeed(t, err)
	t.Cleanup(func() {
		vm.Stop()
		if t.Failed() {
			t.Log(proc.Tail(vm.Console(), 60))
		}
	})
	return vm
}

func TestPlainGuestGrowsItsRoot(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	report, err := WaitForReport(ctx, boot(ctx, t, Plain, qemu.UEFI, "{}\n"))
	must.Succeed(t, err)
	if report.Hostname != "worker" || report.Firmware != qemu.UEFI || report.RootBytes < diskSize*9/10 || len(report.Addresses) != 1 {
		t.Fatalf("got %+v, want the seed's name, UEFI, a root that fills the disk, and one interface", report)
	}
}

func TestNodeGuestJoinsOnceApproved(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	c, err := cluster.Start(ctx, cluster.Options{Kubeadm: true})
	must.Succeed(t, err)
	defer c.Stop()
	token, err := c.NewBootstrapToken(ctx)
	must.Succeed(t, err)
	block, _ := pem.Decode(c.CA())
	ca, err := x509.ParseCertificate(block.Bytes)
	must.Succeed(t, err)
	vm := boot(ctx, t, Node, qemu.BIOS, fmt.Sprintf(
		"runcmd:\n- kubeadm join %s --token %s --discovery-token-ca-cert-hash sha256:%x >/dev/console 2>&1; echo \"kubeadm gave $?.\" >/dev/console\n",
		c.Address(), token, sha256.Sum256(ca.RawSubjectPublicKeyInfo)))

	requests, issued := c.Client().CertificatesV1().CertificateSigningRequests(), map[string]bool{}
	must.Succeed(t, wait.PollUntilContextCancel(ctx, 500*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		if ended := kubeadmEnded.FindStringSubmatch(vm.Console()); ended != nil && ended[1] != "0" {
			return false, fmt.Errorf("kubeadm join ended with %s", ended[1])
		}
		list, err := requests.List(ctx, metav1.ListOptions{})
		if err != nil {
			return false, err
		}
		for _, request := range list.Items {
			issued[request.Spec.SignerName] = len(request.Status.Certificate) > 0
			if len(request.Status.Conditions) == 0 {
				request.Status.Conditions = []certificatesv1.CertificateSigningRequestCondition{{Type: certificatesv1.CertificateApproved, Status: corev1.ConditionTrue}}
				if _, err := requests.UpdateApproval(ctx, request.Name, &request, metav1.UpdateOptions{}); err != nil {
					return false, err
				}
			}
		}
		node, err := c.Client().CoreV1().Nodes().Get(ctx, "worker", metav1.GetOptions{})
		return err == nil && ready(node) && issued[certificatesv1.KubeletServingSignerName], nil
	}))
	must.Succeed(t, vm.WaitFor(ctx, "kubeadm gave 0."))
}

var kubeadmEnded = regexp.MustCompile(`kubeadm gave (\d+)\.`)

func ready(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

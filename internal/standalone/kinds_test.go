package standalone

import (
	"slices"
	"testing"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/utils/ptr"

	"github.com/rackwake/rackwake/internal/must"
)

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }

func TestSecretRules(t *testing.T) {
	api := kube.CoreV1().Secrets(newNamespace(t))
	sized := func(n int) map[string][]byte { return map[string][]byte{"k": make([]byte, n)} }
	for want, secret := range map[string]*corev1.Secret{
		"more than 1048576 bytes": {ObjectMeta: named("big"), Data: sized(1<<20 + 1)},
		"data[a/b]":               {ObjectMeta: named("key"), StringData: map[string]string{"a/b": ""}},
		"metadata.name":           {ObjectMeta: named("Upper")},
		"data[tls.key]: Required": {ObjectMeta: named("tls"), Type: corev1.SecretTypeTLS},
		"must be a JSON object": {
			ObjectMeta: named("pull"), Type: corev1.SecretTypeDockerConfigJson, StringData: map[string]string{corev1.DockerConfigJsonKey: "{"},
		},
	} {
		_, err := api.Create(t.Context(), secret, metav1.CreateOptions{})
		wantError(t, err, want)
	}
	_, err := api.Create(t.Context(), &corev1.Secret{ObjectMeta: named("largest"), Data: sized(1 << 20)}, metav1.CreateOptions{})
	must.Succeed(t, err)

	s, err := api.Create(t.Context(), &corev1.Secret{
		ObjectMeta: named("frozen"), Immutable: ptr.To(true), Data: sized(1), StringData: map[string]string{"k": "text wins"},
	}, metav1.CreateOptions{})
	must.Succeed(t, err)
	if string(s.Data["k"]) != "text wins" || s.StringData != nil || s.Type != corev1.SecretTypeOpaque {
		t.Errorf("stored as %v", s)
	}
	for _, patch := range []string{`{"stringData":{"k":"new"}}`, `{"immutable":false}`, `{"type":"other"}`} {
		_, err := api.Patch(t.Context(), s.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
		wantError(t, err, "immutable")
	}
	_, err = api.Patch(t.Context(), s.Name, types.MergePatchType, []byte(`{"metadata":{"labels":{"a":"b"}}}`), metav1.PatchOptions{})
	must.Succeed(t, err)
}

func TestConfigMapRules(t *testing.T) {
	api := kube.CoreV1().ConfigMaps(newNamespace(t))
	_, err := api.Create(t.Context(), &corev1.ConfigMap{
		ObjectMeta: named("big"), Data: map[string]string{"a": "x"}, BinaryData: map[string][]byte{"b": make([]byte, 1<<20)},
	}, metav1.CreateOptions{})
	wantError(t, err, "more than 1048576 bytes")
	c, err := api.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: named("frozen"), Immutable: ptr.To(true)}, metav1.CreateOptions{})
	must.Succeed(t, err)
	c.Data = map[string]string{"a": "b"}
	_, err = api.Update(t.Context(), c, metav1.UpdateOptions{})
	wantError(t, err, "immutable")
}

func TestBothEventAPIsShareOneStore(t *testing.T) {
	ns := newNamespace(t)
	for _, name := range []string{"wanted", "other"} {
		_, err := kube.EventsV1().Events(ns).Create(t.Context(), &eventsv1.Event{
			ObjectMeta: named(name), Note: "about " + name, Regarding: corev1.ObjectReference{Name: name},
		}, metav1.CreateOptions{})
		must.Succeed(t, err)
	}
	_, err := kube.EventsV1().Events(ns).Patch(t.Context(), "wanted", types.StrategicMergePatchType, []byte(`{"series":{"count":2}}`), metav1.PatchOptions{})
	must.Succeed(t, err)
	core, err := kube.CoreV1().Events(ns).List(t.Context(), metav1.ListOptions{FieldSelector: "involvedObject.name=wanted"})
	must.Succeed(t, err)
	if len(core.Items) != 1 || core.Items[0].Message != "about wanted" || core.Items[0].Series.Count != 2 {
		t.Errorf("core events: %v", core.Items)
	}
	newer, err := kube.EventsV1().Events(ns).List(t.Context(), metav1.ListOptions{FieldSelector: "regarding.name=other"})
	must.Succeed(t, err)
	if len(newer.Items) != 1 || newer.Items[0].Note != "about other" {
		t.Errorf("events.k8s.io events: %v", newer.Items)
	}
}

func TestSubresourcesChangeOnlyTheirPart(t *testing.T) {
	nodes := kube.CoreV1().Nodes()
	node, err := nodes.Create(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{GenerateName: "node-"}}, metav1.CreateOptions{})
	must.Succeed(t, err)
	node.Spec.Unschedulable, node.Status.Phase = true, corev1.NodeRunning
	updated, err := nodes.UpdateStatus(t.Context(), node, metav1.UpdateOptions{})
	must.Succeed(t, err)
	if updated.Spec.Unschedulable || updated.Status.Phase != corev1.NodeRunning {
		t.Errorf("after a status update: %v", updated)
	}
	if _, err := nodes.UpdateStatus(t.Context(), node, metav1.UpdateOptions{}); !apierrors.IsConflict(err) {
		t.Errorf("a stale update gave %v", err)
	}
	updated.Spec.Unschedulable, updated.Status.Phase = true, ""
	updated, err = nodes.Update(t.Context(), updated, metav1.UpdateOptions{})
	must.Succeed(t, err)
	if !updated.Spec.Unschedulable || updated.Status.Phase != corev1.NodeRunning {
		t.Errorf("after a plain update: %v", updated)
	}

	requests := kube.CertificatesV1().CertificateSigningRequests()
	csr, err := requests.Create(t.Context(), &certificatesv1.CertificateSigningRequest{
		ObjectMeta: named(node.Name), Spec: certificatesv1.CertificateSigningRequestSpec{Username: "someone-else"},
	}, metav1.CreateOptions{})
	must.Succeed(t, err)
	csr.Status.Certificate = []byte("not for approval to set")
	csr.Status.Conditions = []certificatesv1.CertificateSigningRequestCondition{{Type: certificatesv1.CertificateApproved, Status: corev1.ConditionTrue}}
	csr, err = requests.UpdateApproval(t.Context(), csr.Name, csr, metav1.UpdateOptions{})
	must.Succeed(t, err)
	if csr.Spec.Username != "admin" || len(csr.Status.Conditions) != 1 || csr.Status.Certificate != nil {
		t.Errorf("after approval: %v", csr)
	}
}

func TestLeaseUpdatesAreCompareAndSwap(t *testing.T) {
	leases := kube.CoordinationV1().Leases(newNamespace(t))
	lease, err := leases.Create(t.Context(), &coordinationv1.Lease{ObjectMeta: named("leader")}, metav1.CreateOptions{})
	must.Succeed(t, err)
	lease.Spec.HolderIdentity = ptr.To("first")
	_, err = leases.Update(t.Context(), lease, metav1.UpdateOptions{})
	must.Succeed(t, err)
	lease.Spec.HolderIdentity = ptr.To("second")
	if _, err := leases.Update(t.Context(), lease, metav1.UpdateOptions{}); !apierrors.IsConflict(err) {
		t.Errorf("a stale update gave %v", err)
	}
}

func TestNewCRD(t *testing.T) {
	const group = "fresh.rackwake.dev"
	crd, err := installWidgets(shared.Config(), group)
	must.Succeed(t, err)
	// The library makes creates sleep while this age is under two seconds.
	if age := time.Since(apihelpers.FindCRDCondition(crd, apiextensionsv1.Established).LastTransitionTime.Time); age < 2*time.Second {
		t.Errorf("Established is only %v old", age)
	}

	plain := discovery.NewDiscoveryClientForConfigOrDie(shared.Config())
	plain.UseLegacyDiscovery = true
	listed := func() bool {
		groups, err := plain.ServerGroups()
		must.Succeed(t, err)
		return slices.Contains(metav1.ExtractGroupVersions(groups), group+"/v1")
	}
	eventually(t, "plain discovery lists the group", listed)
	must.Succeed(t, clientset.NewForConfigOrDie(shared.Config()).ApiextensionsV1().CustomResourceDefinitions().Delete(t.Context(), crd.Name, metav1.DeleteOptions{}))
	eventually(t, "plain discovery drops the group", func() bool { return !listed() })
}

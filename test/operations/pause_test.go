package operations_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/test/rig"
)

func TestPauseSaysWhenANamespaceHasNoHub(t *testing.T) {
	t.Parallel()
	s := startHub(t, rig.Options{Args: []string{"--hub-namespace", "elsewhere"}})
	s.refuses("--hub-namespace", "pause")
	must.Succeed(t, s.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: rig.HubNamespace}}))
	must.Contain(t, s.run("pause"), "No hub has run in the namespace rackwake-system", "--hub-namespace")
	var forALaterHub corev1.ConfigMap
	must.Succeed(t, s.Get(t.Context(), client.ObjectKey{Namespace: rig.HubNamespace, Name: "rackwake-brakes"}, &forALaterHub))
	must.Contain(t, forALaterHub.Data["paused"], "true")
	awaitPaused := func(value string) {
		t.Helper()
		eventually(t, "the hub heeds its switch", func() bool {
			return strings.Contains(string(s.fetch(s.AdminURL+"/metrics").Body), "\nrackwake_paused "+value)
		})
	}
	must.Contain(t, s.run("pause", "--hub-namespace", "elsewhere", "-n", "default"), "The hub is paused.")
	awaitPaused("1")
	// A hub that could not describe itself is known by its keys.
	must.Succeed(t, s.Delete(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "elsewhere", Name: "rackwake-hub"}}))
	s.Env = []string{"RACKWAKE_HUB_NAMESPACE=elsewhere"}
	must.Contain(t, s.run("resume"), "The hub is not paused.")
	awaitPaused("0")
}

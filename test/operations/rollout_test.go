package operations_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/lab/cluster"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/internal/version"
	"github.com/rackwake/rackwake/test/rig"
)

func TestReplicasRestartUnderTheChart(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	account := must.Get(rig.InstallChart(t.Context(), c, t.TempDir(), usersOf("admin")...))(t)
	s := startHub(t, rig.Options{Kubeconfig: c.KubeconfigPath(), Account: account, Env: podSettings(t, c), Args: []string{"--default-infraenv"}})
	eventually(t, "the log tells", func() bool { return strings.Contains(s.log(), "may not make the default InfraEnv") })
	must.Succeed(t, s.Add(t.Context(), "default", rig.InfraEnvManifest("default", "")))

	definitions := map[string]*apiextensionsv1.CustomResourceDefinition{}
	for release, name := range map[string]string{"99.0.0": "installprofiles", "0.0.9": "baseimages"} {
		definitions[release] = &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: name + ".rackwake.dev"}}
		must.Succeed(t, s.Edit(t.Context(), definitions[release], "metadata: {annotations: {rackwake.dev/crd-digest: other, rackwake.dev/crd-release: "+release+"}}"))
	}
	theirs := &apiextensionsv1.CustomResourceDefinition{}
	must.Succeed(t, s.Get(t.Context(), client.ObjectKey{Name: "baremetalhosts.metal3.io"}, theirs))
	theirs.Annotations["rackwake.dev/crd-digest"], theirs.Spec.Versions[0].Schema.OpenAPIV3Schema.Description = "older", "Applied over ours."
	must.Succeed(t, s.Update(t.Context(), theirs))
	must.Succeed(t, s.Stop())
	s.as(c, "admin").run("pause")
	must.Succeed(t, s.Resume(t.Context()))
	// Every other CRD must come back from the server as it was written, or it would never be upgraded.
	if must.Succeed(t, s.Get(t.Context(), client.ObjectKeyFromObject(theirs), theirs)); theirs.Spec.Versions[0].Schema.OpenAPIV3Schema.Description != "Applied over ours." ||
		strings.Count(s.log(), "someone else has changed this CRD") != 1 {
		t.Errorf("someone else's schema was overwritten, or one of ours was taken for theirs:\n%s", s.log())
	}
	for release, want := range map[string]string{"99.0.0": "99.0.0", "0.0.9": version.Version} {
		crd := definitions[release]
		must.Succeed(t, s.Get(t.Context(), client.ObjectKeyFromObject(crd), crd))
		if kept := crd.Annotations["rackwake.dev/crd-digest"] == "other"; kept != (want == release) || crd.Annotations["rackwake.dev/crd-release"] != want {
			t.Errorf("the CRD of %s now has %v", release, crd.Annotations)
		}
	}
	eventually(t, "the default InfraEnv is announced", func() bool { return strings.Contains(s.log(), "Boot machines from") })
	addReplica(s, c)
}

func addReplica(first *site, c *cluster.Cluster) {
	t := first.t
	probe := must.Get(c.Client().AppsV1().Deployments(rig.HubNamespace).Get(t.Context(), "rackwake", metav1.GetOptions{}))(t).Spec.Template.Spec.Containers[0].ReadinessProbe.HTTPGet.Path
	isReady := func(s *site) bool { return s.fetch(s.AdminURL+probe).Status == http.StatusOK }
	addBase := func(name, url, digest string) {
		first.add(fmt.Sprintf("{apiVersion: rackwake.dev/v1alpha1, kind: BaseImage, metadata: {name: %s}, spec: {architecture: x86_64, version: '1', iso: {url: %q, sha256: %q}}}", name, url, digest))
	}
	data, open := []byte("a base image"), make(chan struct{})
	slow := agenttest.ServeWith(t, data, func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-open:
			agenttest.Handler(data)(w, r)
		case <-t.Context().Done():
		}
	})
	addBase("slow", slow.URL, slow.SHA256)
	addBase("broken", "http://127.0.0.1:1/a.iso", strings.Repeat("a", 64))
	// A Lease's age is in whole seconds.
	time.Sleep(time.Second)
	replica := rig.Options{Kubeconfig: first.Kubeconfig, Account: first.Account, Env: first.Env}
	second := startHub(t, replica)
	if !isReady(first) || isReady(second) {
		t.Errorf("while both download, the older replica is ready: %v, and the newer: %v", isReady(first), isReady(second))
	}
	close(open)
	eventually(t, "the newer replica is ready", func() bool { return isReady(second) })

	var downloads atomic.Int32
	endless := agenttest.ServeWith(t, []byte("another base image"), func(w http.ResponseWriter, _ *http.Request) {
		downloads.Add(1)
		trickle(t.Context(), w)
	})
	addBase("endless", endless.URL, endless.SHA256)
	eventually(t, "both replicas download", func() bool { return downloads.Load() >= 2 })
	if !isReady(second) {
		t.Error("a later BaseImage took a replica out of service")
	}
	if !testenv.Soak() {
		return
	}
	const promisedLimit = 5 * time.Minute
	began := time.Now()
	third := startHub(t, replica)
	time.Sleep(time.Until(began.Add(promisedLimit - 30*time.Second)))
	if isReady(third) {
		t.Error("a new replica stopped waiting for its download before the limit")
	}
	eventually(t, "the new replica serves without the image", func() bool { return isReady(third) })
}

// trickle sends a body that neither ends nor stalls.
func trickle(ctx context.Context, w http.ResponseWriter) {
	for ; ctx.Err() == nil; time.Sleep(time.Second) {
		if _, err := w.Write([]byte{0}); err != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
	}
}

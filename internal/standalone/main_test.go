package standalone

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/yaml"

	"github.com/rackwake/rackwake/internal/must"
)

const patience = 2 * time.Minute

// Tests that need no server of their own share this one, with a namespace each.
var (
	shared           *Server
	sharedKubeconfig string
	kube             *kubernetes.Clientset
	widgets          = schema.GroupVersionResource{Group: "test.rackwake.dev", Version: "v1", Resource: "widgets"}
)

func TestMain(m *testing.M) {
	klog.SetLogger(logr.Discard())
	run := func() error { return runWithSharedServer(m) }
	if dir := os.Getenv(victimDirEnv); dir != "" {
		run = func() error { return serveUntilKilled(dir) }
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runWithSharedServer(m *testing.M) (err error) {
	dir, err := os.MkdirTemp("", "standalone-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if shared, err = Start(context.Background(), Options{DataDir: dir, UnsafeNoFsync: true}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, shared.Close()) }()
	kube = kubernetes.NewForConfigOrDie(shared.Config())
	sharedKubeconfig = filepath.Join(dir, "kubeconfig")
	if err := shared.WriteKubeconfig(sharedKubeconfig); err != nil {
		return err
	}
	if _, err := installWidgets(shared.Config(), widgets.Group); err != nil {
		return err
	}
	m.Run()
	return nil
}

// installWidgets returns the CRD as it was when first seen Established.
func installWidgets(config *rest.Config, group string) (*apiextensionsv1.CustomResourceDefinition, error) {
	text, err := os.ReadFile("testdata/widgets.yaml")
	if err != nil {
		return nil, err
	}
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := yaml.UnmarshalStrict([]byte(strings.ReplaceAll(string(text), widgets.Group, group)), crd); err != nil {
		return nil, err
	}
	crds := clientset.NewForConfigOrDie(config).ApiextensionsV1().CustomResourceDefinitions()
	if _, err := crds.Create(context.Background(), crd, metav1.CreateOptions{}); err != nil {
		return nil, err
	}
	err = wait.PollUntilContextTimeout(context.Background(), 5*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		crd, err = crds.Get(ctx, crd.Name, metav1.GetOptions{})
		return err == nil && apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established), err
	})
	return crd, err
}

func newNamespace(t *testing.T) string {
	t.Helper()
	ns, err := kube.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}, metav1.CreateOptions{})
	must.Succeed(t, err)
	return ns.Name
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one that says %q", err, text)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

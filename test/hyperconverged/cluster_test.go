// Package hyperconverged_test runs the controller against real API servers. No
// operator of the stack runs: the tests write the operands' conditions themselves.
package hyperconverged_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/rackwake/rackwake/internal/kube"
	lab "github.com/rackwake/rackwake/internal/lab/cluster"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/operand"
	"github.com/rackwake/rackwake/internal/standalone"
	"github.com/rackwake/rackwake/internal/testenv"
)

const (
	patience  = 2 * time.Minute
	namespace = "virt"
)

var (
	kubeVirt = operand.Place{Kind: operand.KubeVirt, Version: "v1", Namespace: namespace, Name: "kubevirt-hco"}
	cdi      = operand.Place{Kind: operand.CDI, Version: "v1beta1", Name: "cdi-hco"}
	network  = operand.Place{Kind: operand.NetworkAddons, Version: "v1", Name: "cluster"}
	ssp      = operand.Place{Kind: operand.SSP, Version: "v1beta3", Namespace: namespace, Name: "ssp-hco"}
	current  = []operand.Place{kubeVirt, cdi, network, ssp}
)

func TestMain(m *testing.M) {
	klog.SetLogger(logr.Discard())
	ctrl.SetLogger(logr.Discard())
	m.Run()
}

func eventually(t *testing.T, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		if err := check(); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must.Succeed(t, err)
	return string(data)
}

// cluster is a test's own way into an API server.
type cluster struct {
	t          *testing.T
	config     *rest.Config
	kubeconfig string
	client     client.Client
	dynamic    dynamic.Interface
}

func newCluster(t *testing.T, config *rest.Config, kubeconfig string) *cluster {
	t.Helper()
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	typed, err := client.New(config, client.Options{Scheme: kube.NewScheme(), FieldValidation: metav1.FieldValidationStrict})
	must.Succeed(t, err)
	c := &cluster{t: t, config: config, kubeconfig: kubeconfig, client: typed, dynamic: dynamic.NewForConfigOrDie(config)}
	c.create("{apiVersion: v1, kind: Namespace, metadata: {name: openshift}}")
	return c
}

func embedded(t *testing.T) *cluster {
	t.Helper()
	dir := t.TempDir()
	server, err := standalone.Start(t.Context(), standalone.Options{DataDir: dir, UnsafeNoFsync: true})
	must.Succeed(t, err)
	t.Cleanup(func() { must.Succeed(t, server.Close()) })
	must.Succeed(t, server.WriteKubeconfig(filepath.Join(dir, "kubeconfig")))
	return newCluster(t, server.Config(), filepath.Join(dir, "kubeconfig"))
}

// stock starts a kube-apiserver. Only with controllers does a foreground deletion end.
func stock(t *testing.T, options lab.Options) (*cluster, *lab.Cluster) {
	t.Helper()
	if err := lab.Available(); err != nil {
		testenv.Missing(t, err)
	}
	server, err := lab.Start(t.Context(), options)
	must.Succeed(t, err)
	t.Cleanup(server.Stop)
	return newCluster(t, server.Config(), server.KubeconfigPath()), server
}

func decode(t *testing.T, manifest string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	must.Succeed(t, yaml.Unmarshal([]byte(manifest), object))
	return object
}

func (c *cluster) create(manifest string) *unstructured.Unstructured {
	c.t.Helper()
	object := decode(c.t, manifest)
	eventually(c.t, func() error {
		_, err := c.client.RESTMapper().RESTMapping(object.GroupVersionKind().GroupKind(), object.GroupVersionKind().Version)
		return err
	})
	must.Succeed(c.t, c.client.Create(c.t.Context(), object))
	return object
}

func (c *cluster) installCRD(crd *apiextensionsv1.CustomResourceDefinition) {
	c.t.Helper()
	must.Succeed(c.t, c.client.Create(c.t.Context(), crd))
	eventually(c.t, func() error {
		must.Succeed(c.t, c.client.Get(c.t.Context(), client.ObjectKeyFromObject(crd), crd))
		if len(crd.Status.Conditions) < 2 || slices.ContainsFunc(crd.Status.Conditions, func(c apiextensionsv1.CustomResourceDefinitionCondition) bool { return c.Status != "True" }) {
			return fmt.Errorf("%s is not established: %v", crd.Name, crd.Status.Conditions)
		}
		return nil
	})
}

// looseCRD takes any content. Like the real one, CDI's has no status subresource.
func looseCRD(place operand.Place) *apiextensionsv1.CustomResourceDefinition {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	crd.Name, crd.Spec.Group, crd.Spec.Scope = place.Kind.CRDName(), place.Kind.Group, apiextensionsv1.NamespaceScoped
	crd.Spec.Names.Kind, crd.Spec.Names.Plural = place.Kind.Name, place.Kind.Plural
	if place.Namespace == "" {
		crd.Spec.Scope = apiextensionsv1.ClusterScoped
	}
	crd.Spec.Versions = []apiextensionsv1.CustomResourceDefinitionVersion{{
		Name: place.Version, Served: true, Storage: true,
		Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}},
	}}
	if place.Kind != operand.CDI {
		crd.Spec.Versions[0].Subresources = &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}}
	}
	return crd
}

func (c *cluster) serve(places ...operand.Place) *cluster {
	c.t.Helper()
	for _, place := range places {
		c.installCRD(looseCRD(place))
	}
	return c
}

func (c *cluster) resource(place operand.Place) dynamic.ResourceInterface {
	return c.dynamic.Resource(place.Resource()).Namespace(place.Namespace)
}

// get returns nil for an operand that does not exist.
func (c *cluster) get(place operand.Place) *unstructured.Unstructured {
	c.t.Helper()
	live, err := c.resource(place).Get(c.t.Context(), place.Name, metav1.GetOptions{})
	must.Succeed(c.t, client.IgnoreNotFound(err))
	return live
}

func mergePatch(ctx context.Context, resource dynamic.ResourceInterface, name, patch string, subresource ...string) error {
	data, err := yaml.YAMLToJSON([]byte(patch))
	if err == nil {
		_, err = resource.Patch(ctx, name, types.MergePatchType, data, metav1.PatchOptions{}, subresource...)
	}
	return err
}

func (c *cluster) patch(place operand.Place, patch string) {
	c.t.Helper()
	must.Succeed(c.t, mergePatch(c.t.Context(), c.resource(place), place.Name, patch))
}

// setStatus stands in for an operator, once its operand exists.
func (c *cluster) setStatus(place operand.Place, status string) {
	c.t.Helper()
	c.awaitField(place, "metadata.name", place.Name)
	err := mergePatch(c.t.Context(), c.resource(place), place.Name, "status: "+status, "status")
	if apierrors.IsNotFound(err) { // The kind has no such subresource.
		err = mergePatch(c.t.Context(), c.resource(place), place.Name, "status: "+status)
	}
	must.Succeed(c.t, err)
}

func (c *cluster) reportHealthy(places ...operand.Place) {
	c.t.Helper()
	for _, place := range places {
		c.setStatus(place, `{conditions: [{type: Available, status: "True"}, {type: Progressing, status: "False"}, {type: Degraded, status: "False"}]}`)
	}
}

// awaitField waits for a value, as fmt prints it, at a dotted path. An absent field is "<nil>".
func (c *cluster) awaitField(place operand.Place, path, want string) {
	c.t.Helper()
	eventually(c.t, func() error {
		live := c.get(place)
		if live == nil {
			return fmt.Errorf("%s does not exist", place)
		}
		if got, _, _ := unstructured.NestedFieldNoCopy(live.Object, strings.Split(path, ".")...); fmt.Sprint(got) != want {
			return fmt.Errorf("%s: %s is %v, want %s", place, path, got, want)
		}
		return nil
	})
}

// versions identifies the present state of some operands.
func (c *cluster) versions(places ...operand.Place) (text string) {
	c.t.Helper()
	for _, place := range places {
		if live := c.get(place); live != nil {
			text += fmt.Sprintln(place, live.GetResourceVersion())
		}
	}
	return text
}

func (c *cluster) expectUntouched(before string, places ...operand.Place) {
	c.t.Helper()
	if after := c.versions(places...); after != before {
		c.t.Fatalf("the operands were\n%sand are now\n%s", before, after)
	}
}

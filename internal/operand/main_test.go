package operand

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
	"github.com/rackwake/rackwake/internal/must"
)

var (
	large = Assumption{ControlPlanes: 3, Workers: 3}
	old   = Assumption{Old: true}
)

// parse reads the part of a manifest that a test cares about.
func parse(t *testing.T, manifest string) *hcov1.HyperConverged {
	t.Helper()
	object := &hcov1.HyperConverged{}
	object.Name, object.Namespace, object.Status.DataImportSchedule = "hco", "virt", "7 3/12 * * *"
	data, err := yaml.YAMLToJSONStrict([]byte(manifest))
	must.Succeed(t, err)
	must.Succeed(t, decodeStrictly(data, object))
	return object
}

func file(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must.Succeed(t, err)
	return string(data)
}

func settings(t *testing.T, variables map[string]string) Settings {
	t.Helper()
	s, err := ReadSettings("1.0.0", func(name string) string { return variables[name] })
	must.Succeed(t, err)
	return s
}

func render(t *testing.T, manifest string, assumed Assumption, variables map[string]string, edits ...func(*Cluster)) *Plan {
	t.Helper()
	model, err := Fold(parse(t, manifest))
	must.Succeed(t, err)
	cluster := assumed.Cluster(model)
	for _, edit := range edits {
		edit(&cluster)
	}
	plan, err := Render(model, cluster, settings(t, variables))
	must.Succeed(t, err)
	return plan
}

func names(plan *Plan) string {
	var list []string
	for _, operand := range plan.Operands {
		list = append(list, operand.Object.GetAPIVersion()+" "+operand.String())
	}
	return strings.Join(list, "\n")
}

// expect takes YAML that maps an operand's name to dotted paths, and those to their whole values.
func expect(t *testing.T, plan *Plan, text string) {
	t.Helper()
	var wanted map[string]map[string]any
	must.Succeed(t, yaml.UnmarshalStrict([]byte(text), &wanted))
	for _, operand := range plan.Operands {
		for path, want := range wanted[operand.Name] {
			got, _, _ := unstructured.NestedFieldNoCopy(operand.Object.Object, strings.Split(path, ".")...)
			if !reflect.DeepEqual(got, plain(want)) {
				t.Errorf("%s: %s is %s, want %s", operand, path, encode(got), encode(want))
			}
		}
		delete(wanted, operand.Name)
	}
	for name := range wanted {
		t.Errorf("there is no operand named %s", name)
	}
}

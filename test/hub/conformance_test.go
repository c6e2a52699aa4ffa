package hub_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

// The samples name real-looking machines, so they are only ever applied as a dry run.
func TestPublicSamplesApplyUnchanged(t *testing.T) {
	s := newSite(t)
	applied := 0
	for _, path := range must.Get(filepath.Glob(filepath.Join(testenv.ConformanceData(t), "hosts", "samples", "*.yaml")))(t) {
		for _, object := range must.Get(rig.Objects("", string(must.Get(os.ReadFile(path))(t))))(t) {
			// No API server takes this sample's Secret, whose type asks for another key.
			if object.GetKind() == "" || object.GetName() == "ignition-ca-certificate" || object.GetKind() == "Namespace" || strings.HasSuffix(path, "ztp-standard.yaml") && object.GetKind() == "BareMetalHost" {
				continue
			}
			object.SetNamespace(s.namespace)
			if err := s.Create(t.Context(), object, client.DryRunAll, client.FieldValidation("Strict")); err == nil {
				applied++
			} else if !meta.IsNoMatchError(err) {
				t.Errorf("%s, %s: %v", filepath.Base(path), object.GetKind(), err)
			}
		}
	}
	if applied < 30 {
		t.Errorf("only %d objects were applied", applied)
	}
}

func TestWhatWeWriteValidatesAgainstUpstreamsCRDs(t *testing.T) {
	folder := filepath.Join(testenv.ConformanceData(t), "hosts", "crds")
	s, n := joinedNode(t)
	s.add(`{apiVersion: v1, kind: Secret, metadata: {name: pull}, stringData: {.dockerconfigjson: '{"auths":{"r":{}}}'}}`, networkData("net", "10.7.0.2"),
		classificationManifest("all", "a", "b", "true"), hostImageManifest("node-7", "", "acceptFormats: [initrd], networkDataName: net"))
	env := s.imageOtherThan("lab", "")
	s.edit(env, "spec: {pullSecretRef: {name: pull}}")
	s.boot(env, 1, func(i *wire.Inventory) { i.Hostname, i.GPUs = "localhost", []wire.GPU{{Address: "0000:01:00.0"}} }).reaches(v1beta1.StateInsufficientUnbound)
	s.hostImageSays("node-7", "Ready=True")
	n.classified("a", "b")
	checked := map[string]bool{}
	for _, path := range must.Get(filepath.Glob(filepath.Join(folder, "*.yaml")))(t) {
		var crd apiextensionsv1.CustomResourceDefinition
		must.Succeed(t, yaml.Unmarshal(must.Get(os.ReadFile(path))(t), &crd))
		version := crd.Spec.Versions[0]
		list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": crd.Spec.Group + "/" + version.Name, "kind": crd.Spec.Names.ListKind}}
		if err := s.List(t.Context(), list, client.InNamespace(s.namespace)); !meta.IsNoMatchError(err) {
			must.Succeed(t, err)
		}
		var rules apiextensions.JSONSchemaProps
		must.Succeed(t, apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, &rules, nil))
		validator, _, err := validation.NewSchemaValidator(&rules)
		must.Succeed(t, err)
		for _, object := range list.Items {
			checked[object.GetKind()] = true
			flaws := validation.ValidateCustomResource(nil, object.Object, validator)
			unknown := pruning.PruneWithOptions(object.Object, must.Get(schema.NewStructural(&rules))(t), true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
			if len(flaws)+len(unknown) > 0 {
				t.Errorf("%s %s: %v; unknown fields: %v", object.GetKind(), object.GetName(), flaws, unknown)
			}
		}
	}
	if len(checked) < 6 {
		t.Errorf("only these kinds were checked: %v", checked)
	}
}

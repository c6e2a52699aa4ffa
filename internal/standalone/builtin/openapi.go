package builtin

import (
	"reflect"
	"strings"

	eventsv1 "k8s.io/api/events/v1"
	generated "k8s.io/apiextensions-apiserver/pkg/generated/openapi"
	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/util"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// OpenAPIDefinitions describes CRDs, the meta types and the built-in kinds.
// k8s.io/api ships no definitions, so those of the built-in kinds come from reflection.
func OpenAPIDefinitions(ref common.ReferenceCallback) map[string]common.OpenAPIDefinition {
	d := definer{ref: ref, known: generated.GetOpenAPIDefinitions(ref)}
	for _, k := range kinds {
		d.define(reflect.TypeOf(k.list).Elem())
	}
	d.define(reflect.TypeFor[eventsv1.EventList]())
	return d.known
}

type definer struct {
	ref   common.ReferenceCallback
	known map[string]common.OpenAPIDefinition
}

// define adds a struct type and all that it holds, and returns its name.
func (d definer) define(t reflect.Type) string {
	name := util.GetCanonicalTypeName(reflect.New(t).Interface())
	if _, ok := d.known[name]; ok {
		return name
	}
	def := common.OpenAPIDefinition{Schema: spec.Schema{SchemaProps: spec.SchemaProps{
		Type: []string{"object"}, Description: docsOf(t)[""], Properties: map[string]spec.Schema{},
	}}}
	// Entered early, so that a type which holds itself ends the recursion.
	d.known[name] = def
	d.addFields(&def, t)
	d.known[name] = def
	return name
}

func (d definer) addFields(def *common.OpenAPIDefinition, t reflect.Type) {
	docs := docsOf(t)
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name == "" && f.Anonymous {
			d.addFields(def, f.Type)
		}
		if name == "" || name == "-" {
			continue
		}
		property := d.schemaOf(def, f.Type)
		property.Description = docs[name]
		if strategy := f.Tag.Get("patchStrategy"); strategy != "" {
			property.AddExtension("x-kubernetes-patch-strategy", strategy)
		}
		if key := f.Tag.Get("patchMergeKey"); key != "" {
			property.AddExtension("x-kubernetes-patch-merge-key", key)
		}
		def.Schema.Properties[name] = property
	}
}

func (d definer) schemaOf(parent *common.OpenAPIDefinition, t reflect.Type) spec.Schema {
	switch t.Kind() {
	case reflect.Pointer:
		return d.schemaOf(parent, t.Elem())
	case reflect.Struct:
		name := d.define(t)
		parent.Dependencies = append(parent.Dependencies, name)
		return spec.Schema{SchemaProps: spec.SchemaProps{Ref: d.ref(name)}}
	case reflect.Map:
		value := d.schemaOf(parent, t.Elem())
		return *spec.MapProperty(&value)
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return *spec.StrFmtProperty("byte")
		}
		item := d.schemaOf(parent, t.Elem())
		return *spec.ArrayProperty(&item)
	default:
		name, format := common.OpenAPITypeFormat(t.Kind().String())
		return spec.Schema{SchemaProps: spec.SchemaProps{Type: []string{name}, Format: format}}
	}
}

func docsOf(t reflect.Type) map[string]string {
	if documented, ok := reflect.New(t).Interface().(interface{ SwaggerDoc() map[string]string }); ok {
		return documented.SwaggerDoc()
	}
	return nil
}

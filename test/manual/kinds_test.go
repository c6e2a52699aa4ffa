package manual_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/rackwake/rackwake/api/crds"
)

type schema = apiextensions.JSONSchemaProps

var codeSpan = regexp.MustCompile("`([^`]+)`")

func TestEachKindHasAPageThatAgreesWithItsCRD(t *testing.T) {
	documents, err := crds.Documents()
	if err != nil || len(documents) == 0 {
		t.Fatalf("no CRDs: %v", err)
	}
	for _, document := range documents {
		var crd apiextensions.CustomResourceDefinition
		if err := yaml.Unmarshal(document, &crd); err != nil {
			t.Fatal(err)
		}
		t.Run(crd.Spec.Names.Kind, func(t *testing.T) {
			page := read(t, "docs/kinds/"+crd.Spec.Names.Singular+".md")
			root := checkOpening(t, page, crd.Spec)
			spec := section(page, "Spec")
			checkRows(t, spec, root.Properties["spec"])
			checkRows(t, section(page, "Status"), root.Properties["status"])
			// HyperConverged has most fields twice, and its page lists them by group.
			for name := range root.Properties["spec"].Properties {
				if crd.Spec.Names.Kind != "HyperConverged" && !regexp.MustCompile("`"+name+"[`.]").MatchString(spec) {
					t.Errorf("the page lacks spec.%s", name)
				}
			}
		})
	}
}

// checkOpening returns the schema of the version that the page describes.
func checkOpening(t *testing.T, page string, crd apiextensions.CustomResourceDefinitionSpec) *schema {
	scope := map[apiextensions.ResourceScope]string{apiextensions.NamespaceScoped: "namespaced.", apiextensions.ClusterScoped: "cluster-wide."}[crd.Scope]
	if len(crd.Names.ShortNames) > 0 {
		scope += " Short names: `" + strings.Join(crd.Names.ShortNames, "`, `") + "`."
	}
	var opening string
	for _, version := range crd.Versions {
		if opening = fmt.Sprintf("# %s\n\n`%s/%s`, %s", crd.Names.Kind, crd.Group, version.Name, scope); strings.HasPrefix(page, opening) {
			return version.Schema.OpenAPIV3Schema
		}
	}
	t.Fatalf("the page must begin like %q", opening)
	return nil
}

func section(page, title string) string {
	_, text, _ := strings.Cut(page, "\n## "+title+"\n")
	text, _, _ = strings.Cut(text, "\n## ")
	return text
}

// checkRows checks the fields in a table's first column, and its column of defaults if it has one.
func checkRows(t *testing.T, text string, root schema) {
	_, table, _ := strings.Cut(text, "\n| Field |")
	table, _, _ = strings.Cut(table, "\n\n")
	hasDefaults := strings.HasPrefix(table, " Default |")
	for _, row := range strings.Split(table, "\n")[1:] {
		cells := strings.Split(row+"||", "|")
		names := codeSpan.FindAllStringSubmatch(cells[1], -1)
		for _, name := range names {
			field, required, found := lookUp(root, name[1])
			switch stated := strings.Trim(cells[2], " `"); {
			case !found:
				t.Errorf("the CRD has no field %s", name[1])
			case !hasDefaults:
			case field.Default != nil && len(names) == 1:
				if want := strings.ReplaceAll(string(field.Default.Raw), `"`, ""); stated != want {
					t.Errorf("the default of %s is %s, not %q", name[1], want, stated)
				}
			case required != (stated == "Required"):
				t.Errorf("the page says %q of %s, and whether the CRD requires it is %t", stated, name[1], required)
			}
		}
	}
}

// lookUp follows a path like networks[].name. A field counts as required if its top-level field, or that of its list item, is.
func lookUp(field schema, path string) (_ schema, required, found bool) {
	outermost := true
	for step := range strings.SplitSeq(path, ".") {
		name, isList := strings.CutSuffix(step, "[]")
		if outermost {
			required = slices.Contains(field.Required, name)
		}
		if field, found = field.Properties[name]; !found || isList && field.Items == nil {
			return field, false, false
		}
		if outermost = isList; isList {
			field = *field.Items.Schema
		}
	}
	return field, required, true
}

package hyperconverged_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/rackwake/rackwake/internal/cli"
	"github.com/rackwake/rackwake/internal/must"
)

// virt runs "rackwake virt" on a file with this content, and checks its exit code and that it prints each text.
func virt(t *testing.T, args, content string, wantCode int, texts ...string) (stdout string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "hco.yaml")
	must.Succeed(t, os.WriteFile(path, []byte(content), 0o600))
	var out, complaints strings.Builder
	code := cli.Main(t.Context(), append(strings.Fields("virt "+args), "-f", path), &out, &complaints)
	printed := out.String() + complaints.String()
	for _, text := range texts {
		if code != wantCode || !strings.Contains(printed, text) {
			t.Fatalf("virt %s gave %d and\n%s\nwant %d and %q", args, code, printed, wantCode, text)
		}
	}
	return out.String()
}

func TestRender(t *testing.T) {
	clean := manifest("hco", "", "defaultCPUModel: EPYC, vddkInitImage: image")
	rendered := virt(t, "render", clean, 0, "cpuModel: EPYC", "kind: SSP", "evictionStrategy: LiveMigrate", "no effect: spec.vddkInitImage")
	if documents := strings.Split(rendered, "---\n")[1:]; len(documents) != 5 || decode(t, documents[4]).GetName() != ssp.Name {
		t.Errorf("standard output is not the five operands alone:\n%s", rendered)
	}
	windows, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(
		strings.ReplaceAll("# Ours.\n---\napiVersion: v1\nkind: Namespace\n---\n"+clean+"---\n", "\n", "\r\n"))
	must.Succeed(t, err)
	virt(t, "render", windows, 0, rendered)
	virt(t, "render --workers 1", clean, 0, "evictionStrategy: None")
	virt(t, "render --operators 2019", clean, 0, "kind: KubevirtNodeLabellerBundle", "2019 generation: spec.defaultCPUModel")

	for content, want := range map[string]string{
		"":                          "holds no object",
		"a: [":                      "document 1",
		"- a":                       "not a Kubernetes object",
		"kind: HyperConverged":      "apiVersion",
		strings.Repeat("#", 5<<20):  "larger than 4 MiB",
		manifest("hco", "", "a: 1"): `unknown field "spec.a"`,
		manifest("hco", "", "certConfig: {ca: {duration: 2d}}"): "HyperConverged virt/hco: spec.certConfig.ca.duration",
	} {
		if printed := virt(t, "render", content, 1, want); printed != "" {
			t.Errorf("a refused file still printed %s", printed)
		}
	}
}

func TestDiff(t *testing.T) {
	h, edge := running(t), embedded(t).serve(kubeVirt)
	diff := "diff --kubeconfig " + h.kubeconfig
	const spec = "defaultCPUModel: EPYC, defaultRuntimeClass: fast"
	virt(t, diff, manifest("hco", "", spec), 0, "+kind: KubeVirt", "4 of 4 operands would change")
	h.expectUntouched("", current...)

	// As kubectl would leave it, had someone else then added an annotation.
	applied, err := decode(t, manifest("hco", "", spec)).MarshalJSON()
	must.Succeed(t, err)
	h.settle(fmt.Sprintf(`deployOVS: "true", kubectl.kubernetes.io/last-applied-configuration: %q`, applied), spec)
	before := h.versions(current...)
	if printed := virt(t, diff, manifest("hco", "", spec), 0, "0 of 4"); printed != "" {
		t.Errorf("an unchanged manifest printed %s", printed)
	}
	virt(t, diff, manifest("hco", "", "defaultCPUModel: Zen"), 0, "-    cpuModel: EPYC\n", "+    cpuModel: Zen\n", "-    defaultRuntimeClass: fast\n", "1 of 4")
	virt(t, diff, manifest("hco", "", ""), 0, "-    cpuModel: EPYC\n", "1 of 4")
	virt(t, diff, manifest("other", "", ""), 1, "virt/hco is active")
	h.expectUntouched(before, current...)

	virt(t, diff, manifest("far", "rackwake.dev/cluster: edge", ""), 1, "cannot reach the cluster virt/edge")
	h.addCluster("edge", edge)
	virt(t, diff, manifest("far", "rackwake.dev/cluster: edge", ""), 0, "+  name: kubevirt-far", "1 of 1", "install the Containerized Data Importer")
}

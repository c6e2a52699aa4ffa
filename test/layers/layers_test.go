// Package layers_test holds the direction of imports.
package layers_test

import (
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/rackwake/rackwake/"

// layers is lowest first. A package may depend on its own layer and those below.
var layers = []string{
	"api internal/wire internal/version",
	"internal/aliases internal/arch internal/fat internal/room internal/usertext internal/token internal/csr internal/netconfig internal/manifest internal/ignition internal/iso internal/blob internal/image internal/agent " +
		"internal/host internal/firstboot internal/discovery internal/operand internal/overcloud internal/tripleo internal/bmc internal/rack internal/site " +
		"internal/child internal/gitrepo internal/heat internal/templatetree internal/playbook internal/generate internal/runinputs",
	"internal/kube internal/brakes internal/peers internal/presence internal/hoststore internal/keyring internal/spoke internal/overlay internal/bases internal/target internal/envimage internal/timeline internal/fleet",
	"internal/controller internal/serve internal/backup",
	"internal/hub internal/standalone internal/cli",
	"cmd",
}

func under(name string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return name == root || strings.HasPrefix(name, root+"/") })
}

func layerOf(name string) int {
	return slices.IndexFunc(layers, func(roots string) bool { return under(name, strings.Fields(roots)...) })
}

func forbidden(name, dependency string) string {
	own, ours := strings.CutPrefix(dependency, module)
	kubernetes := under(dependency, "k8s.io", "sigs.k8s.io") && !under(dependency, "sigs.k8s.io/yaml", "sigs.k8s.io/json")
	switch {
	case ours && (layerOf(own) < 0 || layerOf(own) > layerOf(name)):
		return "it is in a higher layer, or in none"
	case ours && under(name, "internal/controller") && under(own, "internal/controller") && strings.Split(name, "/")[2] != strings.Split(own, "/")[2]:
		return "controllers never import each other"
	case name == "internal/wire" && strings.Contains(strings.Split(dependency, "/")[0], "."):
		return "the protocol needs only the standard library"
	case kubernetes && under(name, "cmd/rackwake-agent", "internal/agent", "internal/ignition", "internal/iso", "internal/image", "internal/blob", "internal/gitrepo", "internal/heat", "internal/bmc"):
		return "it must work without Kubernetes"
	case layerOf(name) < 2 && under(dependency, "k8s.io/client-go/rest", "sigs.k8s.io/controller-runtime/pkg/client"):
		return "rules make no API calls"
	}
	return ""
}

func TestImportsRunOneWay(t *testing.T) {
	// "go test" reuses a result until a file that the test itself has looked at changes, and does not see what a child reads.
	for _, folder := range []string{"api", "cmd", "internal"} {
		if err := filepath.WalkDir(filepath.Join("..", "..", folder), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			t.Fatal(err)
		}
	}
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Deps " "}}`, module+"cmd/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	seen := 0
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		name, ours := strings.CutPrefix(fields[0], module)
		if !ours {
			continue
		}
		seen++
		if i := slices.IndexFunc(fields[1:], func(dependency string) bool { return forbidden(name, dependency) != "" }); i >= 0 {
			t.Errorf("%s depends on %s: %s", name, fields[1+i], forbidden(name, fields[1+i]))
		}
	}
	if seen < 30 {
		t.Errorf("only %d packages were listed", seen)
	}
}

package generate

import (
	"testing"

	"github.com/rackwake/rackwake/internal/heat"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/templatetree"
	"github.com/rackwake/rackwake/internal/testenv"
)

func TestAUsersNICTemplateOutlivesTheExpander(t *testing.T) {
	const expander = "for role in ('compute', 'controller'):\n  open(role + '-nic-template.yaml', 'w').write('expanded')\n"
	s := &sources{tree: templatetree.Tree{"tools/process-templates.py": []byte(expander)}, overlay: templatetree.Tree{"compute-nic-template.yaml": []byte("own")}}
	s.tree.Put("", s.overlay)
	must.Get(s.expand(t.Context(), heat.Python(testenv.Tool(t, "python3")), t.TempDir()))(t)
	if got := string(s.tree["compute-nic-template.yaml"]) + " " + string(s.tree["controller-nic-template.yaml"]); got != "own expanded" {
		t.Errorf("the two templates are %q", got)
	}
}

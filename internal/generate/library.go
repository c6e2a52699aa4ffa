package generate

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rackwake/rackwake/internal/heat"
	"github.com/rackwake/rackwake/internal/templatetree"
)

// libraryFiles returns the two files that the playbooks include and that come with TripleO's library, if Python has it.
func libraryFiles(ctx context.Context, python heat.Python) (templatetree.Tree, error) {
	const find = "import importlib.util as u; s = u.find_spec('tripleo_common'); print(s.submodule_search_locations[0] if s else '', end='')"
	folder, err := python.Command(ctx, "/", "-c", find).Output()
	if err != nil || len(folder) == 0 {
		return nil, err
	}
	files := templatetree.Tree{}
	for _, name := range []string{"deployments.yaml", "templates/heat-config.j2"} {
		if files[name], err = os.ReadFile(filepath.Join(string(folder), "templates", filepath.Base(name))); err != nil {
			return nil, fmt.Errorf("the Python package tripleo_common is incomplete: %w", err)
		}
	}
	return files, nil
}

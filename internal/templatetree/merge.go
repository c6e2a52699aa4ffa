package templatetree

import (
	"cmp"
	"encoding/json"

	"go.yaml.in/yaml/v3"
)

// MergeMaps returns an environment file that makes Heat merge each map-valued parameter of these
// files, unless one of them gives it another strategy. It must come first: Heat keeps a parameter's first strategy.
func (t Tree) MergeMaps(environments []string) ([]byte, error) {
	empty, chosen := map[string]struct{}{}, map[string]string{}
	for _, name := range environments {
		top, err := Parse(name, t[name])
		if err != nil {
			return nil, err
		}
		strategies := Field(top, "parameter_merge_strategies")
		for key, value := range Entries(Field(top, "parameter_defaults")) {
			chosen[key] = cmp.Or(chosen[key], Field(strategies, key).Value, Field(strategies, "default").Value)
			if value.Kind == yaml.MappingNode && key != "<<" {
				empty[key] = struct{}{}
			}
		}
	}
	strategies := map[string]string{}
	for key := range empty {
		strategies[key] = cmp.Or(chosen[key], "merge")
	}
	return json.MarshalIndent(struct {
		Defaults   map[string]struct{} `json:"parameter_defaults"`
		Strategies map[string]string   `json:"parameter_merge_strategies"`
	}{empty, strategies}, "", "  ")
}

package templatetree

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// losesPart reports whether a later section fails to repeat or override all of an earlier one.
func losesPart(earlier, later *yaml.Node) bool {
	c := comparison{exact: earlier.Kind == yaml.SequenceNode, keys: map[*yaml.Node]map[string]*yaml.Node{}, lost: map[[2]*yaml.Node]bool{}}
	if !c.exact {
		return c.loses(earlier, later)
	}
	return slices.ContainsFunc(earlier.Content, func(item *yaml.Node) bool {
		clear(c.lost) // Else it would hold every pair of items.
		return !slices.ContainsFunc(later.Content, func(again *yaml.Node) bool { return !c.loses(target(item), target(again)) })
	})
}

// comparison remembers its answers, since aliases may loop or multiply.
type comparison struct {
	// exact is for the items of a list, where no value overrides another.
	exact bool
	keys  map[*yaml.Node]map[string]*yaml.Node
	lost  map[[2]*yaml.Node]bool
}

func (c comparison) loses(earlier, later *yaml.Node) bool {
	if c.exact && earlier.Kind != later.Kind {
		return true
	}
	isList := earlier.Kind == yaml.SequenceNode
	if earlier.Kind != yaml.MappingNode && (!isList || !c.exact) {
		return c.exact && earlier.Value != later.Value
	}
	pair := [2]*yaml.Node{earlier, later}
	if lost, known := c.lost[pair]; known {
		return lost
	}
	if c.lost[pair] = false; isList {
		c.lost[pair] = !slices.EqualFunc(earlier.Content, later.Content, func(a, b *yaml.Node) bool { return !c.loses(target(a), target(b)) })
		return c.lost[pair]
	}
	for key, value := range c.keysOf(earlier) {
		if again := c.keysOf(later)[key]; again == nil || c.loses(value, again) {
			c.lost[pair] = true
			break
		}
	}
	return c.lost[pair]
}

// keysOf reads a mapping as Heat does: the last of a repeated key wins, and any key over a merged one.
func (c comparison) keysOf(node *yaml.Node) map[string]*yaml.Node {
	if keys, known := c.keys[node]; known {
		return keys
	}
	keys := map[string]*yaml.Node{}
	c.keys[node] = keys
	var merged []*yaml.Node
	for key, value := range Entries(node) {
		switch {
		case key != "<<":
			keys[key] = value
		case value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		default:
			merged = append(merged, value)
		}
	}
	for _, source := range merged {
		for key, value := range c.keysOf(target(source)) {
			if keys[key] == nil {
				keys[key] = value
			}
		}
	}
	return keys
}

package templatetree

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// losesPart reports whether a later section fails to repeat or override all of an earlier one.
func losesPart(earlier, later *yaml.Node) bool {
	compared := comparison{}
	if earlier.Kind != yaml.SequenceNode {
		return compared.losesKey(earlier, later)
	}
	return slices.ContainsFunc(earlier.Content, func(item *yaml.Node) bool {
		return !slices.ContainsFunc(later.Content, func(again *yaml.Node) bool {
			return target(again).Value == target(item).Value && !compared.losesKey(target(item), target(again))
		})
	})
}

// comparison remembers its answers, since aliases may loop or multiply.
type comparison map[[2]*yaml.Node]bool

func (c comparison) losesKey(earlier, later *yaml.Node) bool {
	pair := [2]*yaml.Node{earlier, later}
	if lost, known := c[pair]; known {
		return lost
	}
	c[pair] = false
	for key, value := range Entries(earlier) {
		if again := Field(later, key); again.Kind == 0 || c.losesKey(value, again) {
			c[pair] = true
			break
		}
	}
	return c[pair]
}

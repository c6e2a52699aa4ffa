package templatetree

import (
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"
)

// losesPart reports whether a later section fails to repeat or override all of an earlier one.
func losesPart(earlier, later *yaml.Node) bool {
	var first, second any
	// What cannot be compared, as with a repeated key, is left to Heat.
	if earlier.Decode(&first) != nil || later.Decode(&second) != nil {
		return false
	}
	items, _ := first.([]any)
	again, _ := second.([]any)
	return losesKey(first, second) || slices.ContainsFunc(items, func(item any) bool {
		return !slices.ContainsFunc(again, func(other any) bool { return reflect.DeepEqual(item, other) })
	})
}

func losesKey(earlier, later any) bool {
	first, _ := earlier.(map[string]any)
	second, _ := later.(map[string]any)
	for key, value := range first {
		if again, repeated := second[key]; !repeated || losesKey(value, again) {
			return true
		}
	}
	return false
}

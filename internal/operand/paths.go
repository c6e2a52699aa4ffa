package operand

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// paths describes part of a foreign object: each key is a dotted path to a value.
type paths map[string]any

// present is a field that has effect by being there, as {}.
var present = struct{}{}

// when returns the value, or nothing.
func when(holds bool, value any) any {
	if !holds {
		return nil
	}
	return value
}

// tree nests the values. It leaves out nil and empty text, and parents with nothing else in them.
func (p paths) tree() map[string]any {
	root := map[string]any{}
	// A parent sorts before its children, which are then added to it.
	for _, path := range slices.Sorted(maps.Keys(p)) {
		if value := plain(p[path]); value != nil && value != "" {
			utilruntime.Must(unstructured.SetNestedField(root, value, strings.Split(path, ".")...))
		}
	}
	return root
}

// MarshalJSON lets paths be nested, and be listed.
func (p paths) MarshalJSON() ([]byte, error) {
	if p == nil {
		return []byte("null"), nil
	}
	return json.Marshal(p.tree())
}

// plain gives a value the types that it would have when read from an API server.
func plain(value any) (decoded any) {
	utilruntime.Must(kubejson.Unmarshal(encode(value), &decoded))
	return decoded
}

// encode cannot fail on values that came from JSON, or from this package.
func encode(value any) []byte {
	data, err := json.Marshal(value)
	utilruntime.Must(err)
	return data
}

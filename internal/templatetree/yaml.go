package templatetree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Parse returns the top node of a YAML file, which is null if the file is empty.
// Nodes keep scalars as they were written, which matters because Heat reads YAML 1.1.
func Parse(name string, data []byte) (*yaml.Node, error) {
	top := &yaml.Node{}
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return top, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s is not valid YAML: %s", name, strings.TrimPrefix(err.Error(), "yaml: "))
		}
		if next := document.Content[0]; isNull(top) {
			top = next
		} else if !isNull(next) {
			return nil, fmt.Errorf("%s has a second YAML document at line %d; give each its own file", name, document.Line)
		}
	}
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func target(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// Entries yields a mapping's keys and values, with aliases followed. Any other node has none.
func Entries(node *yaml.Node) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
			if !yield(node.Content[i].Value, target(node.Content[i+1])) {
				return
			}
		}
	}
}

// Field returns a mapping's value for a key, or a null node.
func Field(node *yaml.Node, name string) *yaml.Node {
	found := &yaml.Node{}
	for key, value := range Entries(node) {
		if key == name {
			found = value
		}
	}
	return found
}

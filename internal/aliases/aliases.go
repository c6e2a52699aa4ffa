// Package aliases bounds what YAML's aliases may add to a document. The parsers count
// the values that aliases add, and not their bytes, so a small file could fill the memory.
package aliases

import (
	"bytes"
	"fmt"

	"go.yaml.in/yaml/v3"
)

const maxAddedBytes = 16 << 20

// ErrTooMany is the error of Check. It quotes nothing, since a document may be secret.
var ErrTooMany = fmt.Errorf("its YAML aliases repeat more than %d MiB of text; use fewer", maxAddedBytes>>20)

// Check comes before a reader that spells aliases out. Any other fault is left for that reader to name.
func Check(text []byte) error {
	if !bytes.Contains(text, []byte("*")) || !bytes.Contains(text, []byte("&")) {
		return nil
	}
	s := sizer{anchored: map[*yaml.Node]int{}}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); s.added <= maxAddedBytes; {
		var root yaml.Node
		if decoder.Decode(&root) != nil {
			return nil //nolint:nilerr // It is the end, or the reader's to name.
		}
		s.measure(&root)
	}
	return ErrTooMany
}

type sizer struct {
	anchored map[*yaml.Node]int
	added    int
}

// measure visits each node once: an anchor always comes before its aliases, and one that holds itself counts as empty.
func (s *sizer) measure(node *yaml.Node) int {
	if s.added > maxAddedBytes {
		return 0
	}
	if node.Alias != nil {
		s.added += s.anchored[node.Alias]
		return s.anchored[node.Alias]
	}
	size := 1 + len(node.Value)
	for _, child := range node.Content {
		size += s.measure(child)
	}
	if node.Anchor != "" {
		s.anchored[node] = size
	}
	return size
}

package manifest

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/rackwake/rackwake/internal/aliases"
)

// Aliases may loop or multiply. A document that passes these limits keeps its error.
const maxSpeltBytes, maxSpeltDepth, nodeBytes = 32 << 20, 200, 160

// ToJSON converts a YAML document, and refuses a repeated key. The strict reader takes a key
// that overrides a merged one for a repeat, so it gets a second try with the merges spelt out.
func ToJSON(document []byte) ([]byte, error) {
	if err := aliases.Check(document); err != nil {
		return nil, err
	}
	converted, err := kubeyaml.YAMLToJSONStrict(document)
	if err == nil {
		return converted, nil
	}
	if spelt, ok := unmerged(document); ok {
		if converted, again := kubeyaml.YAMLToJSONStrict(spelt); again == nil {
			return converted, nil
		}
	}
	return nil, err // Only the first has the line numbers of the user's text.
}

// unmerged is false for a document that has no merge key, or cannot be spelt out.
func unmerged(document []byte) ([]byte, bool) {
	var root yaml.Node
	if yaml.Unmarshal(document, &root) != nil {
		return nil, false
	}
	var s speller
	whole := s.spell(&root, 0)
	if !s.merged || s.failed {
		return nil, false
	}
	spelt, err := yaml.Marshal(whole)
	return spelt, err == nil
}

type speller struct {
	bytes          int
	merged, failed bool
}

// spell returns a copy that has no alias and no merge key.
func (s *speller) spell(node *yaml.Node, depth int) *yaml.Node {
	if node.Alias != nil {
		node = node.Alias
	}
	out := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value}
	s.bytes += nodeBytes + len(node.Value)
	if s.failed = s.failed || s.bytes > maxSpeltBytes || depth > maxSpeltDepth; s.failed {
		return out
	}
	// The encoder would add a line to some folded text, and make a string of an empty value.
	if strings.Contains(out.Value, "\n") {
		out.Style = yaml.DoubleQuotedStyle
	} else if out.Tag == "!!null" {
		out.Value = "null"
	}
	for _, child := range node.Content {
		out.Content = append(out.Content, s.spell(child, depth+1))
	}
	for i := 0; out.Kind == yaml.MappingNode && i < len(out.Content); i += 2 {
		if out.Content[i].Tag == "!!merge" {
			sources := out.Content[i+1]
			out.Content = slices.Delete(out.Content, i, i+2)
			s.merge(out, sources)
			break
		}
	}
	return out
}

// merge adds the keys that a mapping lacks, from one mapping or a list of them.
func (s *speller) merge(mapping, from *yaml.Node) {
	sources, own := []*yaml.Node{from}, map[string]bool{}
	if s.merged = true; from.Kind == yaml.SequenceNode {
		sources = from.Content
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		own[pair[0].Value] = true
	}
	for _, source := range sources {
		if source.Kind != yaml.MappingNode {
			s.failed = true
			return
		}
		for pair := range slices.Chunk(source.Content, 2) {
			if !own[pair[0].Value] {
				own[pair[0].Value], mapping.Content = true, append(mapping.Content, pair...)
			}
		}
	}
}

package manifest

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"
)

// Aliases may loop or multiply. A document that passes these limits is left to its reader to refuse.
const maxSpeltBytes, maxSpeltDepth, nodeBytes = 32 << 20, 200, 160

// Unmerged spells out a YAML document's merge keys and aliases if a key overrides a
// merged one, which a strict reader takes for a repeat. Any other text stays as it is.
func Unmerged(document []byte) []byte {
	if !bytes.Contains(document, []byte("<<")) {
		return document
	}
	var root yaml.Node
	if _, err := kubeyaml.YAMLToJSONStrict(document); err == nil || yaml.Unmarshal(document, &root) != nil {
		return document
	}
	var s speller
	if whole := s.spell(&root, 0); s.merged && !s.failed {
		// A document with another flaw keeps the line numbers of its error.
		if text, err := yaml.Marshal(whole); err == nil {
			if _, err := kubeyaml.YAMLToJSONStrict(text); err == nil {
				return text
			}
		}
	}
	return document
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

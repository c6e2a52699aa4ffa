package manifest

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"
)

// Unmerged spells out a YAML document's merge keys if a key overrides a merged
// one, which a strict reader takes for a repeat. Any other text stays as it is.
func Unmerged(document []byte) []byte {
	if !bytes.Contains(document, []byte("<<")) {
		return document
	}
	if _, err := kubeyaml.YAMLToJSONStrict(document); err == nil {
		return document
	}
	var root yaml.Node
	// Decoding refuses true repeats, and aliases that loop or multiply.
	if yaml.Unmarshal(document, &root) != nil || root.Decode(new(any)) != nil || !unmerge(&root) {
		return document
	}
	if spelt, err := yaml.Marshal(&root); err == nil {
		return spelt
	}
	return document
}

// unmerge goes in the document's order, so what an alias names is done already.
func unmerge(node *yaml.Node) (changed bool) {
	// The encoder would add a line to some folded text, and make a string of an empty value.
	if node.Kind == yaml.ScalarNode && strings.Contains(node.Value, "\n") {
		node.Style = yaml.DoubleQuotedStyle
	} else if node.Tag == "!!null" {
		node.Value = "null"
	}
	// Aliases are spelt out too, since their anchors may go with a merge key.
	node.Anchor = ""
	for i, child := range node.Content {
		if child.Alias != nil {
			node.Content[i] = child.Alias
		} else if unmerge(child) {
			changed = true
		}
	}
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if node.Content[i].Tag != "!!merge" {
			continue
		}
		sources := []*yaml.Node{node.Content[i+1]}
		if sources[0].Kind == yaml.SequenceNode {
			sources = sources[0].Content
		}
		node.Content = slices.Delete(node.Content, i, i+2)
		for _, source := range sources {
			inherit(node, source)
		}
		return true
	}
	return changed
}

func inherit(mapping, source *yaml.Node) {
	own := map[string]bool{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		own[pair[0].Value] = true
	}
	for pair := range slices.Chunk(source.Content, 2) {
		if !own[pair[0].Value] {
			mapping.Content = append(mapping.Content, pair...)
		}
	}
}

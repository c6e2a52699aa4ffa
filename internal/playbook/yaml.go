package playbook

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// values is a JSON object from Heat, whose shape the templates choose.
type values = map[string]any

var (
	// Ansible reads YAML 1.1, where more words are not strings than in the encoder's 1.2.
	notText       = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|=|<<|[-+.]?[0-9][0-9a-fx_:.+-]*|[0-9]{4}-.*)$`)
	bareExponent  = regexp.MustCompile(`^(-?[0-9]+)([eE].*)$`)
	leadingBlanks = regexp.MustCompile(`^\s`)
)

// toYAML writes maps in key order, and never folds a line.
func toYAML(value any) []byte {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	// These nodes are well formed, and a buffer takes every write.
	_, _ = encoder.Encode(toNode(value)), encoder.Close()
	return out.Bytes()
}

func toNode(value any) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	switch value := value.(type) {
	case values:
		node = &yaml.Node{Kind: yaml.MappingNode}
		for _, key := range sortedKeys(value) {
			node.Content = append(node.Content, toNode(key), toNode(value[key]))
		}
	case []any:
		node = &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range value {
			node.Content = append(node.Content, toNode(item))
		}
	case string:
		node.Tag, node.Value = "!!str", value
		// The encoder indents a block wrongly if it begins with a blank.
		if notText.MatchString(value) || leadingBlanks.MatchString(value) || strings.ContainsAny(value, "\u0085\u2028\u2029") {
			node.Style = yaml.DoubleQuotedStyle
		}
	case json.Number:
		node.Value = bareExponent.ReplaceAllString(value.String(), "$1.0$2")
	case bool:
		node.Value = strconv.FormatBool(value)
	}
	return node
}

func list(items []string) []any {
	converted := make([]any, len(items))
	for i, item := range items {
		converted[i] = item
	}
	return converted
}

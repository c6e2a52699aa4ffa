package templatetree

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// FilterRoles removes from the roles file each role to which an environment file gives no hosts.
func (t Tree) FilterRoles(environment string) error {
	if _, present := t[RolesFile]; !present {
		return nil
	}
	counts, err := Parse(environment, t[environment])
	if err != nil {
		return err
	}
	counts = Field(counts, "parameter_defaults")
	roles, err := Parse(RolesFile, t[RolesFile])
	if err != nil {
		return err
	}
	if roles.Kind != yaml.SequenceNode {
		return fmt.Errorf("%s is not a list of roles", RolesFile)
	}
	hasHosts := func(role string) bool {
		return !slices.Contains([]string{"", "0"}, Field(counts, role+"Count").Value)
	}
	kept, names := &yaml.Node{Kind: yaml.SequenceNode}, map[string]bool{}
	for _, role := range roles.Content {
		name := Field(target(role), "name").Value
		if name == "" || names[name] {
			return fmt.Errorf("%s: the role at line %d needs a name that no other has", RolesFile, role.Line)
		}
		if names[name] = true; hasHosts(name) {
			kept.Content = append(kept.Content, role)
		}
	}
	for key := range Entries(counts) {
		if role, found := strings.CutSuffix(key, "HostnameFormat"); found && hasHosts(role) && !names[role] {
			return fmt.Errorf("the role %s has hosts, but %s lacks it; put a %[2]s that has it in a tarball", role, RolesFile)
		}
	}
	if len(kept.Content) == 0 {
		return fmt.Errorf("no role in %s has a host", RolesFile)
	}
	t[RolesFile], err = yaml.Marshal(anchorFirst(kept, map[*yaml.Node]bool{}))
	return err
}

// anchorFirst moves each anchor to its first use, since it may have been in a role that is gone.
func anchorFirst(node *yaml.Node, seen map[*yaml.Node]bool) *yaml.Node {
	if node = target(node); seen[node] {
		return &yaml.Node{Kind: yaml.AliasNode, Value: node.Anchor, Alias: node}
	}
	seen[node] = true
	if node.Anchor != "" {
		node.Anchor = fmt.Sprintf("line%d-%d", node.Line, node.Column)
	}
	if node.Tag == "!!merge" {
		node.Tag = ""
	}
	// The encoder misplaces comments, and adds lines to folded text.
	node.HeadComment, node.LineComment, node.FootComment = "", "", ""
	if node.Style == yaml.FoldedStyle {
		node.Style = yaml.DoubleQuotedStyle
	}
	for i, inner := range node.Content {
		node.Content[i] = anchorFirst(inner, seen)
	}
	return node
}

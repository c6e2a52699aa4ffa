package generate

import (
	"cmp"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rackwake/rackwake/internal/templatetree"
	"github.com/rackwake/rackwake/internal/usertext"
)

const (
	masked = "********"
	// Shorter text occurs everywhere by chance.
	minSecretLength = 4
)

var (
	secretName = regexp.MustCompile(`(?i)(password|passwd|passphrase|secret|token|key|keys|cookie|credentials?|kek|salt)[0-9]*$`)
	// passwordLine also catches a password that no environment file holds.
	passwordLine = regexp.MustCompile(`(?i)^([\s-]*["']?[\w:.-]*(?:password|passwd|passphrase)["']?\s*(?::\s|=)\s*)\S.*$`)
	starredValue = regexp.MustCompile(`(\w+)["']?:\s+\*([\w-]+)`)
)

// Secrets gathers the values that must not be shown.
type Secrets struct{ values []string }

// AddPasswords takes every value of the passwords' environment file.
func (s *Secrets) AddPasswords(file []byte) { s.addFile(file, true) }

// AddEnvironment takes the values whose names suggest a secret.
func (s *Secrets) AddEnvironment(file []byte) { s.addFile(file, false) }

func (s *Secrets) addFile(file []byte, all bool) {
	file = usertext.Clean(file)
	top, err := templatetree.Parse("", file)
	seen := map[*yaml.Node]bool{}
	switch {
	case err != nil:
		// A bare password that begins with a star is read as an alias, which the parser's message names.
		for _, match := range starredValue.FindAllSubmatch(file, -1) {
			if all || secretName.Match(match[1]) {
				s.add(string(match[2]))
			}
		}
	case templatetree.Field(top, "heat_template_version").Value != "":
		// The rest of a template is types and names, which must stay readable.
		for name, parameter := range templatetree.Entries(templatetree.Field(top, "parameters")) {
			s.addNode(templatetree.Field(parameter, "default"), secretName.MatchString(name), seen)
		}
	default:
		s.addNode(top, all, seen)
	}
}

func (s *Secrets) addNode(node *yaml.Node, secret bool, seen map[*yaml.Node]bool) {
	// A node is read again only if an alias shows it to be secret.
	if wasSecret, visited := seen[node]; visited && (wasSecret || !secret) {
		return
	}
	seen[node] = secret
	switch node.Kind {
	case yaml.AliasNode:
		s.addNode(node.Alias, secret, seen)
	case yaml.MappingNode:
		for key, value := range templatetree.Entries(node) {
			s.addNode(value, secret || secretName.MatchString(key), seen)
		}
	case yaml.SequenceNode:
		for _, item := range node.Content {
			s.addNode(item, secret, seen)
		}
	case yaml.ScalarNode:
		if tag := node.ShortTag(); secret && tag != "!!bool" && tag != "!!null" {
			s.add(node.Value)
			// A bare password that begins with "!" is read as a tag, which Heat's refusal names.
			if !strings.HasPrefix(tag, "!!") {
				s.add(tag)
			}
		}
	}
}

// add takes each line of a value, in the forms in which YAML, JSON and URLs hold it.
func (s *Secrets) add(value string) {
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= minSecretLength {
			quoted, _ := json.Marshal(line) // A string always marshals.
			s.values = append(s.values, line, string(quoted[1:len(quoted)-1]), url.QueryEscape(line),
				strings.ReplaceAll(line, "'", "''"), strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(line))
		}
	}
}

// Mask returns a function that hides the secrets in one line.
func (s *Secrets) Mask() func(string) string {
	// Longest first, since one may begin another.
	slices.SortFunc(s.values, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	s.values = slices.Compact(s.values)
	var pairs []string
	for _, value := range s.values {
		pairs = append(pairs, value, masked)
	}
	known := strings.NewReplacer(pairs...)
	return func(line string) string { return passwordLine.ReplaceAllString(known.Replace(line), "${1}"+masked) }
}

// Secrets returns those that the inputs hold.
func (in *Inputs) Secrets() *Secrets {
	secrets := &Secrets{}
	secrets.AddPasswords(in.Passwords)
	for _, file := range in.Environments {
		secrets.AddEnvironment(file)
	}
	return secrets
}

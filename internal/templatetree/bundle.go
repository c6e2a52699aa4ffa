package templatetree

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/rackwake/rackwake/internal/heat"
)

var (
	urlPattern = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*:/|//)`)
	// oddByte would need quoting in some YAML scalar.
	oddByte      = regexp.MustCompile(`[^A-Za-z0-9_./-]`)
	documentMark = regexp.MustCompile(`(?m)^(---|\.\.\.)[ \t]*(#.*)?$`)
	// tightKey is as in {get_attr:[a, b]}, which Heat's parser takes and ours does not. Train's templates have it.
	tightKey = regexp.MustCompile(`([{,]\s*\w+)\w:([\[{])`)
	// lineBreak is what the YAML parser counts as one.
	lineBreak = regexp.MustCompile("\r\n|[\r\n\u0085\u2028\u2029]")
)

// reference is a scalar that names a file.
type reference struct {
	*yaml.Node
	isTemplate bool
}

type bundler struct {
	tree  Tree
	files map[string]string
	// followed has the files whose own references are bundled.
	followed map[string]bool
}

// Bundle gathers a template, environment files, and all that they name.
// Heat would download what is missing, so every name must be a file of the tree.
func (t Tree) Bundle(template string, environments []string) (heat.Bundle, error) {
	b := &bundler{tree: t, files: map[string]string{}, followed: map[string]bool{}}
	bundle := heat.Bundle{Files: b.files}
	for _, name := range environments {
		if err := b.environment(name); err != nil {
			return bundle, err
		}
		bundle.Environments = append(bundle.Environments, keyOf(name))
	}
	if _, present := t[template]; !present {
		return bundle, fmt.Errorf("the template tree has no %s", template)
	}
	err := b.template(template)
	bundle.Template = b.files[keyOf(template)]
	return bundle, err
}

func keyOf(name string) string {
	return oddByte.ReplaceAllStringFunc(name, func(odd string) string { return fmt.Sprintf("+%x", odd) })
}

func (b *bundler) environment(name string) error {
	data, present := b.tree[name]
	if !present {
		return fmt.Errorf("the template tree has no environment file %s", name)
	}
	top, err := Parse(name, data)
	if err != nil {
		return err
	}
	if isNull(top) {
		b.files[keyOf(name)] = "{}"
		return nil
	}
	if top.Kind != yaml.MappingNode {
		return fmt.Errorf("%s is not a Heat environment, which has sections such as parameter_defaults", name)
	}
	// Heat refuses a section with nothing but comments in it, and an empty document beside the real one.
	lines, seen := splitLines(string(data)), map[string]*yaml.Node{}
	for i := 0; i < len(top.Content); i += 2 {
		key, value := top.Content[i], top.Content[i+1]
		if !slices.Contains([]string{"parameters", "parameter_defaults", "resource_registry", "parameter_merge_strategies", "encrypted_param_names", "event_sinks"}, key.Value) {
			return fmt.Errorf("%s, line %d: a Heat environment has no section %q; parameters go under parameter_defaults", name, key.Line, key.Value)
		}
		if isNull(value) && top.Style != yaml.FlowStyle {
			lines[key.Line-1] = "#" + lines[key.Line-1]
			continue
		}
		if earlier := seen[key.Value]; earlier != nil && losesPart(earlier, target(value)) {
			return fmt.Errorf("%s, line %d repeats the section %s, and Heat would drop the first; join them, or give each its own file", name, key.Line, key.Value)
		}
		seen[key.Value] = target(value)
	}
	return b.follow(name, documentMark.ReplaceAllString(strings.Join(lines, ""), ""), registryReferences(Field(top, "resource_registry"), 0))
}

func registryReferences(registry *yaml.Node, depth int) (found []reference) {
	for key, value := range Entries(registry) {
		switch {
		case key == "hooks" || key == "restricted_actions":
		case value.Kind == yaml.MappingNode && depth < 2:
			found = append(found, registryReferences(value, depth+1)...)
		case value.ShortTag() == "!!str" && (!strings.Contains(value.Value, "::") || urlPattern.MatchString(value.Value)):
			found = append(found, reference{value, true})
		}
	}
	return found
}

func (b *bundler) template(name string) error {
	if b.followed[name] {
		return nil
	}
	b.followed[name] = true
	top, err := Parse(name, b.tree[name])
	if err != nil {
		// This copy only serves to find references, so a key may lose a letter to keep every position.
		top, _ = Parse(name, tightKey.ReplaceAll(b.tree[name], []byte("$1: $2")))
	}
	if top == nil {
		return err
	}
	return b.follow(name, string(b.tree[name]), templateReferences(top))
}

func templateReferences(node *yaml.Node) (found []reference) {
	for key, value := range Entries(node) {
		nested := key == "type" && (strings.HasSuffix(value.Value, ".yaml") || strings.HasSuffix(value.Value, ".template"))
		if value.Kind == yaml.ScalarNode && (nested || key == "get_file") {
			found = append(found, reference{value, nested})
		}
	}
	for _, inner := range node.Content {
		found = append(found, templateReferences(inner)...)
	}
	return found
}

// follow bundles a file and what it names. Names are replaced within the text, so that nothing else in it changes.
func (b *bundler) follow(name, text string, references []reference) error {
	// From the end backwards, positions stay true.
	slices.SortFunc(references, func(a, b reference) int { return cmp.Or(b.Line-a.Line, b.Column-a.Column) })
	lines := splitLines(strings.TrimPrefix(text, "\ufeff"))
	for _, ref := range slices.CompactFunc(references, func(a, b reference) bool { return a.Node == b.Node }) {
		named := path.Join(path.Dir(name), ref.Value)
		stockName, isStock := strings.CutPrefix(ref.Value, StockPath+"/")
		if isStock {
			named = path.Clean(stockName)
		}
		data, present := b.tree[named]
		var flaw string
		switch {
		case urlPattern.MatchString(ref.Value):
			// A URL can hold a password, so it is not repeated.
			return fmt.Errorf("%s, line %d names a URL; put the file in a tarball, and give its relative path", name, ref.Line)
		case path.IsAbs(ref.Value) && !isStock || !fs.ValidPath(named):
			flaw = "is outside the template tree"
		case !present:
			flaw = "is not in the template tree"
		case !utf8.Valid(data):
			flaw = "is not UTF-8 text"
		case !replaceAt(lines, ref.Node, keyOf(named)):
			flaw = "must be written on one line, with no escapes"
		case ref.isTemplate:
			if err := b.template(named); err != nil {
				return err
			}
		case !b.followed[named]:
			b.files[keyOf(named)] = string(data)
		}
		if flaw != "" {
			return fmt.Errorf("%s, line %d: %q %s", name, ref.Line, ref.Value, flaw)
		}
	}
	b.files[keyOf(name)] = strings.Join(lines, "")
	return nil
}

func splitLines(text string) (lines []string) {
	start := 0
	for _, found := range lineBreak.FindAllStringIndex(text, -1) {
		lines, start = append(lines, text[start:found[1]]), found[1]
	}
	return append(lines, text[start:])
}

// replaceAt replaces a scalar's text, which in a block scalar is on the line after its position.
func replaceAt(lines []string, scalar *yaml.Node, with string) bool {
	column := scalar.Column - 1 + len(scalar.Anchor)
	for i := scalar.Line - 1; i < min(scalar.Line+1, len(lines)); i, column = i+1, 0 {
		runes := []rune(lines[i])
		column = min(column, len(runes))
		if before, after, found := strings.Cut(string(runes[column:]), scalar.Value); found {
			lines[i] = string(runes[:column]) + before + with + after
			return true
		}
	}
	return false
}

package netconfig

import (
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rackwake/rackwake/internal/usertext"
)

// maxValues bounds the work that YAML's aliases can ask for.
const maxValues = 200_000

// reading is the state of one parse. It keeps the first mistake and lets the
// parse run on, so that no step needs to check for one.
type reading struct {
	err      error
	warnings []string
	values   int
}

func (r *reading) fail(field, format string, args ...any) {
	if r.err == nil {
		r.err = &FieldError{Field: field, Problem: fmt.Sprintf(format, args...)}
	}
}

func (r *reading) warn(field, format string, args ...any) {
	r.warnings = append(r.warnings, field+": "+fmt.Sprintf(format, args...))
}

// value is a place in the document, which may be absent. Scalars are read from
// their text, so a quoted number is the same as a bare one.
type value struct {
	*reading
	node *yaml.Node
	path string
}

func (v value) child(node *yaml.Node, path string) value {
	if node != nil && node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if v.values++; v.values > maxValues {
		v.fail(v.path, "the document has too many values")
	}
	if v.err != nil || node != nil && node.Kind == yaml.ScalarNode && (node.Tag == "!!null" || strings.TrimSpace(node.Value) == "") {
		node = nil
	}
	return value{v.reading, node, path}
}

func (v value) present() bool { return v.node != nil }

func (v value) reject(format string, args ...any) { v.fail(v.path, format, args...) }

func (v value) required() value {
	if !v.present() {
		v.reject("this field is required")
	}
	return v
}

// quoted returns the value for a message.
func (v value) quoted() string { return quote(v.text()) }

func quote(text string) string { return strconv.Quote(usertext.Printable(text, 80)) }

func (v value) text() string {
	if !v.present() {
		return ""
	}
	if v.node.Kind != yaml.ScalarNode {
		v.reject("it must be a single value, not a list or a map")
	}
	return strings.TrimSpace(v.node.Value)
}

func (v value) word() string { return strings.ToLower(v.text()) }

func (v value) boolean(absent bool) bool {
	switch v.word() {
	case "":
		return absent
	case "true", "yes", "on", "y", "1":
		return true
	case "false", "no", "off", "n", "0":
	default:
		v.reject("%s is neither true nor false", v.quoted())
	}
	return false
}

// number returns zero for an absent value.
func (v value) number(least, most int) int {
	if !v.present() {
		return 0
	}
	n, err := strconv.Atoi(v.text())
	if err != nil || n < least || n > most {
		v.reject("%s is not a whole number from %d to %d", v.quoted(), least, most)
		return least
	}
	return n
}

// only accepts a setting that asks for what happens anyway.
func (v value) only(allowed ...string) {
	if v.present() && !slices.Contains(allowed, v.word()) {
		v.reject("only %s is supported", allowed[0])
	}
}

func (v value) address() netip.Addr {
	if !v.present() {
		return netip.Addr{}
	}
	addr, err := netip.ParseAddr(v.text())
	if err != nil || addr.Zone() != "" || addr.Is4In6() {
		v.reject("%s is not an IP address", v.quoted())
		return netip.Addr{}
	}
	return addr
}

func (v value) mac() string {
	if !v.present() {
		return ""
	}
	mac, err := CanonicalMAC(v.text())
	if err != nil {
		v.reject("%v", err)
	}
	return mac
}

// CanonicalMAC returns an address in lower case, with colons.
func CanonicalMAC(text string) (string, error) {
	mac, err := net.ParseMAC(strings.TrimSpace(text))
	if err != nil || len(mac) != 6 {
		return "", fmt.Errorf("%s is not a MAC address such as 52:54:00:12:34:56", quote(text))
	}
	return mac.String(), nil
}

// list takes a lone value for a list of one.
func (v value) list() []value {
	if !v.present() {
		return nil
	}
	if v.node.Kind != yaml.SequenceNode {
		return []value{v}
	}
	var items []value
	for i, node := range v.node.Content {
		if item := v.child(node, fmt.Sprintf("%s[%d]", v.path, i)); item.present() {
			items = append(items, item)
		}
	}
	return items
}

// object is a map whose keys must all be taken.
type object struct {
	value
	rest map[string]*yaml.Node
}

func (v value) object() object {
	o := object{v, map[string]*yaml.Node{}}
	o.add(v, 0)
	return o
}

func (o object) add(v value, depth int) {
	const maxMerges = 8
	if !v.present() {
		return
	}
	if v.node.Kind != yaml.MappingNode || depth > maxMerges {
		o.reject("it must be a map of fields")
		return
	}
	var merged []value
	for pair := range slices.Chunk(v.node.Content, 2) {
		key := o.child(pair[0], o.path).text()
		if _, twice := o.rest[key]; key == "<<" {
			merged = append(merged, o.child(pair[1], o.path).list()...)
		} else if !twice {
			o.rest[key] = pair[1]
		} else if depth == 0 {
			o.fail(o.pathOf(key), "this field is given twice")
		}
	}
	for _, other := range merged {
		o.add(other, depth+1)
	}
}

func (o object) pathOf(key string) string {
	return strings.TrimPrefix(o.path+"."+usertext.Printable(key, 80), ".")
}

// take returns the field that has one of these names.
func (o object) take(names ...string) value {
	found := o.child(nil, o.pathOf(names[0]))
	for _, name := range names {
		if v := o.child(o.rest[name], o.pathOf(name)); v.present() && found.present() {
			v.reject("it means the same as %s; keep one", found.path)
		} else if v.present() {
			found = v
		}
		delete(o.rest, name)
	}
	return found
}

// ignore drops fields that describe a state and ask for nothing.
func (o object) ignore(names ...string) {
	for _, name := range names {
		delete(o.rest, name)
	}
}

// done refuses whatever nobody took, unless it is empty.
func (o object) done() {
	for _, key := range slices.Sorted(maps.Keys(o.rest)) {
		if v := o.child(o.rest[key], o.pathOf(key)); v.present() && (v.node.Kind == yaml.ScalarNode || len(v.node.Content) > 0) {
			v.reject("this field is not supported here; check its spelling and indentation, or remove it")
		}
	}
}

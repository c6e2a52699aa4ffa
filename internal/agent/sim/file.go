package sim

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"reflect"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/rackwake/rackwake/internal/aliases"
	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/internal/wire"
)

// maxFileBytes is above the largest Agent that an API server stores.
const maxFileBytes = 4 << 20

// ReadInventory reads YAML or JSON that holds an inventory, or one Agent as kubectl prints it.
// The warnings name what the file has and the host will lack.
func ReadInventory(file io.Reader) (inventory wire.Inventory, warnings []string, err error) {
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return inventory, nil, err
	}
	if len(data) > maxFileBytes {
		return inventory, nil, fmt.Errorf("it is larger than %d MiB; give one host's inventory", maxFileBytes>>20)
	}
	text := usertext.Clean(data)
	if err := aliases.Check(text); err != nil {
		return inventory, nil, err
	}
	documents, err := parse(text)
	if err != nil {
		return inventory, nil, fmt.Errorf("it is not YAML or JSON: %w", err)
	}
	fields, err := inventoryIn(documents)
	if err != nil {
		return inventory, nil, err
	}
	var f filler
	if err := f.fill(reflect.ValueOf(&inventory).Elem(), fields, ""); err != nil {
		return inventory, nil, err
	}
	warnings = append(f.warnings, addressWarnings(inventory.Interfaces)...)
	if !slices.ContainsFunc(inventory.Interfaces, hasMAC) {
		err = errors.New("it has no interface with a macAddress like 02:00:00:00:00:01; add one")
	}
	return inventory, warnings, err
}

// parse leaves each scalar as it was written, since YAML would take a bare serial number or WWN for a number and respell it.
func parse(text []byte) (documents []any, err error) {
	// YAML's parser refuses some of JSON's escapes.
	if json.Valid(text) {
		var document any
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		err = decoder.Decode(&document)
		return []any{document}, err
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, withCause(err, text)
		}
		tagAsText(&root)
		var document any
		if err := root.Decode(&document); err != nil {
			return nil, errors.New(usertext.Printable(err.Error(), 300))
		}
		if document != nil {
			documents = append(documents, document)
		}
	}
}

func tagAsText(node *yaml.Node) {
	if node.Kind == yaml.ScalarNode && node.Tag != "!!null" && node.Tag != "!!merge" {
		node.Tag = "!!str"
	}
	for _, child := range node.Content {
		tagAsText(child)
	}
}

// withCause names what pasting leaves behind, which the parser only calls a bad token.
func withCause(err error, text []byte) error {
	for _, cause := range []struct{ pattern, words string }{
		{"(?m)^```", "a Markdown fence; remove it"},
		{`\x{A0}`, "a no-break space; use a plain one"},
		{`(?m)^[ \t]*//`, "a // comment; remove it"},
		{`(?m)^ *\t`, "a tab; indent with spaces"},
	} {
		if at := regexp.MustCompile(cause.pattern).FindIndex(text); at != nil {
			return fmt.Errorf("%w (line %d has %s)", err, 1+bytes.Count(text[:at[0]], []byte("\n")), cause.words)
		}
	}
	return err
}

func inventoryIn(documents []any) (map[string]any, error) {
	switch {
	case len(documents) == 0:
		return nil, errors.New("it is empty; give an Agent, or its status.inventory")
	case len(documents) > 1:
		return nil, fmt.Errorf("it holds %d hosts; keep one, and use --hosts for more of its kind", len(documents))
	}
	fields, ok := documents[0].(map[string]any)
	if !ok {
		return nil, errors.New("it is not YAML or JSON in the shape of an Agent's status.inventory")
	}
	if items, isList := fields["items"].([]any); isList {
		return inventoryIn(items)
	}
	if fields["status"] == nil && fields["kind"] == nil {
		return fields, nil
	}
	status, _ := fields["status"].(map[string]any)
	if fields, ok = status["inventory"].(map[string]any); !ok {
		return nil, errors.New("it is an object with no status.inventory; give an Agent that has reported its hardware")
	}
	return fields, nil
}

func hasMAC(nic wire.Interface) bool {
	mac, err := net.ParseMAC(nic.MACAddress)
	return err == nil && slices.Max(mac) != 0
}

// addressWarnings names the addresses that the hub drops without a word.
func addressWarnings(nics []wire.Interface) (warnings []string) {
	for i, nic := range nics {
		if nic.MACAddress != "" && !hasMAC(nic) {
			warnings = append(warnings, fmt.Sprintf("interfaces[%d]: %.64q is not a MAC address", i, nic.MACAddress))
		}
		for j, address := range slices.Concat(nic.IPv4Addresses, nic.IPv6Addresses) {
			if prefix, err := netip.ParsePrefix(address); err != nil || prefix.Addr().Is4() != (j < len(nic.IPv4Addresses)) {
				warnings = append(warnings, fmt.Sprintf("interfaces[%d]: %.64q is not ADDRESS/PREFIX of its list's IP version", i, address))
			}
		}
	}
	return warnings
}

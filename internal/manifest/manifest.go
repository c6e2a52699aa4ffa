// Package manifest splits a file of Kubernetes objects, as people and kubectl write it.
package manifest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
	kubejson "sigs.k8s.io/json"

	"github.com/rackwake/rackwake/internal/aliases"
	"github.com/rackwake/rackwake/internal/usertext"
)

// ErrNoObject is the error for a document that is something else.
var ErrNoObject = errors.New("it is not a Kubernetes object; it needs apiVersion and kind")

// Visitor takes one object as JSON. Its header may be empty.
type Visitor func(header metav1.TypeMeta, object []byte) error

// Each visits the objects of a file, also those in Lists. An error says where in the file it arose.
func Each(data []byte, visit Visitor) error {
	// Files that were joined with cat have a byte-order mark at the start of each part.
	text := bytes.ReplaceAll(usertext.Clean(data), []byte("\n\uFEFF"), []byte("\n"))
	if err := aliases.Check(text); err != nil {
		return err
	}
	documents := kubeyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(separated(text))))
	for number := 1; ; number++ {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			document, err = ToJSON(document)
		}
		if err == nil {
			err = open(document, true, visit)
		}
		if err != nil {
			return fmt.Errorf("document %d: %w", number, err)
		}
	}
}

// separated makes YAML documents of a series of JSON values, such as jq prints. Other text stays as it is.
func separated(text []byte) []byte {
	var values [][]byte
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		var value json.RawMessage
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return bytes.Join(values, []byte("\n---\n"))
		} else if err != nil {
			return text
		}
		values = append(values, value)
	}
}

func open(document []byte, outermost bool, visit Visitor) error {
	var header struct {
		metav1.TypeMeta
		Items json.RawMessage `json:"items"`
	}
	if string(document) == "null" {
		return nil
	}
	if kubejson.UnmarshalCaseSensitivePreserveInts(document, &header) != nil {
		return ErrNoObject
	}
	if !strings.HasSuffix(header.Kind, "List") {
		return visit(header.TypeMeta, document)
	}
	var items []json.RawMessage
	if !outermost || header.Items != nil && json.Unmarshal(header.Items, &items) != nil {
		return errors.New("the items of a List must be a list of objects")
	}
	for i, item := range items {
		if err := open(item, false, visit); err != nil {
			return fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return nil
}

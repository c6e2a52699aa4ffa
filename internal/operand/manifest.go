package operand

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
	"github.com/rackwake/rackwake/internal/usertext"
)

// MaxManifestBytes is above what an API server takes for one object.
const MaxManifestBytes = 4 << 20

// Manifest is a HyperConverged from a file.
type Manifest struct {
	*hcov1.HyperConverged
	// JSON is the object as it was written, with the empty fields that the type drops.
	JSON []byte
}

// ReadManifests returns the HyperConverged objects among some YAML documents. It refuses unknown fields, as kubectl does.
func ReadManifests(data []byte) ([]*Manifest, error) {
	if len(data) > MaxManifestBytes {
		return nil, fmt.Errorf("it is larger than %d MiB", MaxManifestBytes>>20)
	}
	var objects []*Manifest
	documents := kubeyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(usertext.Clean(data))))
	for number := 1; ; number++ {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		var object *Manifest
		if err == nil {
			object, err = readManifest(document)
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", number, err)
		}
		if object != nil {
			objects = append(objects, object)
		}
	}
	if len(objects) == 0 {
		return nil, errors.New("it holds no object of the kind HyperConverged")
	}
	return objects, nil
}

func readManifest(document []byte) (*Manifest, error) {
	data, err := yaml.YAMLToJSONStrict(document)
	if err != nil {
		return nil, err
	}
	var header metav1.TypeMeta
	if err := kubejson.Unmarshal(data, &header); err != nil {
		return nil, fmt.Errorf("it is not a Kubernetes object: %w", err)
	}
	if header.Kind != hcov1.Kind {
		return nil, nil
	}
	if kind := header.GroupVersionKind(); kind.Group != hcov1.GroupVersion.Group || !slices.Contains([]string{"v1", "v1beta1", "v1alpha1"}, kind.Version) {
		return nil, fmt.Errorf("apiVersion is %.80q; use %s, or its v1beta1 or v1alpha1", header.APIVersion, hcov1.GroupVersion)
	}
	// A status, perhaps in another operator's form, is never applied.
	var manifest struct {
		hcov1.HyperConverged
		Status json.RawMessage `json:"status"`
	}
	return &Manifest{&manifest.HyperConverged, data}, decodeStrictly(data, &manifest)
}

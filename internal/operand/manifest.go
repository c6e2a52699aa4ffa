package operand

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
	"github.com/rackwake/rackwake/internal/manifest"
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
	err := manifest.Each(data, func(header metav1.TypeMeta, document []byte) error {
		if header.Kind != hcov1.Kind {
			return nil
		}
		object, err := readManifest(header, document)
		objects = append(objects, object)
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(objects) == 0 {
		return nil, errors.New("it holds no object of the kind HyperConverged")
	}
	return objects, nil
}

func readManifest(header metav1.TypeMeta, data []byte) (*Manifest, error) {
	if kind := header.GroupVersionKind(); kind.Group != hcov1.GroupVersion.Group || !slices.Contains([]string{"v1", "v1beta1", "v1alpha1"}, kind.Version) {
		return nil, fmt.Errorf("apiVersion is %.80q; use %s, or its v1beta1 or v1alpha1", header.APIVersion, hcov1.GroupVersion)
	}
	// A status, perhaps in another operator's form, is never applied.
	var written struct {
		hcov1.HyperConverged
		Status json.RawMessage `json:"status"`
	}
	return &Manifest{&written.HyperConverged, data}, decodeStrictly(data, &written)
}

// Package crds holds the generated CustomResourceDefinitions.
package crds

import (
	"bytes"
	"embed"
	"io/fs"
)

//go:generate go tool controller-gen object crd paths=../... output:crd:dir=.

//go:embed *.yaml
var files embed.FS

// Documents returns each CRD as one YAML document, in the order of their names.
func Documents() ([][]byte, error) {
	entries, err := fs.ReadDir(files, ".")
	if err != nil {
		return nil, err
	}
	documents := make([][]byte, 0, len(entries))
	for _, entry := range entries {
		data, err := files.ReadFile(entry.Name())
		if err != nil {
			return nil, err
		}
		documents = append(documents, bytes.TrimPrefix(data, []byte("---\n")))
	}
	return documents, nil
}

package ignition

import (
	"encoding/json"
	"fmt"
	"io/fs"

	"github.com/vincent-petithory/dataurl"
)

// FileIn returns the content of a file that AddFile put into a config.
func FileIn(config []byte, path string) ([]byte, error) {
	var parsed struct {
		Storage struct {
			Files []struct {
				Path     string
				Contents struct{ Source string }
			}
		}
	}
	if err := json.Unmarshal(config, &parsed); err != nil {
		return nil, err
	}
	for _, file := range parsed.Storage.Files {
		if file.Path == path {
			content, err := dataurl.DecodeString(file.Contents.Source)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			return content.Data, nil
		}
	}
	return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
}

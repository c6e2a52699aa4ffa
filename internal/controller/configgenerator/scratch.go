package configgenerator

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

func (r *reconciler) temporaryFolder() (string, error) {
	if err := os.MkdirAll(r.scratch, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(r.scratch, "")
}

// removeLeftovers clears the temporary folders of a hub that was killed, since they hold passwords.
// Those have digits for a name. Anything else is a user's, who may keep templates in a folder of this name.
func removeLeftovers(scratch string) error {
	entries, err := os.ReadDir(scratch)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if entry.IsDir() && strings.Trim(entry.Name(), "0123456789") == "" {
			err = errors.Join(err, os.RemoveAll(filepath.Join(scratch, entry.Name())))
		}
	}
	return err
}

package cli

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

var errNotPlainFile = errors.New("it is not a plain file; name one")

// replaceFile leaves the old content or all of the new, which only its owner may read.
func replaceFile(path string, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return errNotPlainFile
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()
	partial, err := os.CreateTemp(folder.Name(), ".rackwake-*")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	if err := errors.Join(write(partial), partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return errors.Join(os.Rename(partial.Name(), path), folder.Sync())
}

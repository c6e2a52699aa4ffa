package cli

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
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

// readInput reads a file, or standard input for "-". It stops one byte past the limit, which is enough to have the input refused.
func readInput(command *cobra.Command, path string, limit int64) ([]byte, error) {
	source := command.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source = file
	}
	return io.ReadAll(io.LimitReader(source, limit+1))
}

package image

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// output replaces a file only with a whole one.
type output struct {
	path    string
	partial *os.File
}

func newOutput(path string) (*output, error) {
	if path == "" {
		return nil, errors.New("no output file is named")
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is a folder or a device; name a file", path)
	}
	o := &output{path: path}
	// A rename onto a link would replace the link.
	if target, err := filepath.EvalSymlinks(path); err == nil {
		o.path = target
	}
	err := os.MkdirAll(filepath.Dir(o.path), 0o755)
	if err == nil {
		o.partial, err = os.CreateTemp(filepath.Dir(o.path), ".discovery-*")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	return o, nil
}

func (o *output) commit(ctx context.Context, data []byte) error {
	_, err := o.partial.Write(data)
	if err = errors.Join(err, ctx.Err(), o.partial.Chmod(0o644), o.partial.Sync()); err != nil {
		return err
	}
	return os.Rename(o.partial.Name(), o.path)
}

func (o *output) discard() {
	_ = o.partial.Close()
	_ = os.Remove(o.partial.Name())
}

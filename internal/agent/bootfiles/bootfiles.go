// Package bootfiles does for the built-in image the little of Ignition's work
// that it needs: it writes a config's inline files, and finds the SSH keys.
package bootfiles

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/vincent-petithory/dataurl"

	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/internal/wire"
)

// ConfigPath is where the hub's overlay puts the Ignition config.
const ConfigPath = "/config.ign"

// maxFileBytes keeps a compressed file from filling the memory that is the root file system.
const maxFileBytes = 64 << 20

// Config is the part of an Ignition 3.x config that the built-in image reads.
type Config struct {
	Storage struct{ Files []file }
	Passwd  struct {
		Users []struct {
			Name              string
			SSHAuthorizedKeys []string
		}
	}
}

type file struct {
	Path     string
	Mode     *uint32
	Contents resource
	Append   []resource
}

type resource struct {
	Source      *string
	Compression string
}

// Read reads an Ignition config.
func Read(path string) (*Config, error) {
	raw, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("this image belongs to no hub; boot the one at an InfraEnv's status.isoDownloadURL")
	} else if err != nil {
		return nil, err
	}
	var config Config
	if err := json.Unmarshal(raw, &config); err != nil {
		return nil, fmt.Errorf("the image's configuration is damaged (%w); download the image again", err)
	}
	return &config, nil
}

// SSHKeys returns the keys that may log in as core.
func (c *Config) SSHKeys() []string {
	for _, user := range c.Passwd.Users {
		if user.Name == "core" {
			return user.SSHAuthorizedKeys
		}
	}
	return nil
}

// WriteFiles writes the files under root. One that fails does not stop the others.
func (c *Config) WriteFiles(root string) error {
	var failures []error
	for _, f := range c.Storage.Files {
		if err := f.write(filepath.Join(root, filepath.Clean("/"+f.Path))); err != nil {
			failures = append(failures, fmt.Errorf("%s was not written: %w", f.Path, err))
		}
	}
	return errors.Join(failures...)
}

func (f file) write(path string) error {
	var content []byte
	if f.Contents.Source == nil {
		content, _ = os.ReadFile(path) // With no file there, it starts empty.
	}
	for _, part := range append([]resource{f.Contents}, f.Append...) {
		data, err := part.read()
		if err != nil {
			return err
		}
		content = append(content, data...)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(path, content, 0o644); err != nil || f.Mode == nil {
		return err
	}
	return os.Chmod(path, fs.FileMode(*f.Mode).Perm())
}

func (r resource) read() ([]byte, error) {
	if r.Source == nil || *r.Source == "" {
		return nil, nil
	}
	if !strings.HasPrefix(*r.Source, "data:") {
		return nil, errors.New("only data: URLs are read")
	}
	inline, err := dataurl.DecodeString(*r.Source)
	if err != nil {
		return nil, errors.New("its data: URL is malformed")
	}
	if r.Compression == "" {
		return inline.Data, nil
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(inline.Data))
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(unpacker, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("it unpacks to more than %d MiB", maxFileBytes>>20)
	}
	return data, err
}

// ReadBootConfig reads the file that says where the hub is.
func ReadBootConfig(path string) (wire.BootConfig, error) {
	var config wire.BootConfig
	raw, err := os.ReadFile(path)
	if err != nil {
		return config, fmt.Errorf("cannot read the agent's configuration: %w; boot an InfraEnv's image, which holds it", err)
	}
	if err := json.Unmarshal(usertext.Clean(raw), &config); err != nil {
		return config, fmt.Errorf("%s is not valid JSON: %w", path, err)
	}
	return config, nil
}

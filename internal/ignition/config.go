// Package ignition builds Ignition configs from typed values.
package ignition

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/coreos/go-semver/semver"
	ignitionconfig "github.com/coreos/ignition/v2/config"
	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_5"
	"github.com/coreos/ignition/v2/config/v3_5/types"
	"github.com/coreos/vcontext/report"

	"github.com/rackwake/rackwake/internal/usertext"
)

// Config is an Ignition config that is written at the lowest version that its
// parts need, so that older systems can read it.
type Config struct {
	version semver.Version
	config  types.Config
}

// New returns an empty config of a stable version 3.x.0.
func New(minor int64) *Config {
	return &Config{version: semver.Version{Major: 3, Minor: minor}}
}

// Parse reads a user's config of any stable 3.x version.
func Parse(text string) (*Config, error) {
	raw := usertext.Clean([]byte(text))
	version, problems, err := util.GetConfigVersion(raw)
	if err != nil {
		return nil, explain(err, problems, `it must be JSON such as {"ignition":{"version":"3.2.0"}}`)
	}
	config, problems, err := v3_5.ParseCompatibleVersion(raw)
	if err != nil {
		return nil, explain(err, problems, fmt.Sprintf("versions 3.0.0 to %s are read", types.MaxVersion))
	}
	// Ignition only warns of a misspelt key, and then drops it.
	for _, entry := range problems.Entries {
		if strings.Contains(strings.ToLower(entry.Message), "unused key") {
			return nil, fmt.Errorf("%s is not a field of Ignition %s; correct or remove it", entry.Context, version)
		}
	}
	return &Config{version: version, config: config}, nil
}

func explain(err error, problems report.Report, hint string) error {
	for _, entry := range problems.Entries {
		if entry.Kind.IsFatal() && entry.Context.Len() > 0 {
			return fmt.Errorf("%s: %s", entry.Context, entry.Message)
		} else if entry.Kind.IsFatal() {
			return fmt.Errorf("%s; %s", entry.Message, hint)
		}
	}
	return fmt.Errorf("%w; %s", err, hint)
}

// Merge lays a child over the config, by Ignition's own rules.
func (c *Config) Merge(child *Config) {
	c.config = v3_5.Merge(c.config, child.config)
	if c.version.LessThan(child.version) {
		c.version = child.version
	}
}

// AddFile writes a file, replacing any that the system has.
func (c *Config) AddFile(path string, mode int, content []byte) {
	c.config.Storage.Files = append(c.config.Storage.Files, types.File{
		Node:          types.Node{Path: path, Overwrite: new(true)},
		FileEmbedded1: types.FileEmbedded1{Mode: &mode, Contents: types.Resource{Source: dataURL(content)}},
	})
}

// AppendFile adds to the end of a file that the system has.
func (c *Config) AppendFile(path string, content []byte) {
	c.config.Storage.Files = append(c.config.Storage.Files, types.File{
		Node:          types.Node{Path: path},
		FileEmbedded1: types.FileEmbedded1{Append: []types.Resource{{Source: dataURL(content)}}},
	})
}

func dataURL(content []byte) *string {
	return new("data:text/plain;charset=utf-8;base64," + base64.StdEncoding.EncodeToString(content))
}

// AuthorizeKeys lets the keys log in as core, who may use sudo.
func (c *Config) AuthorizeKeys(keys []string) {
	user := types.PasswdUser{Name: "core", Groups: []types.Group{"sudo"}, PasswordHash: new("!")}
	for _, key := range keys {
		user.SSHAuthorizedKeys = append(user.SSHAuthorizedKeys, types.SSHAuthorizedKey(key))
	}
	c.config.Passwd.Users = append(c.config.Passwd.Users, user)
}

// AddUnit adds and enables a systemd unit.
func (c *Config) AddUnit(name, contents string) {
	c.config.Systemd.Units = append(c.config.Systemd.Units, types.Unit{Name: name, Enabled: new(true), Contents: &contents})
}

// MergeRemote makes Ignition fetch another config and lay it over this one.
func (c *Config) MergeRemote(url string, headers map[string]string) {
	remote := types.Resource{Source: &url}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		remote.HTTPHeaders = append(remote.HTTPHeaders, types.HTTPHeader{Name: name, Value: new(headers[name])})
	}
	c.config.Ignition.Config.Merge = append(c.config.Ignition.Config.Merge, remote)
}

// Trust makes Ignition's own fetches accept the certificates of a PEM bundle.
func (c *Config) Trust(bundle string) {
	tls := &c.config.Ignition.Security.TLS
	tls.CertificateAuthorities = append(tls.CertificateAuthorities, types.Resource{Source: dataURL([]byte(bundle))})
}

// SetProxy makes Ignition's own fetches use a proxy.
func (c *Config) SetProxy(httpProxy, httpsProxy string, noProxy []string) {
	proxy := &c.config.Ignition.Proxy
	if httpProxy != "" {
		proxy.HTTPProxy = &httpProxy
	}
	if httpsProxy != "" {
		proxy.HTTPSProxy = &httpsProxy
	}
	for _, item := range noProxy {
		proxy.NoProxy = append(proxy.NoProxy, types.NoProxyItem(item))
	}
}

// BeyondFiles names the parts of the config that are more than inline files.
func (c *Config) BeyondFiles() []string {
	var parts []string
	note := func(name string, present bool) {
		if present {
			parts = append(parts, name)
		}
	}
	config, storage := c.config, c.config.Storage
	note("ignition.config", !reflect.ValueOf(config.Ignition.Config).IsZero())
	note("kernelArguments", len(config.KernelArguments.ShouldExist)+len(config.KernelArguments.ShouldNotExist) > 0)
	note("passwd", len(config.Passwd.Users)+len(config.Passwd.Groups) > 0)
	note("storage.directories", len(storage.Directories) > 0)
	note("storage.links", len(storage.Links) > 0)
	note("storage devices", len(storage.Disks)+len(storage.Filesystems)+len(storage.Luks)+len(storage.Raid) > 0)
	for _, file := range storage.Files {
		source := file.Contents.Source
		note("remote file "+file.Path, source != nil && *source != "" && !strings.HasPrefix(*source, "data:"))
	}
	for _, unit := range config.Systemd.Units {
		note("systemd unit "+unit.Name, true)
	}
	return parts
}

// Marshal returns valid JSON that is the same for the same config.
func (c *Config) Marshal() ([]byte, error) {
	config := c.config
	config.Ignition.Version = c.version.String()
	full, err := json.Marshal(config)
	if err != nil {
		return nil, err
	}
	// The newest types have sections that an older Ignition would warn of, even empty.
	decoder := json.NewDecoder(bytes.NewReader(full))
	decoder.UseNumber()
	var tree map[string]any
	if err := decoder.Decode(&tree); err != nil {
		return nil, err
	}
	dropEmpty(tree)
	raw, err := json.Marshal(tree)
	if err != nil {
		return nil, err
	}
	if _, problems, err := ignitionconfig.Parse(raw); err != nil {
		return nil, explain(errors.Join(errMerged, err), problems, "check the override")
	}
	return raw, nil
}

var errMerged = errors.New("the merged Ignition config is not valid")

// dropEmpty removes empty objects and reports whether the node is one.
func dropEmpty(node any) bool {
	switch node := node.(type) {
	case map[string]any:
		for key, child := range node {
			if dropEmpty(child) {
				delete(node, key)
			}
		}
		return len(node) == 0
	case []any:
		for _, child := range node {
			dropEmpty(child)
		}
	}
	return false
}

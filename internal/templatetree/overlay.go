package templatetree

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"strings"
	"syscall"

	"github.com/rackwake/rackwake/internal/child"
	"github.com/rackwake/rackwake/internal/heat"
	"github.com/rackwake/rackwake/internal/usertext"
)

// Files with a fixed place in a tree.
const (
	RolesFile    = "roles_data.yaml"
	networksFile = "network_data.yaml"
	toolsFolder  = "tools"
	expander     = toolsFolder + "/process-templates.py"
)

// StockPath is where TripleO's package installs the tree.
const StockPath = "/usr/share/openstack-tripleo-heat-templates"

// IsYAML goes by a file's name.
func IsYAML(name string) bool { return path.Ext(name) == ".yaml" || path.Ext(name) == ".yml" }

// Overlay lays a user's files over the tree. Those under tools/ are left out, since the expander runs from there.
func (t Tree) Overlay(files Tree) {
	for name, data := range files {
		if within(name, toolsFolder) {
			continue
		}
		if IsYAML(name) || path.Ext(name) == ".j2" {
			data = usertext.Clean(data)
		}
		if IsYAML(name) && path.Dir(name) == "." {
			data = bytes.ReplaceAll(data, []byte(StockPath), []byte("."))
		}
		t[name] = data
	}
}

// DisableSafeDefaults keeps a host whose network configuration fails from falling back to DHCP on every NIC.
func (t Tree) DisableSafeDefaults() {
	const script = "network/scripts/run-os-net-config.sh"
	if first, rest, found := strings.Cut(string(t[script]), "\n"); found {
		t[script] = []byte(first + "\ndisable_configure_safe_defaults=true\n" + rest)
	}
}

// HasExpander reports whether the tree brings a script for its Jinja sources.
func (t Tree) HasExpander() bool { return t[expander] != nil }

// Expand runs that script in a folder to which the tree has been written.
func Expand(ctx context.Context, python heat.Python, dir string) error {
	var output child.Tail
	command := python.Command(ctx, dir, expander, "-r", RolesFile, "-n", networksFile)
	command.Stderr = &output
	if err := child.Run(command, syscall.SIGKILL); err != nil {
		return fmt.Errorf("%s failed (%w): %s", expander, err, output.Lines(3))
	}
	return nil
}

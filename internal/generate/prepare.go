package generate

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/heat"
	"github.com/rackwake/rackwake/internal/overcloud"
	"github.com/rackwake/rackwake/internal/templatetree"
	"github.com/rackwake/rackwake/internal/tripleo"
)

// Files at the top of the template tree.
const (
	passwordsFile  = ospv1.PasswordsKey
	strategiesFile = "map-merge-strategies.yaml"
	rootTemplate   = "overcloud.yaml"
)

// sources is the template tree on its way to Heat.
type sources struct {
	tree templatetree.Tree
	// overlay is what was laid over the base tree, and unpacked the part of that from archives.
	overlay, unpacked templatetree.Tree
	environments      []string
}

// assemble lays the inputs over the base tree. It finds most mistakes in them, before any process starts.
func assemble(base templatetree.Tree, in *Inputs) (*sources, error) {
	s := &sources{tree: templatetree.Tree{}, overlay: templatetree.Tree{}, unpacked: templatetree.Tree{}}
	if _, present := in.Rendered[tripleo.ConfigFile]; !present {
		return nil, fmt.Errorf("the rendered files lack %s", tripleo.ConfigFile)
	}
	var budget templatetree.Budget
	for _, name := range in.Tarballs.Names() {
		files, err := templatetree.Unpack(in.Tarballs[name], base, &budget)
		if err != nil {
			return nil, fmt.Errorf("cannot use the tarball %s: %w", name, err)
		}
		s.unpacked.Put("", files)
	}
	for _, layer := range []templatetree.Tree{in.Rendered, in.Environments, s.unpacked} {
		s.overlay.Overlay(layer)
	}
	if _, present := s.overlay[passwordsFile]; present {
		return nil, fmt.Errorf("the name %s is taken by the generated passwords; rename your file", passwordsFile)
	}
	if _, present := in.Environments[rootTemplate]; present {
		return nil, fmt.Errorf("the name %s is taken by the stack's root template; rename your environment file", rootTemplate)
	}
	s.tree.Put("", base)
	s.tree.Put("", s.overlay)
	s.tree.Overlay(templatetree.Tree{passwordsFile: in.Passwords})
	for _, name := range append(in.Environments.Names(), passwordsFile) {
		if _, err := templatetree.Parse(name, s.tree[name]); err != nil {
			return nil, err
		}
	}
	if in.Release == overcloud.Release162 {
		s.tree.DisableSafeDefaults()
	}
	if err := s.tree.Check(); err != nil {
		return nil, err
	}
	return s, s.tree.FilterRoles(tripleo.ConfigFile)
}

// expand runs the tree's expander, if it has one, and returns how long that process took.
func (s *sources) expand(ctx context.Context, python heat.Python, dir string) (time.Duration, error) {
	if !s.tree.HasExpander() {
		return 0, nil
	}
	if err := s.tree.Write(dir); err != nil {
		return 0, err
	}
	start := time.Now()
	err := templatetree.Expand(ctx, python, dir)
	took := time.Since(start)
	if err == nil {
		s.tree, err = templatetree.Read(dir)
	}
	if err != nil {
		return took, err
	}
	// On 16.2 the expander writes a NIC template for every role, and the user's own must win.
	for name, data := range s.overlay {
		if strings.HasSuffix(name, "-nic-template.yaml") {
			s.tree[name] = data
		}
	}
	return took, nil
}

func (s *sources) bundle(in *Inputs) (heat.Bundle, error) {
	networks := []string{"environments/deployed-network-environment.yaml"}
	if in.Release == overcloud.Release162 {
		networks = []string{"environments/network-isolation.yaml", "environments/network-environment.yaml"}
	}
	// A tree need not have the usual files, but must have those that the user names.
	usual := func(names ...string) []string {
		return slices.DeleteFunc(names, func(name string) bool { return s.tree[name] == nil })
	}
	s.environments = slices.Concat(
		usual(passwordsFile, "overcloud-resource-registry-puppet.yaml", "environments/deployed-server-environment.yaml", "environments/docker-ha.yaml"),
		usual(networks...), in.stockPaths(), usual(tripleo.FencingFile, tripleo.ConfigFile), in.Environments.Names())
	if in.Release == overcloud.Release162 {
		strategies, err := s.tree.MergeMaps(s.environments)
		if err != nil {
			return heat.Bundle{}, err
		}
		s.tree[strategiesFile], s.environments = strategies, append([]string{strategiesFile}, s.environments...)
	}
	return s.tree.Bundle(rootTemplate, s.environments)
}

// files returns what a version holds besides the stack's results.
func (s *sources) files(in *Inputs) templatetree.Tree {
	files := templatetree.Tree{}
	for _, name := range s.overlay.Names() {
		if path.Ext(name) == ".j2" {
			files[path.Join(playbooksFolder, path.Base(name))] = s.overlay[name]
		}
	}
	files.Put(sourcesFolder, s.tree)
	for name := range in.Environments {
		files[path.Join(customFolder, name)] = in.Environments[name]
	}
	files.Put(tarballFolder, s.unpacked)
	user := "openstack"
	for _, name := range s.environments {
		if top, err := templatetree.Parse(name, s.tree[name]); err == nil {
			if named := templatetree.Field(templatetree.Field(top, "parameter_defaults"), "CephClientUserName").Value; named != "" {
				user = named
			}
		}
	}
	text, _ := json.Marshal(map[string]string{"ceph_client_user": user}) // Strings always marshal.
	files[cephUserFile] = append(text, '\n')
	return files
}

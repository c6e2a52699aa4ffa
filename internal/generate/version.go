package generate

import (
	"context"
	"encoding/json"
	"path"
	"regexp"
	"slices"

	"github.com/rackwake/rackwake/internal/gitrepo"
	"github.com/rackwake/rackwake/internal/playbook"
	"github.com/rackwake/rackwake/internal/templatetree"
)

// What a version's branch holds.
const (
	playbooksFolder = "tripleo-ansible"
	sourcesFolder   = "source-templates"
	customFolder    = "config-custom"
	tarballFolder   = "tarball"
	cephUserFile    = "ceph_client_user.json"
	exportsFile     = "ctlplane-exports.yaml"
	originFile      = "version.json"
)

const (
	// DeployedTag is moved by whoever deploys a version.
	DeployedTag = "latest"
	// MaxDiffBytes is the size of a diff that is kept in an object.
	MaxDiffBytes  = 524800
	subjectPrefix = "Generated playbooks for "
	readme        = "Each other branch holds one generated version of an overcloud's playbooks, with its passwords.\n"
)

type origin struct {
	Hash      string `json:"hash"`
	Generator string `json:"generator"`
}

func (o origin) encode() []byte {
	text, _ := json.Marshal(o) // Strings always marshal.
	return append(text, '\n')
}

// publish adds a version's branch. A branch that another run has just made counts as made.
func publish(ctx context.Context, repository *gitrepo.Repository, hash string, files templatetree.Tree) error {
	refs, err := repository.List(ctx)
	if err != nil {
		return err
	}
	ensure := func(branch gitrepo.Branch) (string, error) {
		if id := refs.Branches[branch.Name]; id != "" {
			return id, nil
		}
		id, err := repository.Create(ctx, branch)
		if err != nil {
			if now, _ := repository.List(ctx); now.Branches[branch.Name] != "" {
				return now.Branches[branch.Name], nil
			}
		}
		return id, err
	}
	parent := refs.Branches[refs.Default]
	// Hosting services make the first branch the default one, which a version must not be.
	if len(refs.Branches) == 0 {
		if parent, err = ensure(gitrepo.Branch{Name: refs.Default, Subject: "Describe the repository", Files: map[string][]byte{"README": []byte(readme)}}); err != nil {
			return err
		}
	}
	_, err = ensure(gitrepo.Branch{Name: hash, Subject: subjectPrefix + hash, Parent: parent, Files: files})
	return err
}

// Version is what a branch says of itself. One that OpenStack's director operator made says nothing.
type Version struct{ Generator, Exports string }

// ReadVersion returns nil for a branch that no generator made.
func ReadVersion(branch string, commit *gitrepo.Commit) (*Version, error) {
	text, err := commit.File(originFile)
	if err != nil {
		return nil, err
	}
	var made origin
	if json.Unmarshal([]byte(text), &made) != nil || made.Hash != branch {
		if commit.Subject == subjectPrefix+branch {
			return &Version{}, nil
		}
		return nil, nil
	}
	exports, err := commit.File(exportsFile)
	return &Version{Generator: made.Generator, Exports: exports}, err
}

var serverID = regexp.MustCompile(`(_server_id:\s*)["']?[0-9a-f-]{32,36}["']?`)

// Diff leads from one version to another, with the passwords of both masked, and further ones. A limit of 0 is none.
func Diff(ctx context.Context, from, to *gitrepo.Commit, further *Secrets, limit int) (string, error) {
	secrets := &Secrets{values: slices.Clone(further.values)}
	for _, commit := range []*gitrepo.Commit{from, to} {
		if err := secrets.addVersion(commit); err != nil {
			return "", err
		}
	}
	skipped := []string{originFile, "README", path.Join(playbooksFolder, playbook.InventoryFile), path.Join(playbooksFolder, playbook.ConfigFile)}
	return gitrepo.Diff(ctx, from, to, gitrepo.DiffOptions{
		SkipFile: func(name string) bool { return slices.Contains(skipped, name) },
		// The director operator's versions have random ones.
		Noise: func(line string) string { return serverID.ReplaceAllString(line, "$1") },
		Mask:  secrets.Mask(), MaxBytes: limit,
	})
}

func (s *Secrets) addVersion(commit *gitrepo.Commit) error {
	passwords, err := commit.File(path.Join(sourcesFolder, passwordsFile))
	if err != nil {
		return err
	}
	s.AddPasswords([]byte(passwords))
	for _, folder := range []string{customFolder, tarballFolder} {
		names, err := commit.Folder(folder)
		if err != nil {
			return err
		}
		for _, name := range names {
			if folder == tarballFolder && !templatetree.IsYAML(name) {
				continue
			}
			text, err := commit.File(name)
			if err != nil {
				return err
			}
			s.AddEnvironment([]byte(text))
		}
	}
	return nil
}

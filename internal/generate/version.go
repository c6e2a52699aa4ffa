package generate

import (
	"context"
	"encoding/json"

	"github.com/rackwake/rackwake/internal/gitrepo"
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
	DeployedTag   = "latest"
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

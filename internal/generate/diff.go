package generate

import (
	"context"
	"path"
	"regexp"
	"slices"

	"github.com/rackwake/rackwake/internal/gitrepo"
	"github.com/rackwake/rackwake/internal/playbook"
	"github.com/rackwake/rackwake/internal/templatetree"
)

// MaxDiffBytes is the size of a diff that is kept in an object.
const MaxDiffBytes = 524800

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

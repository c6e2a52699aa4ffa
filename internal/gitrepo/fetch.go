package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// Limits of what is read from a remote.
const (
	maxPackBytes = 1 << 30
	maxFileBytes = 32 << 20
)

// Refs maps the names of branches and tags to commits' IDs.
type Refs struct {
	Branches, Tags map[string]string
	// Default is the branch that a clone checks out. It need not exist.
	Default string
}

// List reads the refs, and no object.
func (r *Repository) List(ctx context.Context) (Refs, error) {
	refs := Refs{Branches: map[string]string{}, Tags: map[string]string{}}
	session, err := connect(ctx, r, r.transport.NewUploadPackSession)
	if err != nil {
		return refs, r.explain("reach", err)
	}
	defer session.Close()
	offered, err := session.AdvertisedReferencesContext(ctx)
	if errors.Is(err, transport.ErrEmptyRemoteRepository) {
		offered = packp.NewAdvRefs()
	} else if err != nil {
		return refs, r.explain("list", err)
	}
	for name, id := range offered.References {
		if branch, ok := strings.CutPrefix(name, "refs/heads/"); ok {
			refs.Branches[branch] = id.String()
		} else if tag, ok := strings.CutPrefix(name, "refs/tags/"); ok {
			refs.Tags[tag] = r.peel(id, offered.Peeled[name]).String()
		}
	}
	// A server does not tell where HEAD points until that branch exists.
	if refs.Default = "master"; refs.Branches["master"] == "" && refs.Branches["main"] != "" {
		refs.Default = "main"
	}
	for _, link := range offered.Capabilities.Get(capability.SymRef) {
		if branch, ok := strings.CutPrefix(link, "HEAD:refs/heads/"); ok {
			refs.Default = branch
		}
	}
	if r.endpoint.Protocol == "file" {
		if head, err := openStorage(r.endpoint.Path).Reference(plumbing.HEAD); err == nil && head.Target().IsBranch() {
			refs.Default = head.Target().Short()
		}
	}
	return refs, nil
}

// peel follows an annotated tag. Git's servers offer its target, and go-git's, for local paths, does not.
func (r *Repository) peel(id, offered plumbing.Hash) plumbing.Hash {
	if !offered.IsZero() {
		return offered
	}
	if r.endpoint.Protocol == "file" {
		if tag, err := object.GetTag(openStorage(r.endpoint.Path), id); err == nil {
			return r.peel(tag.Target, plumbing.ZeroHash)
		}
	}
	return id
}

// Store holds fetched objects.
type Store struct{ storage *filesystem.Storage }

func openStorage(dir string) *filesystem.Storage {
	return filesystem.NewStorage(osfs.New(dir), cache.NewObjectLRU(8*cache.MiByte))
}

// Fetch brings the commits that List named, without their history, into an empty folder.
func (r *Repository) Fetch(ctx context.Context, dir string, ids []string) (*Store, error) {
	if r.endpoint.Protocol == "file" {
		return &Store{openStorage(r.endpoint.Path)}, nil
	}
	store := &Store{openStorage(dir)}
	return store, r.explain("fetch from", r.fetch(ctx, store, ids))
}

func (r *Repository) fetch(ctx context.Context, store *Store, ids []string) error {
	session, err := connect(ctx, r, r.transport.NewUploadPackSession)
	if err != nil {
		return err
	}
	defer session.Close()
	offered, err := session.AdvertisedReferencesContext(ctx)
	if err != nil {
		return err
	}
	request := packp.NewUploadPackRequestFromCapabilities(offered.Capabilities)
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		request.Wants = append(request.Wants, wantFor(offered, plumbing.NewHash(id)))
	}
	if offered.Capabilities.Supports(capability.Shallow) {
		request.Depth = packp.DepthCommits(1)
		if err := request.Capabilities.Set(capability.Shallow); err != nil {
			return err
		}
	}
	response, err := session.UploadPack(ctx, request)
	if err != nil {
		return err
	}
	defer response.Close()
	var pack io.Reader = http.MaxBytesReader(nil, response, maxPackBytes)
	if request.Capabilities.Supports(capability.Sideband64k) || request.Capabilities.Supports(capability.Sideband) {
		pack = sideband.NewDemuxer(sideband.Sideband64k, pack)
	}
	return packfile.UpdateObjectStorage(store.storage, pack)
}

// wantFor returns an annotated tag in place of its commit, since a server may give only what a ref names.
func wantFor(offered *packp.AdvRefs, commit plumbing.Hash) plumbing.Hash {
	for name, target := range offered.Peeled {
		if target == commit {
			return offered.References[name]
		}
	}
	return commit
}

// Commit is one commit's message and files.
type Commit struct {
	Subject string
	tree    *object.Tree
}

// Commit opens a commit.
func (s *Store) Commit(id string) (*Commit, error) {
	found, err := object.GetCommit(s.storage, plumbing.NewHash(id))
	if err != nil {
		return nil, fmt.Errorf("cannot read the commit %s: %w", id, err)
	}
	subject, _, _ := strings.Cut(found.Message, "\n")
	tree, err := found.Tree()
	return &Commit{Subject: subject, tree: tree}, err
}

// File returns a file's contents, or nothing if the commit lacks it.
func (c *Commit) File(name string) (string, error) {
	file, err := c.tree.File(name)
	if errors.Is(err, object.ErrFileNotFound) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	if file.Size > maxFileBytes {
		return "", fmt.Errorf("%s is larger than %d MiB", name, maxFileBytes>>20)
	}
	return file.Contents()
}

// Folder returns the paths of the files that are in a folder, at any depth.
func (c *Commit) Folder(name string) (paths []string, err error) {
	folder, err := c.tree.Tree(name)
	if errors.Is(err, object.ErrDirectoryNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	err = folder.Files().ForEach(func(file *object.File) error {
		paths = append(paths, name+"/"+file.Name)
		return nil
	})
	return paths, err
}

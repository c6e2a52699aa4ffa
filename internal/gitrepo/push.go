package gitrepo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/storage/memory"
)

// Branch is a new branch of one commit.
type Branch struct {
	Name, Subject string
	// Parent is the ID of a commit that the remote has, or empty.
	Parent string
	Files  map[string][]byte
}

// Create pushes a branch, and returns its commit's ID. It fails if the branch exists.
func (r *Repository) Create(ctx context.Context, branch Branch) (string, error) {
	storage := memory.NewStorage()
	tree, err := storeTree(storage, branch.Files)
	if err != nil {
		return "", err
	}
	author := object.Signature{Name: "Rackwake", Email: "rackwake@localhost", When: time.Now()}
	commit := &object.Commit{Author: author, Committer: author, Message: branch.Subject + "\n", TreeHash: tree}
	if branch.Parent != "" {
		commit.ParentHashes = []plumbing.Hash{plumbing.NewHash(branch.Parent)}
	}
	id, err := store(storage, commit)
	if err == nil {
		err = r.explain("push to", r.push(ctx, storage, &packp.Command{Name: plumbing.NewBranchReferenceName(branch.Name), New: id}))
	}
	return id.String(), err
}

// push sends every object of a storage. The command's old value is zero, so the server refuses to move a ref.
func (r *Repository) push(ctx context.Context, storage *memory.Storage, command *packp.Command) error {
	var ids []plumbing.Hash
	for id := range storage.Objects {
		ids = append(ids, id)
	}
	var pack bytes.Buffer
	// Looking for deltas would take longer than sending the files.
	if _, err := packfile.NewEncoder(&pack, storage, false).Encode(ids, 0); err != nil {
		return err
	}
	session, err := connect(ctx, r, r.transport.NewReceivePackSession)
	if err != nil {
		return err
	}
	defer session.Close()
	offered, err := session.AdvertisedReferencesContext(ctx)
	if err != nil {
		return err
	}
	if _, exists := offered.References[command.Name.String()]; exists {
		return fmt.Errorf("the branch %s exists", command.Name.Short())
	}
	var remarks boundedText
	request := packp.NewReferenceUpdateRequestFromCapabilities(offered.Capabilities)
	request.Commands, request.Packfile, request.Progress = []*packp.Command{command}, io.NopCloser(&pack), &remarks
	if offered.Capabilities.Supports(capability.Sideband64k) {
		if err := request.Capabilities.Set(capability.Sideband64k); err != nil {
			return err
		}
	}
	if _, err = session.ReceivePack(ctx, request); err != nil && len(remarks) > 0 {
		return fmt.Errorf("%w; the server says: %s", err, remarks)
	}
	return err
}

// boundedText keeps the start of what a server's hooks print.
type boundedText []byte

func (b *boundedText) Write(data []byte) (int, error) {
	*b = append(*b, data[:min(len(data), 1024-len(*b))]...)
	return len(data), nil
}

func store(storage *memory.Storage, value interface {
	Encode(plumbing.EncodedObject) error
}) (plumbing.Hash, error) {
	encoded := storage.NewEncodedObject()
	if err := value.Encode(encoded); err != nil {
		return plumbing.ZeroHash, err
	}
	return storage.SetEncodedObject(encoded)
}

func storeTree(storage *memory.Storage, files map[string][]byte) (plumbing.Hash, error) {
	tree, folders := &object.Tree{}, map[string]map[string][]byte{}
	for name, data := range files {
		if folder, rest, nested := strings.Cut(name, "/"); nested {
			if folders[folder] == nil {
				folders[folder] = map[string][]byte{}
			}
			folders[folder][rest] = data
			continue
		}
		blob := &plumbing.MemoryObject{}
		blob.SetType(plumbing.BlobObject)
		_, writeErr := blob.Write(data)
		id, err := storage.SetEncodedObject(blob)
		if err = errors.Join(writeErr, err); err != nil {
			return id, err
		}
		entry := object.TreeEntry{Name: name, Mode: filemode.Regular, Hash: id}
		if bytes.HasPrefix(data, []byte("#!")) {
			entry.Mode = filemode.Executable
		}
		tree.Entries = append(tree.Entries, entry)
	}
	for name, inner := range folders {
		id, err := storeTree(storage, inner)
		if err != nil {
			return id, err
		}
		tree.Entries = append(tree.Entries, object.TreeEntry{Name: name, Mode: filemode.Dir, Hash: id})
	}
	// Git sorts a folder as if its name ended with a slash.
	sortName := func(entry object.TreeEntry) string {
		if entry.Mode == filemode.Dir {
			return entry.Name + "/"
		}
		return entry.Name
	}
	slices.SortFunc(tree.Entries, func(a, b object.TreeEntry) int { return strings.Compare(sortName(a), sortName(b)) })
	return store(storage, tree)
}

// Package templatetree prepares a tree of TripleO's Heat templates: it lays the user's files
// over it, expands its Jinja sources with the tree's own script, and bundles it for Heat.
package templatetree

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Limits of a tree, and of all archives together. A stock tree has 2,000 files and 10 MiB.
const (
	MaxBytes = 128 << 20
	MaxFiles = 20000
	maxDepth = 32
)

// Tree holds files by slash-separated path. Links are replaced by what they point to.
type Tree map[string][]byte

// Budget counts what has been read against the limits.
type Budget struct{ bytes, files int64 }

func (b *Budget) take(size int64) error {
	if b.files++; b.files > MaxFiles {
		return fmt.Errorf("there are more than %d files", MaxFiles)
	}
	if size > MaxBytes-b.bytes {
		return fmt.Errorf("the files come to more than %d MiB", MaxBytes>>20)
	}
	b.bytes += size
	return nil
}

// isLitter reports whether a path is the bookkeeping of git, Python or a file manager.
func isLitter(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return strings.EqualFold(part, ".git") || part == "__pycache__" || part == "__MACOSX" || part == ".DS_Store" || strings.HasPrefix(part, "._")
	})
}

// Read loads a folder. A link that leaves it is an error.
func Read(dir string) (Tree, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	tree := Tree{}
	return tree, walk(root.FS(), ".", &Budget{}, func(name string) (err error) {
		tree[name], err = root.ReadFile(name)
		return err
	})
}

// walk visits a folder's files in a fixed order, within the limits of a tree.
func walk(source fs.FS, name string, budget *Budget, visit func(name string) error) error {
	info, err := fs.Stat(source, name)
	switch {
	case err != nil:
		return err
	case strings.Count(name, "/") > maxDepth:
		return fmt.Errorf("%s is more than %d folders deep; look for a link that loops", name, maxDepth)
	case info.Mode().IsRegular():
		if err = budget.take(info.Size()); err == nil {
			err = visit(name)
		}
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is neither a file nor a folder", name)
	}
	entries, err := fs.ReadDir(source, name)
	err = errors.Join(err, budget.take(0))
	for _, entry := range entries {
		if err == nil && !isLitter(entry.Name()) {
			err = walk(source, path.Join(name, entry.Name()), budget, visit)
		}
	}
	return err
}

// Write makes the files in a folder, for the owner's eyes only.
func (t Tree) Write(dir string) error {
	made := map[string]bool{}
	for name, data := range t {
		target := filepath.Join(dir, name)
		if parent := filepath.Dir(target); !made[parent] {
			if err := os.MkdirAll(parent, 0o700); err != nil {
				return err
			}
			made[parent] = true
		}
		if err := os.WriteFile(target, data, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// Names returns the paths in order.
func (t Tree) Names() []string { return slices.Sorted(maps.Keys(t)) }

// Digest identifies the paths and contents.
func (t Tree) Digest() string {
	sum := sha256.New()
	for _, name := range t.Names() {
		_, _ = fmt.Fprintf(sum, "%q %d\n", name, len(t[name]))
		sum.Write(t[name])
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// Put adds another tree's files under a folder.
func (t Tree) Put(folder string, files Tree) {
	for name, data := range files {
		t[path.Join(folder, name)] = data
	}
}

// Check finds a path that is both a file and a folder.
func (t Tree) Check() error {
	for _, name := range t.Names() {
		for parent := path.Dir(name); parent != "."; parent = path.Dir(parent) {
			if _, isFile := t[parent]; isFile {
				return fmt.Errorf("%s is a file, and also the folder of %s", parent, name)
			}
		}
	}
	return nil
}

package templatetree

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

func openArchive(archive []byte) *tar.Reader {
	var source io.Reader = bytes.NewReader(archive)
	if unzipped, err := gzip.NewReader(bytes.NewReader(archive)); err == nil {
		source = unzipped
	}
	// Headers count too: an archive can hold any number of extended ones.
	return tar.NewReader(io.LimitReader(source, 2*MaxBytes))
}

// RolesIn returns an archive's roles file, if it has one, without holding its other files in memory.
func RolesIn(archive []byte) (roles []byte, err error) {
	const maxRolesBytes = 4 << 20
	for reader := openArchive(archive); ; {
		header, err := reader.Next()
		switch {
		case errors.Is(err, io.EOF):
			return roles, nil
		case err != nil:
			return nil, fmt.Errorf("it is not a whole tar archive, plain or gzip: %w", err)
		case path.Clean(header.Name) != RolesFile || header.Typeflag != tar.TypeReg:
		case header.Size > maxRolesBytes:
			return nil, fmt.Errorf("its %s is larger than %d MiB", RolesFile, maxRolesBytes>>20)
		default:
			if roles, err = io.ReadAll(reader); err != nil {
				return nil, err
			}
		}
	}
}

// Unpack reads a plain or gzip tar archive. A link becomes a copy of its target,
// which is in the archive or else in the base tree.
func Unpack(archive []byte, base Tree, budget *Budget) (Tree, error) {
	reader := openArchive(archive)
	files, links := Tree{}, map[string]string{}
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			if err := files.resolve(links, base, budget); err != nil {
				return nil, err
			}
			return files, files.Check()
		} else if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return nil, fmt.Errorf("it is not a whole tar archive, plain or gzip: %w", err)
		}
		name := path.Clean(header.Name)
		if !fs.ValidPath(name) {
			return nil, fmt.Errorf("the entry %q leaves the tree", header.Name)
		}
		if strings.Count(name, "/") > maxDepth {
			return nil, fmt.Errorf("an entry is more than %d folders deep", maxDepth)
		}
		if err := budget.take(header.Size); err != nil {
			return nil, err
		}
		switch kind := header.Typeflag; {
		case kind == tar.TypeDir || kind == tar.TypeXGlobalHeader || isLitter(name):
		case name == ".":
			return nil, fmt.Errorf("the entry %q has no name", header.Name)
		case kind == tar.TypeReg || kind == tar.TypeGNUSparse:
			delete(links, name)
			if files[name], err = io.ReadAll(reader); err != nil {
				return nil, fmt.Errorf("the entry %q is cut short: %w", header.Name, err)
			}
		case kind == tar.TypeSymlink || kind == tar.TypeLink:
			target := path.Clean(header.Linkname)
			if kind == tar.TypeSymlink {
				target = path.Join(path.Dir(name), target)
			}
			if path.IsAbs(header.Linkname) || !fs.ValidPath(target) {
				return nil, fmt.Errorf("the link %q leaves the tree", header.Name)
			}
			// tar stores a file that it is given twice as a link to itself.
			if _, repeated := files[name]; !repeated || target != name {
				delete(files, name)
				links[name] = target
			}
		default:
			return nil, fmt.Errorf("the entry %q is not a file, a folder or a link", header.Name)
		}
	}
}

// resolve copies the links' targets, in rounds, since one link may lead to another.
func (t Tree) resolve(links map[string]string, base Tree, budget *Budget) error {
	if len(links) > MaxFiles/20 {
		return fmt.Errorf("there are more than %d links", MaxFiles/20)
	}
	for round := 0; len(links) > 0; round++ {
		pending := slices.Sorted(maps.Keys(links))
		if round == maxDepth {
			return fmt.Errorf("the link %q leads round in a loop", pending[0])
		}
		for _, name := range pending {
			target := links[name]
			if slices.ContainsFunc(pending, func(other string) bool { return within(other, target) || within(target, other) }) {
				continue
			}
			found := Tree{}
			for _, tree := range []Tree{base, t} {
				for file, data := range tree {
					if within(file, target) {
						found[name+strings.TrimPrefix(file, target)] = data
					}
				}
			}
			if len(found) == 0 {
				return fmt.Errorf("the link %q points to %q, which is not there", name, target)
			}
			for file, data := range found {
				if err := budget.take(int64(len(data))); err != nil {
					return err
				}
				t[file] = data
			}
			delete(links, name)
		}
	}
	return nil
}

func within(name, folder string) bool {
	rest, found := strings.CutPrefix(name, folder)
	return folder == "." || found && (rest == "" || rest[0] == '/')
}

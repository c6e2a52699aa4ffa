package image

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// deb is a package file, named as apt names it: name_version_architecture.deb.
type deb struct{ name, version, path string }

// findDebs picks the target's packages out of a folder.
func findDebs(dir string, t target) ([]deb, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read the folder of packages: %w", err)
	}
	kernelName := regexp.MustCompile(`^linux-image-\d[^-]*(-\d+)?-` + t.debian + `$`)
	kernel := "linux-image-<version>-" + t.debian
	found := map[string][]deb{}
	for _, entry := range entries {
		parts := strings.Split(entry.Name(), "_")
		if len(parts) != 3 || parts[2] != "all.deb" && parts[2] != t.debian+".deb" {
			continue
		}
		version, err := url.PathUnescape(parts[1])
		if err != nil {
			version = parts[1]
		}
		role := parts[0]
		if kernelName.MatchString(role) {
			role = kernel
		}
		found[role] = append(found[role], deb{name: parts[0], version: version, path: filepath.Join(dir, entry.Name())})
	}
	var debs []deb
	var missing []string
	for _, role := range append(t.packages(), kernel) {
		switch candidates := found[role]; len(candidates) {
		case 0:
			missing = append(missing, role)
		case 1:
			debs = append(debs, candidates[0])
		default:
			return nil, fmt.Errorf("%s holds %d versions of %s; keep one", dir, len(candidates), role)
		}
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("%s lacks these packages of Debian %s for %s: %s", dir, debianRelease, t.debian, strings.Join(missing, ", "))
	}
	return debs, nil
}

// tree is the packages' files, held in memory, with /usr merged away.
type tree struct {
	debs  []deb
	files map[string][]byte
	links map[string]string
}

func unpack(ctx context.Context, debs []deb) (*tree, error) {
	t := &tree{debs: debs, files: map[string][]byte{}, links: map[string]string{}}
	for _, d := range debs {
		if err := t.addPackage(ctx, d.path); err != nil {
			return nil, fmt.Errorf("cannot unpack %s: %w; delete it and fetch it again", d.path, err)
		}
	}
	return t, nil
}

func (t *tree) addPackage(ctx context.Context, file string) error {
	cmd := exec.CommandContext(ctx, "dpkg-deb", "--fsys-tarfile", "--", file)
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	archive, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	readErr := t.addArchive(tar.NewReader(archive))
	_, _ = io.Copy(io.Discard, archive) // Wait reports what matters.
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("%w: %s", err, bytes.TrimSpace(complaints.Bytes()))
	}
	return readErr
}

func (t *tree) addArchive(archive *tar.Reader) error {
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		name := treePath(header.Name)
		switch {
		case header.Typeflag == tar.TypeLink || header.Typeflag == tar.TypeSymlink && path.IsAbs(header.Linkname):
			t.links[name] = treePath(header.Linkname)
		case header.Typeflag == tar.TypeSymlink:
			t.links[name] = treePath(path.Join(path.Dir(name), header.Linkname))
		case header.Typeflag == tar.TypeReg && !unwanted.MatchString(name):
			t.files[name] = make([]byte, header.Size)
			if _, err := io.ReadFull(archive, t.files[name]); err != nil {
				return err
			}
		}
	}
}

// unwanted are large parts that no driver of ours can depend on. Leaving them
// out halves the memory that a build takes.
var unwanted = regexp.MustCompile(`/kernel/(sound|drivers/(gpu|media|staging|net/wireless))/|^lib/firmware/(i915|nvidia|mediatek)/`)

func treePath(name string) string {
	return strings.TrimPrefix(strings.TrimPrefix(path.Clean("/"+name), "/"), "usr/")
}

func (t *tree) read(name string) ([]byte, error) {
	const maxLinks = 8
	at := name
	for range maxLinks {
		if data, ok := t.files[at]; ok {
			return data, nil
		}
		at = t.links[at]
	}
	return nil, fmt.Errorf("the packages are not those of Debian %s: %s: %w", debianRelease, name, fs.ErrNotExist)
}

// list returns the files whose paths start with prefix, in order.
func (t *tree) list(prefix string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t.files)), func(name string) bool { return !strings.HasPrefix(name, prefix) })
}

func (t *tree) kernelRelease() (string, error) {
	const prefix = "boot/vmlinuz-"
	kernels := t.list(prefix)
	if len(kernels) != 1 {
		return "", fmt.Errorf("the packages hold %d kernels, not one", len(kernels))
	}
	return strings.TrimPrefix(kernels[0], prefix), nil
}

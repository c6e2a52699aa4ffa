// Package oci writes container images as OCI archives that "docker load" also reads. Equal input gives equal bytes.
package oci

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
)

var referencePattern = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]*(:\d+)?(/[a-z0-9][a-z0-9._-]*)+:(\w[\w.-]{0,127})$`)

// OfProgram packs one static program.
func OfProgram(name string, program []byte, goarch, reference string) ([]byte, error) {
	layer, err := tarOf(map[string][]byte{name: program}, 0o755)
	if err != nil {
		return nil, err
	}
	return archiveOf(layer, name, goarch, reference)
}

// OfTree packs a folder as the image's root. The program's path is relative to it.
func OfTree(root, program, goarch, reference string) ([]byte, error) {
	layer, err := tarOfTree(root)
	if err != nil {
		return nil, err
	}
	return archiveOf(layer, program, goarch, reference)
}

func archiveOf(layer []byte, name, goarch, reference string) ([]byte, error) {
	match := referencePattern.FindStringSubmatch(reference)
	if match == nil {
		return nil, fmt.Errorf("%q is not an image's full name; give one like registry.example.com/rackwake-agent:1.0", reference)
	}
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	_, err := compressor.Write(layer)
	if err = errors.Join(err, compressor.Close()); err != nil {
		return nil, fmt.Errorf("cannot compress the layer: %w", err)
	}
	files := map[string][]byte{"oci-layout": []byte(`{"imageLayoutVersion":"1.0.0"}`)}
	add := func(kind string, data []byte) descriptor {
		d := descriptor{MediaType: "application/vnd.oci.image." + kind, Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(data)), Size: len(data)}
		files[d.path()] = data
		return d
	}
	config := add("config.v1+json", fmt.Appendf(nil, `{"architecture":%q,"os":"linux","config":{"Entrypoint":[%q]},"rootfs":{"type":"layers","diff_ids":["sha256:%x"]}}`,
		goarch, "/"+name, sha256.Sum256(layer)))
	content := add("layer.v1.tar+gzip", packed.Bytes())
	manifest := add("manifest.v1+json", fmt.Appendf(nil, `{"schemaVersion":2,"mediaType":"application/vnd.oci.image.manifest.v1+json","config":%s,"layers":[%s]}`, config, content))
	manifest.Annotations = map[string]string{"io.containerd.image.name": reference, "org.opencontainers.image.ref.name": match[3]}
	files["index.json"] = fmt.Appendf(nil, `{"schemaVersion":2,"manifests":[%s]}`, manifest)
	files["manifest.json"] = fmt.Appendf(nil, `[{"Config":%q,"RepoTags":[%q],"Layers":[%q]}]`, config.path(), reference, content.path())
	return tarOf(files, 0o644)
}

type descriptor struct {
	MediaType   string            `json:"mediaType"`
	Digest      string            `json:"digest"`
	Size        int               `json:"size"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

func (d descriptor) path() string { return "blobs/sha256/" + d.Digest[len("sha256:"):] }

func (d descriptor) String() string {
	text, _ := json.Marshal(d) // Strings and numbers always marshal.
	return string(text)
}

func tarOf(files map[string][]byte, mode int64) ([]byte, error) {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: mode, Size: int64(len(files[name]))}); err != nil {
			return nil, err
		}
		if _, err := archive.Write(files[name]); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return out.Bytes(), err
}

// tarOfTree leaves out owners and times, and lets any user read.
func tarOfTree(root string) ([]byte, error) {
	var out bytes.Buffer
	archive, tree := tar.NewWriter(&out), os.DirFS(root)
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		header, content := &tar.Header{Name: name, Mode: 0o644}, []byte(nil)
		if info.Mode()&0o100 != 0 {
			header.Mode = 0o755
		}
		switch {
		case entry.IsDir():
			header.Typeflag = tar.TypeDir
		case entry.Type() == fs.ModeSymlink:
			header.Typeflag = tar.TypeSymlink
			header.Linkname, err = fs.ReadLink(tree, name)
		case entry.Type().IsRegular():
			content, err = fs.ReadFile(tree, name)
		default:
			err = fmt.Errorf("%s is not a file, a folder or a link", name)
		}
		if header.Size = int64(len(content)); err == nil {
			err = archive.WriteHeader(header)
		}
		if err == nil {
			_, err = archive.Write(content)
		}
		return err
	})
	if err = errors.Join(err, archive.Close()); err != nil {
		return nil, fmt.Errorf("cannot pack %s: %w", root, err)
	}
	return out.Bytes(), nil
}

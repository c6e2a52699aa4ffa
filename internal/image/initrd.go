package image

import (
	"bytes"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/klauspost/compress/zstd"
	"github.com/u-root/u-root/pkg/cpio"
)

// rootFS is the content of the initial ramdisk, by path.
type rootFS map[string]cpio.Record

func (r rootFS) add(record cpio.Record) {
	r[record.Name] = record
	for dir := path.Dir(record.Name); dir != "."; dir = path.Dir(dir) {
		r[dir] = cpio.Directory(dir, 0o755)
	}
}

func (r rootFS) addFile(name string, data []byte, mode uint64) {
	r.add(cpio.StaticRecord(data, cpio.Info{Name: name, Mode: cpio.S_IFREG | mode}))
}

func buildInitrd(target target, t *tree, release string, agent []byte) ([]byte, error) {
	packer, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(target.packing), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	defer packer.Close()
	root := rootFS{}
	root.addFile("init", agent, 0o755)
	// Go's runtime gives up, before main, if it has neither a console nor /dev/null.
	root.add(cpio.CharDev("dev/console", 0o600, 5, 1))
	root.add(cpio.CharDev("dev/null", 0o666, 1, 3))
	if err := errors.Join(root.addUserland(t), root.addDrivers(t, release, target.vendorsLeftOut, packer)); err != nil {
		return nil, err
	}

	var archive bytes.Buffer
	writer := cpio.Newc.Writer(&archive)
	for _, name := range slices.Sorted(maps.Keys(root)) {
		record := root[name]
		record.NLink = 1
		if err := writer.WriteRecord(record); err != nil {
			return nil, err
		}
	}
	if err := cpio.WriteTrailer(writer); err != nil {
		return nil, err
	}
	// The kernel wants an archive that follows this one to be aligned.
	return padded(packer.EncodeAll(archive.Bytes(), nil), 4), nil
}

func (r rootFS) addUserland(t *tree) error {
	shell, shellErr := t.read("bin/busybox")
	deviceNames, namesErr := t.read("share/misc/pci.ids")
	r.addFile("bin/busybox", shell, 0o755)
	r.addFile("usr/share/misc/pci.ids", deviceNames, 0o644)
	var authorities []byte
	for _, name := range t.list("share/ca-certificates/mozilla/") {
		authorities = append(append(authorities, t.files[name]...), '\n')
	}
	r.addFile("etc/ssl/certs/ca-certificates.crt", authorities, 0o644)
	r.addFile("etc/hosts", []byte("127.0.0.1 localhost\n::1 localhost\n"), 0o644)
	r.addFile("etc/passwd", []byte("root:!:0:0::/root:/bin/sh\n"), 0o644)
	r.addFile("etc/group", []byte("root:!:0:\n"), 0o644)
	return errors.Join(shellErr, namesErr)
}

func (r rootFS) addDrivers(t *tree, release string, leftOut []string, packer *zstd.Encoder) error {
	dir := "lib/modules/" + release + "/"
	all, err := readModules(t, dir)
	if err != nil {
		return err
	}
	modules := all.chosen(leftOut)
	for _, m := range modules {
		r.addFile(dir+m.path+packedSuffix, packer.EncodeAll(m.data, nil), 0o644)
		for _, name := range m.info["firmware"] {
			// Drivers also name files that are optional, or that Debian may not ship.
			if data, err := t.read("lib/firmware/" + name); err == nil {
				r.addFile(path.Clean("lib/firmware/"+name), data, 0o644)
			}
		}
	}
	dependencies, aliases := all.index(modules)
	r.addFile(dir+"modules.dep", dependencies, 0o644)
	r.addFile(dir+"modules.alias", aliases, 0o644)
	return nil
}

// padded adds zeros up to a multiple of unit.
func padded(data []byte, unit int) []byte {
	return append(data, make([]byte, (unit-len(data)%unit)%unit)...)
}

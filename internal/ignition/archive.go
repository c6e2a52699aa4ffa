package ignition

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/u-root/u-root/pkg/cpio"
)

// Entry is a file of an initrd, or with Target set, a symbolic link.
type Entry struct {
	Path    string
	Mode    uint64
	Content []byte
	Target  string
}

// Archive packs a config as the initrd that a live ISO's embed area holds.
func Archive(config []byte) ([]byte, error) {
	return Initrd([]Entry{{Path: "config.ign", Mode: 0o644, Content: config}})
}

// Initrd packs files and their directories. Equal input gives equal bytes.
func Initrd(entries []Entry) ([]byte, error) {
	var records []cpio.Record
	made := map[string]bool{".": true}
	var mkdir func(string)
	mkdir = func(dir string) {
		if !made[dir] {
			made[dir] = true
			mkdir(path.Dir(dir))
			records = append(records, cpio.Directory(dir, 0o755))
		}
	}
	for _, entry := range entries {
		name := strings.TrimPrefix(entry.Path, "/")
		mkdir(path.Dir(name))
		record := cpio.StaticFile(name, string(entry.Content), entry.Mode)
		if entry.Target != "" {
			record = cpio.Symlink(name, entry.Target)
		}
		record.NLink = 1
		records = append(records, record)
	}
	var packed bytes.Buffer
	compressor, err := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	if err != nil {
		return nil, err
	}
	writer := cpio.Newc.Writer(compressor)
	err = errors.Join(cpio.WriteRecords(writer, records), cpio.WriteTrailer(writer), compressor.Close())
	return packed.Bytes(), err
}

// Unarchive returns the config that Archive packed.
func Unarchive(archive []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	plain, err := io.ReadAll(reader)
	if err != nil {
		return nil, err
	}
	record, err := cpio.Newc.Reader(bytes.NewReader(plain)).ReadRecord()
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.NewSectionReader(record, 0, int64(record.FileSize)))
}

package ignition

import (
	"bytes"
	"compress/gzip"
	"errors"

	"github.com/u-root/u-root/pkg/cpio"
)

// Archive packs a config as the initrd that a live ISO's embed area holds.
// Equal input gives equal bytes.
func Archive(config []byte) ([]byte, error) {
	var packed bytes.Buffer
	compressor, err := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	if err != nil {
		return nil, err
	}
	writer := cpio.Newc.Writer(compressor)
	file := cpio.StaticFile("config.ign", string(config), 0o644)
	file.NLink = 1
	err = errors.Join(writer.WriteRecord(file), cpio.WriteTrailer(writer), compressor.Close())
	return packed.Bytes(), err
}

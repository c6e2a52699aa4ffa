package osimage

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// maxDecodedTail bounds the time spent on bytes that are never written.
const maxDecodedTail = 1 << 30

// stream is a raw image, plain or compressed, that is read once from its start.
type stream struct {
	source  *source
	file    *hashedFile
	decoded io.Reader
	// size is that of the decoded image, or -1.
	size int64
	head []byte
}

func openStream(src *source, file *hashedFile, magic []byte) (Image, error) {
	s := &stream{source: src, file: file, size: -1, head: make([]byte, BlockSize)}
	var err error
	switch {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b\x08")):
		s.decoded, err = gzip.NewReader(file)
	case bytes.HasPrefix(magic, []byte("\xfd7zXZ\x00")):
		s.decoded, err = openXZ(src, file)
	// pzstd begins with a frame that decoders skip.
	case bytes.HasPrefix(magic, []byte("\x28\xb5\x2f\xfd")), bytes.HasPrefix(magic, []byte("\x50\x2a\x4d\x18")):
		// Without goroutines of its own the decoder never reads ahead of a
		// call, so verify can take over the file, and there is nothing to close.
		s.decoded, err = zstd.NewReader(file, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false), zstd.WithDecoderMaxWindow(uint64(src.zstdWindow())))
	default:
		s.decoded, s.size = file, file.size
	}
	if err == nil {
		var n int
		if n, err = fill(s.decoded, s.head); atEnd(err) {
			err = nil
		}
		s.head = s.head[:n]
	}
	if err != nil {
		s.Close()
		return nil, src.unreadable(err)
	}
	if bytes.HasPrefix(s.head, []byte(qcow2Magic)) {
		s.Close()
		return nil, fmt.Errorf("the image %s is a qcow2 file inside a compressed one, which cannot be read in pieces; serve the qcow2 file itself", src.name)
	}
	return s, nil
}

func (s *stream) Head() []byte { return s.head }

func (s *stream) Close() { s.file.close() }

func (s *stream) Covers(end int64) error {
	if s.size >= 0 && s.size < end {
		return s.source.truncated(end)
	}
	return nil
}

func (s *stream) Copy(end int64, write func([]byte, int64) error) error {
	wanted := io.LimitReader(s.decoded, end-BlockSize)
	blocks := readAhead(s.file.ctx, BlockSize, 4, func(p []byte) (int, error) { return fill(wanted, p) }, func() {})
	for offset := int64(BlockSize); ; {
		block, err := blocks.next()
		switch {
		case atEnd(err) && offset < end:
			return s.source.truncated(end)
		case atEnd(err):
			return s.finish()
		case err != nil:
			return s.source.unreadable(err)
		}
		if err := write(block, offset); err != nil {
			return err
		}
		offset += int64(len(block))
	}
}

// finish decodes what follows the last partition, since a compressed file's own checksum comes at its end.
func (s *stream) finish() error {
	_, err := io.Copy(io.Discard, io.LimitReader(s.decoded, maxDecodedTail))
	// Padding after a whole stream does no harm, and a few bytes of it read as a stream that is cut short.
	if err != nil && !errors.Is(err, gzip.ErrHeader) && !errors.Is(err, zstd.ErrMagicMismatch) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return s.source.unreadable(err)
	}
	return s.file.verify()
}

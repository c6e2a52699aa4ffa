// Package osimage turns the URL and digest of a whole-disk image into the
// disk's bytes. Its errors are worded for the operator and hold no secret part
// of a URL.
package osimage

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/url"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/rackwake/rackwake/internal/wire"
)

// BlockSize is the size of an image's head, and the most that Copy passes on at once.
const BlockSize = 1 << 20

// Image is an opened image.
type Image interface {
	// Head returns the disk's first BlockSize bytes, or all of a shorter one.
	Head() []byte
	// Covers fails if the image is already known to end before end.
	Covers(end int64) error
	// Copy passes on the bytes from BlockSize up to end, in order. When it
	// returns nil, they and the head are those of a file with the right digest.
	Copy(end int64, write func(block []byte, offset int64) error) error
	// Close ends all downloads.
	Close()
}

type source struct {
	Fetcher
	url string
	// name is the URL without its secrets.
	name   string
	digest string
}

// Open starts the download and tells the format from the content. It reads all
// of a qcow2 image, to verify it. Ending ctx ends the download, also during Copy.
func (f Fetcher) Open(ctx context.Context, image wire.OSImage) (Image, error) {
	src, err := f.source(image)
	if err != nil {
		return nil, err
	}
	file := src.openFile(ctx)
	magic, err := file.Peek(8)
	if err != nil && !atEnd(err) {
		file.close()
		return nil, err
	}
	if bytes.HasPrefix(magic, []byte(qcow2Magic)) {
		defer file.close()
		return openQcow2(ctx, src, file)
	}
	return openStream(src, file, magic)
}

func (f Fetcher) source(image wire.OSImage) (*source, error) {
	f.Stall, f.Patience = cmp.Or(f.Stall, defaultStall), cmp.Or(f.Patience, defaultPatience)
	f.Memory = cmp.Or(f.Memory, freeMemory())
	u, err := url.Parse(strings.TrimSpace(image.URL))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the image's URL is not a valid http or https URL; correct image.url in the InstallProfile")
	}
	digest := strings.ToLower(strings.TrimSpace(image.SHA256))
	if sum, err := hex.DecodeString(digest); err != nil || len(sum) != sha256.Size {
		return nil, errors.New("the image's digest is not 64 hexadecimal digits; correct image.sha256 in the InstallProfile")
	}
	return &source{Fetcher: f, url: u.String(), name: u.Scheme + "://" + u.Host + u.EscapedPath(), digest: digest}, nil
}

func (s *source) truncated(end int64) error {
	return fmt.Errorf("the image %s is truncated: it ends before its last partition does, at %d bytes; upload it again in full", s.name, end)
}

func (s *source) needsMemory(how string) error {
	return fmt.Errorf("the image %s needs more memory to decode than the %d MiB that this host can spare; compress it %s", s.name, s.spareMemory()>>20, how)
}

// unreadable words an error of a decoder, unless that only passes on the download's.
func (s *source) unreadable(err error) error {
	if failure, ok := errors.AsType[downloadError](err); ok {
		return failure
	}
	switch wide := errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded); {
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return err
	case wide && s.zstdWindow() < maxZstdWindow:
		return s.needsMemory("without zstd's --long and --ultra")
	case errors.Is(err, errDictionary):
		return s.needsMemory("with at most xz -6")
	case wide, strings.Contains(err.Error(), "unsupported filter"):
		return fmt.Errorf("the image %s cannot be decoded here: %w; compress it with no xz filter, or with at most zstd --long=30", s.name, err)
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return fmt.Errorf("the image %s is truncated: it ends in the middle of its data; upload it again in full", s.name)
	}
	return fmt.Errorf("the image %s is damaged: %w; upload it again", s.name, err)
}

// hashedFile is the file as downloaded. Downloading and hashing each run ahead
// of the reader, in a goroutine of their own.
type hashedFile struct {
	*bufio.Reader
	source *source
	ctx    context.Context
	close  context.CancelFunc
	hash   hash.Hash
	// size is the length that the server first stated, or -1. It is set before
	// any data arrives.
	size int64
}

func (s *source) openFile(ctx context.Context) *hashedFile {
	ctx, cancel := context.WithCancel(ctx)
	file := &hashedFile{source: s, ctx: ctx, close: cancel, hash: sha256.New(), size: -1}
	remote := &download{ctx: ctx, source: s, size: -1}
	first := true
	downloaded := readAhead(ctx, BlockSize/4, 8, func(p []byte) (int, error) {
		n, err := fill(remote, p)
		if first {
			file.size, first = remote.size, false
		}
		return n, err
	}, remote.disconnect)
	hashed := readAhead(ctx, BlockSize/4, 4, func(p []byte) (int, error) {
		n, err := fill(downloaded, p)
		file.hash.Write(p[:n])
		return n, err
	}, func() {})
	file.Reader = bufio.NewReaderSize(hashed, 64<<10)
	return file
}

// verify reads what is left of the file and checks its digest.
func (f *hashedFile) verify() error {
	if _, err := f.WriteTo(io.Discard); err != nil {
		return err
	}
	if got := hex.EncodeToString(f.hash.Sum(nil)); got != f.source.digest {
		return fmt.Errorf("the image %s has the SHA-256 digest %s, not %s; correct image.sha256 in the InstallProfile, or upload the image again", f.source.name, got, f.source.digest)
	}
	return nil
}

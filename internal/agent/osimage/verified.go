package osimage

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	chunkSize    = 1 << 20
	cachedChunks = 24
	// One of a URL's mirrors may have an older file, and by now the disk is being written.
	triesOfAChunk = 20
)

// verifiedFile reads a remote file at random. It remembers a hash of every
// chunk from the pass that checked the file's digest, so each byte that it
// returns is a byte of that file.
type verifiedFile struct {
	ctx    context.Context
	source *source
	size   int64
	hashes [][sha256.Size]byte
	proven atomic.Bool

	mu sync.Mutex
	// cache has the most recently used chunk last.
	cache   []*chunk
	failure error
}

type chunk struct {
	index int64
	load  func() ([]byte, error)
}

func verifyChunks(ctx context.Context, src *source, download *hashedFile) (*verifiedFile, error) {
	f := &verifiedFile{ctx: ctx, source: src}
	buf := make([]byte, chunkSize)
	for {
		n, err := fill(download, buf)
		if n > 0 {
			f.size += int64(n)
			f.hashes = append(f.hashes, sha256.Sum256(buf[:n]))
		}
		if atEnd(err) {
			return f, download.verify()
		} else if err != nil {
			return nil, err
		}
	}
}

func (f *verifiedFile) ReadAt(p []byte, offset int64) (int, error) {
	n := 0
	for n < len(p) {
		if offset < 0 || offset >= f.size {
			return n, io.EOF
		}
		data, err := f.chunk(offset / chunkSize).load()
		if err != nil {
			return n, err
		}
		copied := copy(p[n:], data[offset%chunkSize:])
		n, offset = n+copied, offset+int64(copied)
	}
	return n, nil
}

func (f *verifiedFile) chunk(index int64) *chunk {
	f.mu.Lock()
	defer f.mu.Unlock()
	var c *chunk
	if i := slices.IndexFunc(f.cache, func(c *chunk) bool { return c.index == index }); i >= 0 {
		c = f.cache[i]
		f.cache = slices.Delete(f.cache, i, i+1)
	} else {
		c = &chunk{index: index, load: sync.OnceValues(func() ([]byte, error) { return f.fetch(index) })}
		if len(f.cache) == cachedChunks {
			f.cache = slices.Delete(f.cache, 0, 1)
		}
	}
	f.cache = append(f.cache, c)
	return c
}

func (f *verifiedFile) fetch(index int64) ([]byte, error) {
	start := index * chunkSize
	data := make([]byte, min(chunkSize, f.size-start))
	err := f.readRange(data, start)
	for try := 1; err == nil && sha256.Sum256(data) != f.hashes[index]; try++ {
		if try == triesOfAChunk {
			err = fmt.Errorf("the image %s changed on its server after its digest was checked; publish each image under a name of its own", f.source.name)
			break
		}
		// A kept connection would lead to the same server.
		f.source.Client.CloseIdleConnections()
		err = f.readRange(data, start)
	}
	if err != nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.failure == nil {
			f.failure = err
		}
		return nil, err
	}
	f.proven.Store(true)
	return data, nil
}

func (f *verifiedFile) readRange(data []byte, start int64) error {
	remote := &download{ctx: f.ctx, source: f.source, offset: start, end: start + int64(len(data)), size: f.size, contacted: true, proven: f.proven.Load()}
	defer remote.disconnect()
	_, err := io.ReadFull(remote, data)
	return err
}

// explain words an error of the qcow2 reader, which does not always keep the
// cause that this file gave it.
func (f *verifiedFile) explain(err error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.failure != nil {
		return f.failure
	}
	return f.source.unreadable(err)
}

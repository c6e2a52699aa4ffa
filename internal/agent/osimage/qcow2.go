package osimage

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"
	"github.com/lima-vm/go-qcow2reader/image/qcow2"
)

const (
	qcow2Magic = "QFI\xfb"
	// QEMU's own limits.
	maxClusterBits = 21
	maxL1Entries   = 4 << 20
	// qcow2Readers is how many blocks are fetched and decoded at a time.
	qcow2Readers = 6
)

func init() {
	qcow2.SetDecompressor(qcow2.CompressionTypeZlib, pooled(
		func() io.Reader { return flate.NewReader(nil) },
		func(decoder, r io.Reader) error { return decoder.(flate.Resetter).Reset(r, nil) }))
	qcow2.SetDecompressor(qcow2.CompressionTypeZstd, pooled(
		func() io.Reader {
			decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1)) // Only a bad option fails.
			return decoder
		},
		func(decoder, r io.Reader) error { return decoder.(*zstd.Decoder).Reset(r) }))
}

// pooled reuses decoders, since every cluster is a stream of its own.
func pooled(create func() io.Reader, reset func(decoder, r io.Reader) error) qcow2.Decompressor {
	pool := &sync.Pool{New: func() any { return create() }}
	return func(r io.Reader) (io.ReadCloser, error) {
		decoder := pool.Get().(io.Reader)
		return clusterReader{decoder, pool}, reset(decoder, r)
	}
}

type clusterReader struct {
	decoder io.Reader
	pool    *sync.Pool
}

// Read fills p: after a short read the library would decode the cluster anew,
// and it takes the end of a cluster for the end of the image.
func (c clusterReader) Read(p []byte) (int, error) { return io.ReadFull(c.decoder, p) }

func (c clusterReader) Close() error {
	c.pool.Put(c.decoder)
	return nil
}

// qcow2Image is read at random, through ranges that are checked one by one.
type qcow2Image struct {
	file   *verifiedFile
	image  *qcow2.Qcow2
	head   []byte
	cancel context.CancelFunc
}

func openQcow2(ctx context.Context, src *source, download *hashedFile) (Image, error) {
	if header, err := download.Peek(40); err != nil {
		return nil, src.unreadable(err)
	} else if err := checkQcow2Header(src, header); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	q := &qcow2Image{cancel: cancel}
	if err := q.open(ctx, src, download); err != nil {
		cancel()
		return nil, err
	}
	return q, nil
}

func checkQcow2Header(src *source, header []byte) error {
	be := binary.BigEndian
	if be.Uint64(header[8:]) != 0 {
		return fmt.Errorf("the image %s needs a backing file; flatten it with qemu-img convert", src.name)
	}
	if be.Uint32(header[20:]) > maxClusterBits || be.Uint32(header[36:]) > maxL1Entries {
		return src.unreadable(errors.New("its qcow2 header has impossible sizes"))
	}
	return nil
}

func (q *qcow2Image) open(ctx context.Context, src *source, download *hashedFile) (err error) {
	if q.file, err = verifyChunks(ctx, src, download); err != nil {
		return err
	}
	if q.image, err = qcow2.Open(q.file, nil); err != nil {
		return q.file.explain(err)
	}
	if err := q.image.Readable(); err != nil {
		return fmt.Errorf("the image %s is a kind of qcow2 that cannot be read (%w); rewrite it with qemu-img convert", src.name, err)
	}
	q.head = make([]byte, min(max(q.image.Size(), 0), BlockSize))
	return q.read(q.head, 0)
}

func (q *qcow2Image) read(block []byte, offset int64) (err error) {
	// The library indexes its tables by what the file says.
	defer func() {
		if r := recover(); r != nil {
			err = q.file.explain(fmt.Errorf("its qcow2 tables are inconsistent (%v)", r))
		}
	}()
	if n, err := q.image.ReadAt(block, offset); n < len(block) || err != nil && !atEnd(err) {
		return q.file.explain(err)
	}
	return nil
}

func (q *qcow2Image) Head() []byte { return q.head }

func (q *qcow2Image) Close() { q.cancel() }

func (q *qcow2Image) Covers(end int64) error {
	if q.image.Size() < end {
		return q.file.source.truncated(end)
	}
	return nil
}

func (q *qcow2Image) Copy(end int64, write func([]byte, int64) error) error {
	// Reader i takes every qcow2Readers-th block, so taking turns restores the order.
	readers := make([]*ahead, qcow2Readers)
	for i := range readers {
		next := int64(i+1) * BlockSize
		readers[i] = readAhead(q.file.ctx, BlockSize, 2, func(p []byte) (int, error) {
			offset := next
			if offset >= end {
				return 0, io.EOF
			}
			next += qcow2Readers * BlockSize
			p = p[:min(BlockSize, end-offset)]
			if err := q.read(p, offset); err != nil {
				return 0, err
			}
			return len(p), nil
		}, func() {})
	}
	for i, offset := 0, int64(BlockSize); offset < end; i, offset = i+1, offset+BlockSize {
		block, err := readers[i%qcow2Readers].next()
		if err != nil {
			return err
		}
		if err := write(block, offset); err != nil {
			return err
		}
	}
	return nil
}

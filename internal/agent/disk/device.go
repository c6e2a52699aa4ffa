// Package disk reads and lays out whole disks: partition tables, the contents
// of partitions, and the receipt that an install leaves.
package disk

import (
	"io"
	"os"
)

// MiB is the unit to which partitions are aligned.
const MiB = 1 << 20

// Device is a disk that is held for writing.
type Device interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	// Zero makes a range read as zeros.
	Zero(offset, length int64) error
	// Sync returns once all earlier writes would survive a power cut.
	Sync() error
	Size() int64
	SectorSize() int64
}

// File is a Device on a block device or a regular file.
type File struct {
	*os.File
	size, sectorSize int64
}

// NewFile takes over an open file as a disk of the given geometry.
func NewFile(f *os.File, size, sectorSize int64) *File {
	return &File{File: f, size: size, sectorSize: sectorSize}
}

// Size returns the disk's size in bytes.
func (f *File) Size() int64 { return f.size }

// SectorSize returns the size of a logical sector.
func (f *File) SectorSize() int64 { return f.sectorSize }

// WriteAt writes p and sets the disk to work on it at once, so that a later
// Sync has little left to wait for.
func (f *File) WriteAt(p []byte, offset int64) (int, error) {
	n, err := f.File.WriteAt(p, offset)
	if err == nil {
		startWriteback(f.File, offset, int64(n))
	}
	return n, err
}

// DropCache makes the next reads come from the disk. Call it after Sync.
func (f *File) DropCache() error { return dropCache(f.File) }

// Overwrite discards a range and then has zeros stored in it, where Zero may only unmap.
func (f *File) Overwrite(offset, length int64) error {
	if overwriteInPlace(f.File, offset, length) == nil {
		return nil
	}
	return f.Zero(offset, length)
}

// Zero makes a range read as zeros, without sending them where that is possible.
func (f *File) Zero(offset, length int64) error {
	if length == 0 || zeroInPlace(f.File, offset, length) == nil {
		return nil
	}
	zeros := make([]byte, min(length, MiB))
	for end := offset + length; offset < end; offset += MiB {
		if _, err := f.WriteAt(zeros[:min(MiB, end-offset)], offset); err != nil {
			return err
		}
	}
	return nil
}

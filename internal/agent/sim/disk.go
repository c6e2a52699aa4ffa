package sim

import (
	"io"
	"os"

	"github.com/rackwake/rackwake/internal/agent/disk"
	"github.com/rackwake/rackwake/internal/wire"
)

// lazyDisk reads as zeros until the first write makes its file.
type lazyDisk struct {
	machine *Machine
	disk    wire.Disk
	file    *disk.File
}

func (l *lazyDisk) create() error {
	if l.file != nil {
		return nil
	}
	if err := os.MkdirAll(l.machine.dir, 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(l.machine.DiskPath(l.disk.ID), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	l.file = disk.NewFile(f, l.Size(), l.SectorSize())
	return nil
}

// prepareWrite also gives the file the disk's size.
func (l *lazyDisk) prepareWrite() error {
	if err := l.create(); err != nil {
		return err
	}
	if info, err := l.file.Stat(); err != nil || info.Size() >= l.Size() {
		return err
	}
	return l.file.Truncate(l.Size())
}

func (l *lazyDisk) Size() int64       { return l.disk.SizeBytes }
func (l *lazyDisk) SectorSize() int64 { return l.disk.SectorSize }

func (l *lazyDisk) ReadAt(p []byte, offset int64) (int, error) {
	if l.file == nil {
		clear(p)
		return len(p), nil
	}
	return paddedFile{l.file}.ReadAt(p, offset)
}

func (l *lazyDisk) WriteAt(p []byte, offset int64) (int, error) {
	if err := l.prepareWrite(); err != nil {
		return 0, err
	}
	return l.file.WriteAt(p, offset)
}

func (l *lazyDisk) Zero(offset, length int64) error {
	if err := l.prepareWrite(); err != nil {
		return err
	}
	return l.file.Zero(offset, length)
}

// Sync does nothing: a simulated power cut is the end of a process, which the
// page cache survives, and a fleet's syncs would only measure the real disk.
func (l *lazyDisk) Sync() error { return nil }

func (l *lazyDisk) Close() error {
	l.machine.mu.Lock()
	defer l.machine.mu.Unlock()
	delete(l.machine.open, l.disk.ID)
	if l.file == nil {
		return nil
	}
	return l.file.Close()
}

// paddedFile reads as zeros past its end, so a file may be shorter than its disk.
type paddedFile struct{ file io.ReaderAt }

func (f paddedFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.file.ReadAt(p, offset)
	if err == io.EOF {
		clear(p[n:])
		return len(p), nil
	}
	return n, err
}

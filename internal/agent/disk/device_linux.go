package disk

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// writebackLag is how far behind a write the disk has usually finished.
const writebackLag = 32 * MiB

// startWriteback is only a hint: a failed write shows at the next Sync.
func startWriteback(f *os.File, offset, length int64) {
	_ = unix.SyncFileRange(int(f.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE)
	// An image is not read again, so the pages that the disk has taken can serve the next writes.
	if offset > writebackLag {
		_ = unix.Fadvise(int(f.Fd()), offset-writebackLag, length, unix.FADV_DONTNEED)
	}
}

// zeroInPlace punches a hole in a file. A block device takes the same call as
// "write zeroes", and refuses it unless it can guarantee that zeros read back.
func zeroInPlace(f *os.File, offset, length int64) error {
	return unix.Fallocate(int(f.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, length)
}

// overwriteInPlace works on block devices only. The kernel sends the zeros
// itself if the disk cannot make them.
func overwriteInPlace(f *os.File, offset, length int64) error {
	span := [2]uint64{uint64(offset), uint64(length)}
	_, _, _ = unix.Syscall(unix.SYS_IOCTL, f.Fd(), unix.BLKDISCARD, uintptr(unsafe.Pointer(&span))) // Many disks cannot.
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, f.Fd(), unix.BLKZEROOUT, uintptr(unsafe.Pointer(&span))); errno != 0 {
		return errno
	}
	return nil
}

func dropCache(f *os.File) error { return unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED) }

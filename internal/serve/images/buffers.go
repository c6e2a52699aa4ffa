package images

import (
	"cmp"
	"errors"
	"io"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// TLS cannot use sendfile, so its bytes pass through memory. A few large buffers
// save system calls; while those are taken, a download sends one record at a time.
const largeBuffers, largeSize, recordSize = 8, 128 << 10, 16 << 10

var (
	large = func() chan []byte {
		free := make(chan []byte, largeBuffers)
		for range largeBuffers {
			free <- nil
		}
		return free
	}()
	records = sync.Pool{New: func() any { return new([recordSize]byte) }}
)

// throughMemory copies to a TLS connection. It borrows a buffer only once the
// socket has room, so a download that waits on its peer holds none.
type throughMemory struct {
	io.Writer
	socket syscall.RawConn
}

func (w throughMemory) ReadFrom(source io.Reader) (written int64, err error) {
	for err == nil {
		var n int
		if err = w.socket.Write(hasRoom); err == nil {
			n, err = w.copyOnce(source)
		}
		written += int64(n)
	}
	if errors.Is(err, io.EOF) {
		return written, nil
	}
	return written, err
}

// hasRoom also says yes for a broken socket, which the write will then report.
func hasRoom(socket uintptr) bool {
	ready, err := unix.Poll([]unix.PollFd{{Fd: int32(socket), Events: unix.POLLOUT}}, 0)
	return ready > 0 || err != nil
}

func (w throughMemory) copyOnce(source io.Reader) (int, error) {
	var buffer []byte
	select {
	case buffer = <-large:
		if buffer == nil {
			buffer = make([]byte, largeSize)
		}
		defer func() { large <- buffer }()
	default:
		record := records.Get().(*[recordSize]byte)
		defer records.Put(record)
		buffer = record[:]
	}
	n, readErr := source.Read(buffer)
	n, writeErr := w.Write(buffer[:n])
	return n, cmp.Or(writeErr, readErr)
}

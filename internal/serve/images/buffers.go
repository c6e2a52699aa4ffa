package images

import "io"

// TLS cannot use sendfile, so its bytes pass through memory. A few large buffers
// save system calls; every other download waits on its peer with one record's worth.
const largeBuffers, largeSize, recordSize = 8, 128 << 10, 16 << 10

var large = func() chan []byte {
	free := make(chan []byte, largeBuffers)
	for range largeBuffers {
		free <- nil
	}
	return free
}()

// throughMemory copies to a TLS connection.
type throughMemory struct{ io.Writer }

func (w throughMemory) ReadFrom(source io.Reader) (int64, error) {
	var buffer []byte
	select {
	case buffer = <-large:
		if buffer == nil {
			buffer = make([]byte, largeSize)
		}
		defer func() { large <- buffer }()
	default:
		buffer = make([]byte, recordSize)
	}
	// The wrapper hides the connection's own ReadFrom, which would ignore the buffer.
	return io.CopyBuffer(struct{ io.Writer }{w.Writer}, source, buffer)
}

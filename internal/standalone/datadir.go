package standalone

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// dataFormat is the newest layout of the data directory that this release reads.
const dataFormat = 1

// dataDir is a data directory that this process has locked.
type dataDir struct {
	root string
	lock *os.File
}

func openDataDir(path string) (*dataDir, error) {
	if path == "" {
		return nil, errors.New("no data directory given; name one with --data-dir")
	}
	root, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(root, 0o700); err != nil {
		return nil, fmt.Errorf("cannot use %s as the data directory: %w", root, err)
	}
	d := &dataDir{root: root}
	if d.lock, err = os.OpenFile(d.path("lock"), os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return nil, fmt.Errorf("cannot use %s as the data directory: %w", root, err)
	}
	for _, step := range []func() error{d.takeLock, d.checkFormat, func() error { return os.MkdirAll(d.path("api"), 0o700) }} {
		if err := step(); err != nil {
			return nil, errors.Join(err, d.close())
		}
	}
	return d, nil
}

func (d *dataDir) path(name string) string { return filepath.Join(d.root, name) }

func (d *dataDir) close() error { return d.lock.Close() }

// takeLock uses flock, which the kernel drops when its holder dies, so no lock is ever stale.
func (d *dataDir) takeLock() error {
	err := syscall.Flock(int(d.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		holder := "another rackwake"
		if pid, err := d.readNumber("lock"); err == nil {
			holder += fmt.Sprintf(" (process %d)", pid)
		}
		return fmt.Errorf("data directory %s is in use by %s; stop that one or choose another --data-dir", d.root, holder)
	}
	if err != nil {
		return fmt.Errorf("lock data directory %s: %w", d.root, err)
	}
	if err := d.lock.Truncate(0); err != nil {
		return err
	}
	_, err = fmt.Fprintln(d.lock, os.Getpid())
	return err
}

func (d *dataDir) checkFormat() error {
	format, err := d.readNumber("format")
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return d.writeNumber("format", dataFormat)
	case err != nil:
		return fmt.Errorf("cannot tell the format of data directory %s; restore %s from a backup: %w", d.root, d.path("format"), err)
	case format > dataFormat:
		return fmt.Errorf("data directory %s has format %d, written by a newer rackwake; this one reads up to format %d, so upgrade it", d.root, format, dataFormat)
	}
	return nil
}

// listen takes the loopback port of the last run if it can, so that copies of the kubeconfig keep working.
func (d *dataDir) listen(log *slog.Logger) (net.Listener, error) {
	if port, err := d.readNumber("api/port"); err == nil && port > 0 {
		listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
		if err == nil {
			return listener, nil
		}
		log.Warn("The API server moves to a new port; copies of the old kubeconfig will not work", "cause", err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("listen on loopback for the API server: %w", err)
	}
	if err := d.writeNumber("api/port", listener.Addr().(*net.TCPAddr).Port); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

func (d *dataDir) readNumber(name string) (int, error) {
	data, err := os.ReadFile(d.path(name))
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(trimText(data))
}

func (d *dataDir) writeNumber(name string, n int) error {
	return writePrivate(d.path(name), fmt.Appendln(nil, n))
}

// readOrCreate returns a file's content, making the file on first use.
func (d *dataDir) readOrCreate(name string, create func() ([]byte, error)) ([]byte, error) {
	data, err := os.ReadFile(d.path(name))
	if !errors.Is(err, fs.ErrNotExist) {
		return data, err
	}
	if data, err = create(); err != nil {
		return nil, err
	}
	return data, writePrivate(d.path(name), data)
}

// trimText drops the byte order mark and line ends that an editor may add.
func trimText(data []byte) string {
	return strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff"))
}

// writePrivate replaces a file with mode 0600, so that a crash leaves the old content or the new.
func writePrivate(path string, data []byte) error {
	tmp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	defer os.Remove(tmp.Name())
	_, err = tmp.Write(data)
	if err := errors.Join(err, tmp.Sync(), tmp.Close()); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	if err := os.Rename(tmp.Name(), path); err != nil {
		return err
	}
	parent, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(parent.Sync(), parent.Close())
}

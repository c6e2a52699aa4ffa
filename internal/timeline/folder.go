package timeline

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// ownName matches what a Store writes. The directory may hold other people's files too.
var ownName = regexp.MustCompile(`^[0-9a-f]{24}\.(jsonl|log)((\.\d+)?\.new)?$`)

// folder is a shelf in a directory. Past its limit the oldest files go, logs first.
type folder struct {
	dir   string
	limit int64

	mu   sync.Mutex
	used int64
	// uncounted is what was written since the directory was last read.
	uncounted int64
}

// Open returns a store in a directory, which it creates if need be. It grows to the limit,
// or MaxBytes at most. A limit below what is there already stops the growth, and costs no record now.
func Open(dir string, limit int64) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the folder for logs: %w", err)
	}
	s := &folder{dir: dir, limit: MaxBytes}
	err := s.makeRoom()
	s.limit = min(max(limit, s.used), MaxBytes)
	return &Store{shelf: s}, err
}

func (s *folder) read(name string) ([]byte, error) { return os.ReadFile(filepath.Join(s.dir, name)) }

func (s *folder) write(name string, data []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	path := filepath.Join(s.dir, name)
	replaced, absent := os.Stat(path)
	// Replicas may share the directory, so each draft has a name of its own.
	draft, err := os.CreateTemp(s.dir, name+".*.new")
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	if absent == nil {
		s.used -= replaced.Size()
	}
	return s.grew(len(data))
}

// extend spares the disk the flush that replacing a file brings.
func (s *folder) extend(name string, lines []byte, limit int64) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	file, err := os.OpenFile(filepath.Join(s.dir, name), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return false, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	tail := make([]byte, min(size, int64(len(lines))))
	if len(tail) > 0 {
		_, err = file.ReadAt(tail, size-int64(len(tail)))
	}
	// A line that a crash cut short would swallow the next, and Append knows a repeated try.
	if err != nil || len(tail) > 0 && (tail[len(tail)-1] != '\n' || bytes.Equal(tail, lines)) || size+int64(len(lines)) > limit {
		return false, err
	}
	written, err := file.Write(lines)
	return true, errors.Join(err, s.grew(written))
}

// grew counts anew from time to time, since other replicas may write here too.
func (s *folder) grew(size int) error {
	s.uncounted += int64(size)
	if s.used += int64(size); s.used > s.limit || s.uncounted > s.limit/20 {
		return s.makeRoom()
	}
	return nil
}

// makeRoom counts its own files, and if they are over the limit, brings them to nine tenths of it.
func (s *folder) makeRoom() error {
	entries, err := os.ReadDir(s.dir)
	var files []fs.FileInfo
	s.used, s.uncounted = 0, 0
	for _, entry := range entries {
		if !entry.Type().IsRegular() || !ownName.MatchString(entry.Name()) {
			continue
		}
		if info, err := entry.Info(); err == nil {
			files, s.used = append(files, info), s.used+info.Size()
		}
	}
	if s.used <= s.limit {
		return err
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, spareTimelines := range []bool{true, false} {
		for _, file := range files {
			if s.used > s.limit/10*9 && spareTimelines != strings.HasSuffix(file.Name(), timelineSuffix) {
				// Another replica may be making room too.
				if failure := os.Remove(filepath.Join(s.dir, file.Name())); !errors.Is(failure, fs.ErrNotExist) {
					err = errors.Join(err, failure)
				}
				s.used -= file.Size()
			}
		}
	}
	return err
}

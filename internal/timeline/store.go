// Package timeline keeps what happened to each host, and its last log, in the
// data directory. Nothing depends on it, and it never holds anything up.
package timeline

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/token"
)

// Limits. Past them, the oldest entries and the oldest files go, logs first.
const (
	MaxBytes         = 1 << 30
	MaxTimelineBytes = 128 << 10
)

const timelineSuffix, logSuffix = ".jsonl", ".log"

// Entry is one line of a timeline. It is a stored format, with the assisted installer's names.
type Entry struct {
	Time time.Time `json:"event_time"`
	Name string    `json:"name"`
	// Severity is info or warning.
	Severity string `json:"severity"`
	Message  string `json:"message"`
}

// Subject is a host or an InfraEnv.
type Subject struct {
	Kind string
	client.ObjectKey
}

// The kinds of subject.
const (
	KindAgent    = "agents"
	KindInfraEnv = "infraenvs"
)

// Store is safe for concurrent use.
type Store struct {
	dir   string
	limit int64

	mu   sync.Mutex
	used int64
}

// Open creates the directory if need be.
func Open(dir string, limit int64) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the folder for logs: %w", err)
	}
	s := &Store{dir: dir, limit: limit}
	return s, s.makeRoom()
}

// path is a digest, since a namespace and a name together may be too long for a file's name.
func (s *Store) path(subject Subject, suffix string) string {
	return filepath.Join(s.dir, token.HandleOf([]byte(subject.Kind), []byte(subject.String())).String()+suffix)
}

// Append adds entries to a timeline.
func (s *Store) Append(subject Subject, entries ...Entry) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	path := s.path(subject, timelineSuffix)
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	lines := bytes.NewBuffer(old[:bytes.LastIndexByte(old, '\n')+1])
	for _, entry := range entries {
		if err := json.NewEncoder(lines).Encode(entry); err != nil {
			return err
		}
	}
	for lines.Len() > MaxTimelineBytes {
		_, _ = lines.ReadBytes('\n') // Every line ends in one.
	}
	return s.replace(path, lines.Bytes())
}

// Entries returns a timeline, oldest first.
func (s *Store) Entries(subject Subject) ([]Entry, error) {
	data, err := os.ReadFile(s.path(subject, timelineSuffix))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	entries := []Entry{}
	for line := range bytes.Lines(data) {
		if entry := (Entry{}); json.Unmarshal(line, &entry) == nil {
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

// PutLog replaces a host's log.
func (s *Store) PutLog(subject Subject, text []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.replace(s.path(subject, logSuffix), text)
}

// Log returns a host's log, or fs.ErrNotExist.
func (s *Store) Log(subject Subject) ([]byte, error) { return os.ReadFile(s.path(subject, logSuffix)) }

func (s *Store) replace(path string, data []byte) error {
	if info, err := os.Stat(path); err == nil {
		s.used -= info.Size()
	}
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	if err := os.Rename(path+".new", path); err != nil {
		return err
	}
	if s.used += int64(len(data)); s.used > s.limit {
		return s.makeRoom()
	}
	return nil
}

// makeRoom counts the files, and if they are over the limit, brings them to nine tenths of it.
func (s *Store) makeRoom() error {
	entries, err := os.ReadDir(s.dir)
	var files []fs.FileInfo
	s.used = 0
	for _, entry := range entries {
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
				err, s.used = errors.Join(err, os.Remove(filepath.Join(s.dir, file.Name()))), s.used-file.Size()
			}
		}
	}
	return err
}

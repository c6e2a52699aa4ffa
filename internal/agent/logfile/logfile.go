// Package logfile keeps the newest part of a log, on a host whose files live in memory.
package logfile

import (
	"bytes"
	"os"
	"path/filepath"
	"sync"
)

// File is a log of bounded size. When it is full, its older half goes.
type File struct {
	path  string
	limit int

	mu   sync.Mutex
	file *os.File
	size int
}

// Open continues the log at path, so that the last words before a crash stay.
func Open(path string, limit int) (*File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	f := &File{path: path, limit: limit, file: file}
	f.size = len(f.Bytes())
	return f, nil
}

// Write appends whole lines.
func (f *File) Write(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	text := p
	if f.size+len(p) > f.limit {
		old, _ := os.ReadFile(f.path) // What cannot be read is dropped with the rest.
		text = append(old, p...)
		_, text, _ = bytes.Cut(text[max(0, len(text)-f.limit/2):], []byte("\n"))
		if err := f.file.Truncate(0); err != nil {
			return 0, err
		}
		f.size = 0
	}
	n, err := f.file.Write(text)
	f.size += n
	return min(n, len(p)) + max(0, len(p)-len(text)), err
}

// Bytes returns all that is kept.
func (f *File) Bytes() []byte {
	f.mu.Lock()
	defer f.mu.Unlock()
	data, _ := os.ReadFile(f.path) // A lost log reads as empty.
	return data
}

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }

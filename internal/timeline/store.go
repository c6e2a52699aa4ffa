// Package timeline keeps what happened to each host, and its last log, in a
// directory or a bucket. Nothing depends on it, and it never holds anything up.
package timeline

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/token"
)

// Limits of a directory, and of one timeline. Past them, the oldest goes.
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

// shelf holds named files. An absent one gives fs.ErrNotExist.
type shelf interface {
	read(name string) ([]byte, error)
	write(name string, data []byte) error
	// extend adds lines to a file in place, if that is possible and leaves it within a size.
	extend(name string, lines []byte, limit int64) (bool, error)
}

// Store is safe for concurrent use, but for appends to one subject.
type Store struct {
	shelf
	// Scattered is set if other replicas may have stores of their own.
	Scattered bool
}

// handle is a digest, since a namespace and a name together may be too long for a file's name.
func (s Subject) handle() token.Handle { return token.HandleOf([]byte(s.Kind), []byte(s.String())) }

// Append adds entries to a timeline.
func (s *Store) Append(subject Subject, entries ...Entry) error {
	name := subject.handle().String() + timelineSuffix
	var added bytes.Buffer
	for _, entry := range entries {
		if err := json.NewEncoder(&added).Encode(entry); err != nil {
			return err
		}
	}
	if done, err := s.extend(name, added.Bytes(), MaxTimelineBytes); done || err != nil {
		return err
	}
	old, err := s.read(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	} else if bytes.HasSuffix(old, added.Bytes()) {
		return nil // An earlier try was stored, and its answer was lost.
	}
	lines := bytes.NewBuffer(append(old[:bytes.LastIndexByte(old, '\n')+1], added.Bytes()...))
	for lines.Len() > MaxTimelineBytes {
		_, _ = lines.ReadBytes('\n') // Every line ends in one.
	}
	return s.write(name, lines.Bytes())
}

// Entries returns a timeline, oldest first.
func (s *Store) Entries(subject Subject) ([]Entry, error) {
	data, err := s.read(subject.handle().String() + timelineSuffix)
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
	return s.write(subject.handle().String()+logSuffix, text)
}

// NoLogText explains a log that was uploaded and is not in the store.
const NoLogText = "the log has expired or made room for others, or only another replica has it; ask again, and give replicas one --record-store"

func digestOf(text []byte) string { return token.HandleOf(text).String() }

// Mark returns what tells a log from those in other replicas' stores, or "" if there are none.
func (s *Store) Mark(text []byte) string {
	if !s.Scattered {
		return ""
	}
	return digestOf(text)
}

// Log returns a host's log, or fs.ErrNotExist. Given a Mark, it returns no earlier one.
func (s *Store) Log(subject Subject, mark string) ([]byte, error) {
	text, err := s.read(subject.handle().String() + logSuffix)
	if err == nil && mark != "" && mark != digestOf(text) {
		return nil, fs.ErrNotExist
	}
	return text, err
}

// Check finds a store that cannot be written or read.
func (s *Store) Check() error {
	if err := s.write(Subject{Kind: "check"}.handle().String()+timelineSuffix, nil); err != nil {
		return err
	}
	// AWS says that an object is absent only to those who may list its bucket.
	if _, err := s.read(Subject{Kind: "absent"}.handle().String() + timelineSuffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; in S3 the hub needs s3:GetObject and s3:ListBucket too", err)
	}
	return nil
}

// Package blob keeps large files under the digest of their content.
package blob

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/rackwake/rackwake/internal/room"
)

var (
	digestPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)
	// ownName also matches what a download or an import left unfinished.
	ownName = regexp.MustCompile(`^((partial-)?[0-9a-f]{64}|partial-[0-9]+)$`)
)

// Store is a directory of files that never change.
type Store struct {
	// Limit is the most that downloads may fill the directory to, where its disk does not tell. Zero is none.
	Limit int64

	dir string
	// reserve is the room that a download leaves on the disk, which may also hold the database.
	reserve int64
	// turns maps a digest to the channel that lets one download of it run.
	turns sync.Map
	// restartedFrom maps a digest to the URL from which its download was begun again.
	restartedFrom sync.Map
	quota         quota
}

// Open creates the directory if need be.
func Open(dir string) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the image cache: %w", err)
	}
	return &Store{dir: dir, reserve: 2 * room.ForDatabase, quota: quota{refused: make(chan struct{}, 1)}}, nil
}

// Path returns where the file with this SHA-256 is, if the store has it.
func (s *Store) Path(digest string) (string, error) {
	if !digestPattern.MatchString(digest) {
		return "", fmt.Errorf("%q is not a SHA-256 digest: %w", digest, os.ErrNotExist)
	}
	path := filepath.Join(s.dir, digest)
	_, err := os.Stat(path)
	return path, err
}

// Import copies a file in and returns its digest. Serving from the copy keeps
// URLs true when the original is replaced, as by an upgrade.
func (s *Store) Import(source io.ReadSeeker) (digest string, err error) {
	// A file that is there already needs no room, so a hub can start on a disk that is nearly full.
	if digest, err = digestOf(source); err != nil || s.holds(digest) {
		return digest, err
	}
	if _, err := source.Seek(0, io.SeekStart); err != nil {
		return "", err
	}
	partial, err := os.CreateTemp(s.dir, "partial-")
	if err != nil {
		return "", err
	}
	defer func() {
		if err != nil {
			_ = partial.Close()
			_ = os.Remove(partial.Name())
		}
	}()
	hash := sha256.New()
	if _, err := io.Copy(io.MultiWriter(partial, hash), source); err != nil {
		return "", err
	}
	if err := errors.Join(partial.Sync(), partial.Close()); err != nil {
		return "", err
	}
	digest = hex.EncodeToString(hash.Sum(nil))
	return digest, os.Rename(partial.Name(), filepath.Join(s.dir, digest))
}

func digestOf(r io.Reader) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, r)
	return hex.EncodeToString(hash.Sum(nil)), err
}

func (s *Store) holds(digest string) bool {
	file, err := os.Open(filepath.Join(s.dir, digest))
	if err != nil {
		return false
	}
	defer file.Close()
	found, err := digestOf(file)
	return err == nil && found == digest
}

// digestIn takes the name of a file, finished or not.
func digestIn(name string) string { return strings.TrimPrefix(name, "partial-") }

// Prune removes those of its own files that are not wanted and were last written before the cutoff.
func (s *Store) Prune(wanted func(digest string) bool, cutoff time.Time) error {
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.IsDir() || !ownName.MatchString(entry.Name()) {
			continue
		}
		if info, statErr := entry.Info(); statErr == nil && info.ModTime().Before(cutoff) && !wanted(digestIn(entry.Name())) {
			err = errors.Join(err, os.Remove(filepath.Join(s.dir, entry.Name())))
		}
	}
	return err
}

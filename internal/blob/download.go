package blob

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rackwake/rackwake/internal/room"
)

// MaxBytes bounds a download.
const MaxBytes = 16 << 30

const stallLimit = time.Minute

// ErrWrongDigest means that a whole download is not the file that was asked for.
var ErrWrongDigest = errors.New("the download has the wrong digest")

// Download fetches a file unless the store has it. After an error, the next
// call goes on where this one stopped. Total is -1 when it is not known.
func (s *Store) Download(ctx context.Context, source, digest string, progress func(done, total int64)) error {
	// Two BaseImages may name one file.
	turn, _ := s.turns.LoadOrStore(digest, make(chan struct{}, 1))
	select {
	case turn.(chan struct{}) <- struct{}{}:
		defer func() { <-turn.(chan struct{}) }()
	case <-ctx.Done():
		return ctx.Err()
	}
	path, err := s.Path(digest)
	if err == nil || path == "" {
		return err
	}
	partial, err := os.OpenFile(filepath.Join(s.dir, "partial-"+digest), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = partial.Close() }()
	defer s.unbook(digest)
	had, err := partial.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	err = s.complete(ctx, source, digest, partial, progress)
	// The start may be from another URL, or from a file that has been replaced since.
	// Once is enough, or a link that keeps breaking would hide a wrong digest for ever.
	if from, _ := s.restartedFrom.Load(digest); errors.Is(err, ErrWrongDigest) && had > 0 && from != source {
		s.restartedFrom.Store(digest, source)
		if err = partial.Truncate(0); err == nil {
			err = s.complete(ctx, source, digest, partial, progress)
		}
	}
	if err == nil || errors.Is(err, ErrWrongDigest) {
		s.restartedFrom.Delete(digest)
	}
	if errors.Is(err, ErrWrongDigest) {
		err = errors.Join(err, os.Remove(partial.Name()))
	}
	if err != nil {
		return err
	}
	if err := partial.Sync(); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}

func (s *Store) complete(ctx context.Context, source, digest string, partial *os.File, progress func(done, total int64)) error {
	if err := s.fetchRest(ctx, source, digest, partial, progress); err != nil {
		return err
	}
	found, err := digestOf(io.NewSectionReader(partial, 0, MaxBytes))
	if err == nil && found != digest {
		return fmt.Errorf("%w: its SHA-256 is %s; correct the URL or the digest", ErrWrongDigest, found)
	}
	return err
}

func (s *Store) fetchRest(ctx context.Context, source, digest string, partial *os.File, progress func(done, total int64)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(stallLimit, func() { cancel(errors.New("the server sent nothing for a minute")) })
	defer stalled.Stop()
	have, err := partial.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source, nil)
	if err != nil {
		return errors.New("it is not a URL")
	}
	request.Header.Set("Accept-Encoding", "identity")
	if have > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", have))
	}
	response, err := http.DefaultClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // The URL may hold a credential.
	} else if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	switch code := response.StatusCode; {
	case code == http.StatusRequestedRangeNotSatisfiable && have > 0:
		return nil
	case code == http.StatusOK:
		if have, err = 0, partial.Truncate(0); err != nil {
			return err
		}
	case code != http.StatusPartialContent || !strings.HasPrefix(response.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", have)):
		return fmt.Errorf("the server answered %d %s", code, http.StatusText(code))
	}
	total := response.ContentLength
	if total >= 0 {
		total += have
	}
	for buffer, checkAt := make([]byte, 256<<10), have; max(have, total) <= MaxBytes; {
		if have >= checkAt {
			size := total
			if checkAt = math.MaxInt64; total < 0 {
				checkAt = have + limitCheckBytes
				size = checkAt + int64(len(buffer))
			}
			if err := s.book(digest, size); err != nil {
				return err
			}
		}
		if lack := max(total-have, 0) + s.reserve - room.Free(s.dir); lack > 0 {
			return fmt.Errorf("the disk of %s has too little room; free at least %d MiB on it", s.dir, lack>>20+1)
		}
		n, err := response.Body.Read(buffer)
		stalled.Reset(stallLimit)
		if _, err := partial.Write(buffer[:n]); err != nil {
			return err
		}
		have += int64(n)
		progress(have, total)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("the download broke after %d bytes: %w", have, err)
		}
	}
	return fmt.Errorf("the file is larger than the limit of %d GiB", MaxBytes>>30)
}

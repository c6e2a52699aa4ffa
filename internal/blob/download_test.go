package blob

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/room"
)

// source serves one file, and counts the requests for it.
type source struct {
	*httptest.Server
	data     []byte
	digest   string
	requests atomic.Int64
}

func newSource(t *testing.T) *source {
	t.Helper()
	s := &source{data: bytes.Repeat([]byte("an image "), 100_000)}
	s.digest = must.Get(digestOf(bytes.NewReader(s.data)))(t)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(s.data))
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *source) isIn(t *testing.T, store *Store, requests int64) {
	t.Helper()
	if kept := must.Get(os.ReadFile(must.Get(store.Path(s.digest))(t)))(t); !bytes.Equal(kept, s.data) || s.requests.Load() != requests {
		t.Errorf("the store has %d of %d bytes, after %d requests in place of %d", len(kept), len(s.data), s.requests.Load(), requests)
	}
}

func unwatched(_, _ int64) {}

func TestDownloadsOfOneFileAtOnceFetchItOnce(t *testing.T) {
	store, file := &Store{dir: t.TempDir()}, newSource(t)
	var callers sync.WaitGroup
	failures := make([]error, 8)
	for i := range failures {
		callers.Go(func() { failures[i] = store.Download(t.Context(), file.URL, file.digest, unwatched) })
	}
	callers.Wait()
	must.Succeed(t, failures...)
	file.isIn(t, store, 1)
}

func TestDownloadGoesOnFromItsOwnStartAndDropsThatOfAnotherFile(t *testing.T) {
	for name, c := range map[string]struct {
		start    string
		requests int64
	}{
		"its own":               {"an image an ", 1},
		"another file's":        {"a wrong URL", 2},
		"a longer other file's": {strings.Repeat("a wrong URL", 100_000), 2},
	} {
		t.Run(name, func(t *testing.T) {
			store, file := &Store{dir: t.TempDir()}, newSource(t)
			must.Succeed(t, os.WriteFile(filepath.Join(store.dir, "partial-"+file.digest), []byte(c.start), 0o600))
			must.Succeed(t, store.Download(t.Context(), file.URL, file.digest, unwatched))
			file.isIn(t, store, c.requests)
		})
	}
}

func TestAWrongDigestCostsOneDownloadAndLeavesNothing(t *testing.T) {
	store, file := &Store{dir: t.TempDir()}, newSource(t)
	err := store.Download(t.Context(), file.URL, strings.Repeat("0", 64), unwatched)
	if left := must.Get(os.ReadDir(store.dir))(t); !errors.Is(err, ErrWrongDigest) || !strings.Contains(err.Error(), file.digest) || file.requests.Load() != 1 || len(left) > 0 {
		t.Errorf("%d requests ended with %v, and left %v", file.requests.Load(), err, left)
	}
}

func TestAWrongDigestIsFoundOverALinkThatKeepsBreaking(t *testing.T) {
	store, file := &Store{dir: t.TempDir()}, newSource(t)
	breaking := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Range") != "" {
			file.Config.Handler.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Length", strconv.Itoa(len(file.data)))
		_, _ = w.Write(file.data[:len(file.data)/2])
	}))
	defer breaking.Close()
	for _, want := range []string{"broke", "broke", "wrong digest"} {
		must.Contain(t, fmt.Sprint(store.Download(t.Context(), breaking.URL, strings.Repeat("0", 64), unwatched)), want)
	}
}

func TestADownloadLeavesTheDisksReserve(t *testing.T) {
	store, file := &Store{dir: t.TempDir()}, newSource(t)
	store.reserve = room.Free(store.dir) + 1<<30
	must.Contain(t, fmt.Sprint(store.Download(t.Context(), file.URL, file.digest, func(done, _ int64) { t.Errorf("%d bytes were written", done) })), "too little room")
	store.reserve = 0
	must.Succeed(t, store.Download(t.Context(), file.URL, file.digest, unwatched))
	file.isIn(t, store, 2)
}

func TestADownloadKeepsTheStoreUnderItsLimit(t *testing.T) {
	store, file := &Store{dir: t.TempDir()}, newSource(t)
	must.Get(store.Import(bytes.NewReader(make([]byte, 1000))))(t)
	store.Limit = int64(len(file.data)) + 999
	// A server that gives the length is refused before the first byte.
	must.Contain(t, fmt.Sprint(store.Download(t.Context(), file.URL, file.digest, func(done, _ int64) { t.Errorf("%d bytes were written", done) })), "would pass its limit")
	store.Limit++
	must.Succeed(t, store.Download(t.Context(), file.URL, file.digest, unwatched))
	file.isIn(t, store, 2)

	endless := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 3*limitCheckBytes)) }))
	defer endless.Close()
	must.Contain(t, fmt.Sprint(store.Download(t.Context(), endless.URL, must.Get(digestOf(&bytes.Buffer{}))(t), unwatched)), "would pass its limit")
}

func TestOfTwoDownloadsThatDoNotFitTogetherTheFirstIsFinished(t *testing.T) {
	store, first := must.Get(Open(t.TempDir()))(t), newSource(t)
	store.reserve, store.Limit = 0, int64(len(first.data))*19/10
	var second error
	tryAnother := sync.OnceFunc(func() { second = store.Download(t.Context(), first.URL, strings.Repeat("a", 64), unwatched) })
	must.Succeed(t, store.Download(t.Context(), first.URL, first.digest, func(_, _ int64) { tryAnother() }))
	if must.Contain(t, fmt.Sprint(second), "would pass its limit"); len(store.Crowded()) != 1 {
		t.Error("nobody is told to make room")
	}
}

func TestADownloadOfUnknownSizeLeavesTheRoomOfAnother(t *testing.T) {
	store, first := &Store{dir: t.TempDir(), Limit: 2 * limitCheckBytes}, newSource(t)
	endless := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 3*limitCheckBytes)) }))
	defer endless.Close()
	var taken int64
	tryAnother := sync.OnceFunc(func() {
		must.Contain(t, fmt.Sprint(store.Download(t.Context(), endless.URL, strings.Repeat("a", 64), func(done, _ int64) { taken = done })), "would pass its limit")
	})
	must.Succeed(t, store.Download(t.Context(), first.URL, first.digest, func(_, _ int64) { tryAnother() }))
	if taken == 0 || taken+int64(len(first.data)) > store.Limit {
		t.Errorf("it took %d of %d bytes", taken, store.Limit)
	}
}

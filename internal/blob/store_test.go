package blob

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestPruneRemovesOnlyUnwantedFilesOfItsOwn(t *testing.T) {
	store, wanted, unwanted := &Store{dir: t.TempDir()}, strings.Repeat("a", 64), strings.Repeat("b", 64)
	stays := map[string]bool{
		wanted: true, "holiday.jpg": true, unwanted + ".iso": true, "partial-notes": true,
		unwanted: false, "partial-" + unwanted: false, "partial-1234567": false,
	}
	for name := range stays {
		if err := os.WriteFile(filepath.Join(store.dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := store.Prune(func(digest string) bool { return digest == wanted }, time.Now().Add(time.Hour)); err != nil {
		t.Fatal(err)
	}
	for name, want := range stays {
		if _, err := os.Stat(filepath.Join(store.dir, name)); (err == nil) != want {
			t.Errorf("%s gives %v", name, err)
		}
	}
}

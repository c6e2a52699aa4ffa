package templatetree

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestDigestCacheReadsOnlyAfterAChange(t *testing.T) {
	const remembered = "remembered"
	dir, later := t.TempDir(), time.Now().Add(time.Hour)
	write := func(name, text string) error {
		return errors.Join(Tree{name: []byte(text)}.Write(dir), os.Chtimes(filepath.Join(dir, name), time.Unix(1, 0), time.Unix(1, 0)))
	}
	var cache DigestCache
	// reads also marks the cache's answer, so that the next call shows where its own came from.
	reads := func(now time.Time) bool {
		got, err := cache.Digest(dir, now)
		tree, readErr := Read(dir)
		if err := errors.Join(err, readErr); err != nil || got != remembered && got != tree.Digest() {
			t.Fatalf("the digest is %s, and should be %s: %v", got, tree.Digest(), err)
		}
		cache.digest = remembered
		return got != remembered
	}
	for _, step := range []struct {
		name   string
		change func() error
	}{
		{"a new file", func() error { return write("nics/a.yaml", "one") }},
		{"an edit that keeps the size and the time", func() error { return write("nics/a.yaml", "two") }},
		{"a link", func() error { return os.Symlink("nics", filepath.Join(dir, "alias")) }},
		{"a new name", func() error { return os.Rename(filepath.Join(dir, "alias"), filepath.Join(dir, "other")) }},
		{"a removal", func() error { return os.Remove(filepath.Join(dir, "other")) }},
	} {
		time.Sleep(20 * time.Millisecond) // The kernel's clock must move on.
		if err := step.change(); err != nil {
			t.Fatal(err)
		}
		if first, second := reads(later), reads(later); !first || second {
			t.Errorf("after %s, the first look reads the files: %t, and the second: %t", step.name, first, second)
		}
	}
	now := time.Now()
	if err := write("b.yaml", "new"); err != nil {
		t.Fatal(err)
	}
	if first, second := reads(now), reads(now); !first || !second {
		t.Error("the time of a file that has only just changed is trusted")
	}
}

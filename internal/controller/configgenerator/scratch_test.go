package configgenerator

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestAStartRemovesOnlyTheHubsOwnLeftovers(t *testing.T) {
	r := &reconciler{scratch: filepath.Join(t.TempDir(), "openstack")}
	if err := removeLeftovers(r.scratch); err != nil {
		t.Fatalf("with no folder yet: %v", err)
	}
	leftover, err := r.temporaryFolder()
	if err != nil {
		t.Fatal(err)
	}
	users := []string{filepath.Join(r.scratch, "17.1"), filepath.Join(r.scratch, "templates")}
	for _, folder := range append([]string{leftover}, users...) {
		if err := os.MkdirAll(filepath.Join(folder, "inner"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if err := removeLeftovers(r.scratch); err != nil {
		t.Fatal(err)
	}
	if kept, _ := filepath.Glob(filepath.Join(r.scratch, "*")); !slices.Equal(kept, users) {
		t.Errorf("kept %q, want %q", kept, users)
	}
}

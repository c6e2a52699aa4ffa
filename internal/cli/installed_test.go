package cli

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestOnlyAnUnreadableShareFolderIsWorthAWarning(t *testing.T) {
	prefix := t.TempDir()
	image := filepath.Join(prefix, "bin", "discovery-x86_64.iso")
	look := func(prepared error) string {
		t.Helper()
		if prepared != nil {
			t.Fatal(prepared)
		}
		var warnings strings.Builder
		if found := installedWith(filepath.Join(prefix, "bin", "rackwake"), "discovery-*.iso", slog.New(slog.NewTextHandler(&warnings, nil))); !slices.Equal(found, []string{image}) {
			t.Errorf("found %q", found)
		}
		return warnings.String()
	}
	if warnings := look(errors.Join(os.Mkdir(filepath.Dir(image), 0o700), os.WriteFile(image, nil, 0o600))); warnings != "" {
		t.Errorf("an absent folder gives %q", warnings)
	}
	if warnings := look(os.WriteFile(filepath.Join(prefix, "share"), nil, 0o600)); !strings.Contains(warnings, "share/rackwake: not a directory") {
		t.Errorf("an unreadable folder gives %q", warnings)
	}
}

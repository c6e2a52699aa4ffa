package cli

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/must"
)

func TestOnlyAnUnreadableShareFolderIsWorthAWarning(t *testing.T) {
	prefix := t.TempDir()
	image := filepath.Join(prefix, "bin", "discovery-x86_64.iso")
	look := func() string {
		t.Helper()
		var warnings strings.Builder
		if found := installedWith(filepath.Join(prefix, "bin", "rackwake"), "discovery-*.iso", slog.New(slog.NewTextHandler(&warnings, nil))); !slices.Equal(found, []string{image}) {
			t.Errorf("found %q", found)
		}
		return warnings.String()
	}
	must.Succeed(t, os.Mkdir(filepath.Dir(image), 0o700), os.WriteFile(image, nil, 0o600))
	if warnings := look(); warnings != "" {
		t.Errorf("an absent folder gives %q", warnings)
	}
	must.Succeed(t, os.WriteFile(filepath.Join(prefix, "share"), nil, 0o600))
	must.Contain(t, look(), "share/rackwake: not a directory")
}

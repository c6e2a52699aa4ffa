package netboot

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/must"
)

func TestUnreadableProgramIsNotCalledAbsent(t *testing.T) {
	var warnings strings.Builder
	dir, log := t.TempDir(), slog.New(slog.NewTextHandler(&warnings, nil))
	if _, err := readPrograms(dir, log); err == nil || !strings.Contains(err.Error(), "install the package ipxe") || warnings.Len() > 0 {
		t.Errorf("an empty folder gives %v, and the log %q", err, &warnings)
	}

	// Root may read any file, but not a folder as one.
	must.Succeed(t, os.Mkdir(filepath.Join(dir, "undionly.kpxe"), 0o700))
	const cause = "undionly.kpxe: is a directory"
	if _, err := readPrograms(dir, log); err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("an unreadable program gives %v", err)
	}

	warnings.Reset()
	must.Succeed(t, os.WriteFile(filepath.Join(dir, "snponly.efi"), []byte("program"), 0o600))
	if programs, err := readPrograms(dir, log); err != nil || len(programs) != 1 || string(programs["snponly.efi"]) != "program" || !strings.Contains(warnings.String(), cause) {
		t.Errorf("one readable program gives %q and %v, and the log %q", programs, err, &warnings)
	}
}

package netboot

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// readPrograms returns the iPXE programs of a folder, by name. One is enough, since a site may have one kind of firmware.
func readPrograms(dir string, log *slog.Logger) (map[string][]byte, error) {
	programs := map[string][]byte{}
	var unreadable error
	for _, name := range slices.Compact(slices.Sorted(maps.Values(loaders))) {
		if program, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
			programs[name] = program
		} else if !errors.Is(err, fs.ErrNotExist) {
			unreadable = err
			log.Warn("cannot read an iPXE program", "error", err)
		}
	}
	switch {
	case len(programs) > 0:
		return programs, nil
	case unreadable != nil:
		return nil, fmt.Errorf("no iPXE program can be read: %w; let the hub's user read them, or name another folder with --ipxe-dir", unreadable)
	}
	return nil, fmt.Errorf("there is no undionly.kpxe or snponly.efi in %s; install the package ipxe, or name their folder with --ipxe-dir", dir)
}

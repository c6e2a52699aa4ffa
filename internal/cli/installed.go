package cli

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
)

// installed finds the files that came with the program.
func installed(pattern string, log *slog.Logger) []string {
	program, err := os.Executable()
	if err != nil {
		return nil
	}
	return installedWith(program, pattern, log)
}

// installedWith puts a file beside the program last, so that it wins.
func installedWith(program, pattern string, log *slog.Logger) (paths []string) {
	for _, folder := range []string{filepath.Join(filepath.Dir(program), "..", "share", "rackwake"), filepath.Dir(program)} {
		entries, err := os.ReadDir(folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			log.Warn("cannot look for the files that came with the program", "files", pattern, "error", err)
		}
		for _, entry := range entries {
			if matches, _ := filepath.Match(pattern, entry.Name()); matches && !entry.IsDir() && (strings.HasSuffix(pattern, ".iso") || filepath.Ext(entry.Name()) == "") {
				paths = append(paths, filepath.Join(folder, entry.Name()))
			}
		}
	}
	return paths
}

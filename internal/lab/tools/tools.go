// Package tools finds the outside programs that tests and the demo run.
package tools

import (
	"fmt"
	"os"
	"path/filepath"
)

// CacheDir returns the folder, outside the checkout, that holds installed tools and guest images.
func CacheDir() (string, error) {
	base, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no cache folder; set XDG_CACHE_HOME: %w", err)
	}
	return filepath.Join(base, "rackwake"), nil
}

// Find returns the path of a program. It looks in KUBEBUILDER_ASSETS, the tools
// folder, PATH, and the sbin folders that an ordinary user's PATH leaves out.
func Find(name string) (string, error) {
	dirs := []string{os.Getenv("KUBEBUILDER_ASSETS")}
	if cache, err := CacheDir(); err == nil {
		dirs = append(dirs, filepath.Join(cache, "tools", "bin"))
	}
	dirs = append(dirs, filepath.SplitList(os.Getenv("PATH"))...)
	for _, dir := range append(dirs, "/usr/sbin", "/sbin") {
		if dir == "" {
			continue
		}
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return filepath.Abs(path)
		}
	}
	return "", fmt.Errorf("%s is not installed; run \"make tools\"", name)
}

// Package testenv finds the programs and data that tests need from outside Go,
// so that a plain "go test ./..." skips what it cannot run and "make test" fails instead.
package testenv

import (
	"os"
	"testing"

	"github.com/rackwake/rackwake/internal/lab/tools"
)

// Tool returns the path of a program, looked for as tools.Find does.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := tools.Find(name)
	if err != nil {
		Missing(t, err)
	}
	return path
}

// Missing ends a test that lacks something which "make tools" installs: with a
// skip, or with a failure when RACKWAKE_REQUIRE_TOOLS is 1.
func Missing(t testing.TB, reason error) {
	t.Helper()
	if os.Getenv("RACKWAKE_REQUIRE_TOOLS") == "1" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// ConformanceData returns the folder of public sample files named by
// RACKWAKE_CONFORMANCE_DATA, and skips the test when none is named.
func ConformanceData(t testing.TB) string {
	t.Helper()
	return Folder(t, "RACKWAKE_CONFORMANCE_DATA")
}

// Folder returns the folder of outside files that a variable names, and skips the test when it names none.
func Folder(t testing.TB, variable string) string {
	t.Helper()
	dir := os.Getenv(variable)
	if dir == "" {
		t.Skip(variable + " names no folder")
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		t.Fatalf("%s is %q, which is not a folder", variable, dir)
	}
	return dir
}

// Rounds returns long under "make soak", which sets RACKWAKE_SOAK to 1, and short otherwise.
func Rounds(short, long int) int {
	if Soak() {
		return long
	}
	return short
}

// Soak reports whether tests are to run in their long form.
func Soak() bool { return os.Getenv("RACKWAKE_SOAK") != "" }

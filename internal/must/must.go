// Package must holds the checks that most tests make.
package must

import (
	"errors"
	"strings"
	"testing"
)

// Succeed ends the test if there is an error.
func Succeed(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// Get takes a call's two results, as in must.Get(os.ReadFile(path))(t). Go allows no third argument beside them.
func Get[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		Succeed(t, err)
		return value
	}
}

// Contain fails the test for each part that the text lacks, and lets it go on.
func Contain(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, part := range wanted {
		if !strings.Contains(text, part) {
			t.Errorf("%q lacks %q", text, part)
		}
	}
}

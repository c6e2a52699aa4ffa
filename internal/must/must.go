// Package must ends a test at an error that it does not expect.
package must

import (
	"errors"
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

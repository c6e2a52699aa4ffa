//go:build !linux

package netns

import "errors"

// Available returns nil when Enter will work without sudo.
func Available() error { return errors.New("network namespaces need Linux") }

func runInside() (int, error) { return 0, Available() }

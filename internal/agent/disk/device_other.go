//go:build !linux

package disk

import (
	"errors"
	"os"
)

func startWriteback(*os.File, int64, int64) {}

func zeroInPlace(*os.File, int64, int64) error { return errors.ErrUnsupported }

func overwriteInPlace(*os.File, int64, int64) error { return errors.ErrUnsupported }

func dropCache(*os.File) error { return nil }

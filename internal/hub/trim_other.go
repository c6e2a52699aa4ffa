//go:build !linux

package hub

import "runtime/debug"

func trim() { debug.FreeOSMemory() }

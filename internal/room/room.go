// Package room tells how much a disk can still take.
package room

import (
	"math"
	"syscall"
)

const (
	// ForDatabase has room for the next segment of etcd's log. etcd ends the process when a write fails.
	ForDatabase = 128 << 20
	// Unknown is the answer of a file system that cannot tell.
	Unknown = math.MaxInt64
)

// Free returns the bytes that are left on a directory's file system.
func Free(dir string) int64 {
	var disk syscall.Statfs_t
	if syscall.Statfs(dir, &disk) != nil || disk.Blocks == 0 {
		return Unknown
	}
	return int64(disk.Bavail) * int64(disk.Bsize) //nolint:unconvert // The type differs between systems.
}

package osimage

import (
	"fmt"
	"os"
	"strings"
)

const (
	// maxZstdWindow admits "zstd --long=30", and minZstdWindow every level up to 19.
	maxZstdWindow, minZstdWindow = 1 << 30, 8 << 20
	// otherMemory is for the rest of an install.
	otherMemory = 64 << 20
)

// zstdWindow is the largest window that the free memory holds. The decoder fills its window
// only as the image goes by, so a larger one would kill the agent after the disk's contents are gone.
func (f Fetcher) zstdWindow() int64 {
	return min(max(f.Memory-otherMemory, minZstdWindow), maxZstdWindow)
}

// freeMemory is ample where the kernel does not tell.
func freeMemory() int64 {
	text, _ := os.ReadFile("/proc/meminfo")
	_, rest, _ := strings.Cut(string(text), "MemAvailable:")
	var kib int64
	if _, err := fmt.Sscan(rest, &kib); err != nil {
		return maxZstdWindow + otherMemory
	}
	return kib << 10
}

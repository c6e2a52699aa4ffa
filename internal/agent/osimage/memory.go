package osimage

import (
	"fmt"
	"math"
	"os"
	"strings"
)

const (
	// maxZstdWindow admits "zstd --long=30".
	maxZstdWindow = 1 << 30
	// minWindow admits zstd's levels up to 19, and xz's up to 6.
	minWindow = 8 << 20
	// otherMemory is for the rest of an install.
	otherMemory = 64 << 20
)

// spareMemory is the largest window or dictionary that the free memory holds. A decoder fills it
// only as the image goes by, so a larger one would kill the agent after the disk's contents are gone.
func (f Fetcher) spareMemory() int64 { return max(f.Memory-otherMemory, minWindow) }

func (f Fetcher) zstdWindow() int64 { return min(f.spareMemory(), maxZstdWindow) }

// freeMemory is ample where the kernel does not tell.
func freeMemory() int64 {
	text, _ := os.ReadFile("/proc/meminfo")
	_, rest, _ := strings.Cut(string(text), "MemAvailable:")
	var kib int64
	if _, err := fmt.Sscan(rest, &kib); err != nil {
		return math.MaxInt64
	}
	return kib << 10
}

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

// spareMemory is what a decoder may take. It fills its window only as the image goes by,
// so taking more would kill the agent after the disk's contents are gone.
func (f Fetcher) spareMemory() int64 { return max(f.Memory-otherMemory, minWindow) }

func (f Fetcher) zstdWindow() int64 { return min(f.spareMemory(), maxZstdWindow) }

// xzDictionary leaves room for three: the block's own, the last block's, and as much garbage.
func (f Fetcher) xzDictionary() int64 { return max(f.spareMemory()/3, minWindow) }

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

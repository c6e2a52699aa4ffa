package hub

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// largeHeap is what some 5,000 connected hosts keep alive.
const largeHeap = 256 << 20

// garbagePercent lets a small heap double between collections, as Go does, and a large one grow by less.
func garbagePercent(live uint64) int {
	return int(min(max(100*largeHeap/max(live, 1), 50), 100))
}

// paceCollector follows the heap's size, unless the operator has set GOGC.
func paceCollector(ctx context.Context) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for percent := 100; os.Getenv("GOGC") == ""; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
		metrics.Read(live)
		if wanted := garbagePercent(live[0].Value.Uint64()); wanted != percent {
			percent = wanted
			debug.SetGCPercent(percent)
		}
	}
}

//go:build bench

package bench_test

import (
	"fmt"
	"strconv"
	"testing"
)

// One hub grows by equal batches. Each is a new process that does the same work, so its own CPU time
// is a baseline for how fast the machine is at that moment, which a wave of another size lacks.
func BenchmarkGrowth(b *testing.B) {
	const batches, compared = 10, 3
	batch := sized(1000, 2)
	f := newFleet(b)
	settle()
	var hub, own []float64
	for i := range batches {
		spent := cpuTime(b, f.Process.PID())
		agents := f.simulate(b, batch, "--seed", strconv.Itoa(i))
		agents.awaitValidated(b)
		hub, own = append(hub, milliseconds(cpuTime(b, f.Process.PID())-spent)/float64(batch)), append(own, milliseconds(cpuTime(b, agents.PID()))/float64(batch))
	}
	for _, from := range []int{0, len(hub) - compared} {
		work := fmt.Sprintf("%d simulated hosts join %d to %d: hub's CPU time a host, against their own", batch, from*batch, (from+compared-1)*batch)
		row(work, median(hub[from:from+compared]), median(own[from:from+compared]), "ms", 0, noTarget)
	}
}

//go:build bench

package bench_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"
)

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

const noTarget = -1

// verdict reports a miss, which fails nothing.
func verdict(value, limit float64, target string) string {
	switch {
	case limit == noTarget || testing.Short():
		return ""
	case value > limit:
		return "MISSED " + target
	}
	return "met " + target
}

// row prints a time beside its baseline. Its limit is a ratio, or else in the unit.
func row(work string, ours, baseline float64, unit string, ratioLimit, limit float64) {
	target := fmt.Sprintf("%g %s", limit, unit)
	if ratioLimit > 0 {
		target, limit = fmt.Sprintf("%gx", ratioLimit), ratioLimit*baseline
	}
	fmt.Printf("%-70s %8.2f %-5s baseline %8.2f %5.2fx  %s\n", work, ours, unit, baseline, ours/baseline, verdict(ours, limit, target))
}

// figure prints a count or a size.
func figure(work string, value float64, unit string, limit float64) {
	fmt.Printf("%-70s %8.2f %-31s %s\n", work, value, unit, verdict(value, limit, fmt.Sprintf("%g %s", limit, unit)))
}

// writeCount is figure for what is no time or memory, so the short form fails on a miss.
func writeCount(b *testing.B, work string, value, limit float64) {
	b.Helper()
	if figure(work, value, "", limit); testing.Short() && value > limit {
		b.Errorf("%s: %g is over the target of %g", work, value, limit)
	}
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

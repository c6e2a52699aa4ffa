//go:build linux

package machine

import (
	"fmt"
	"testing"
)

func TestChronysSourcesAreRead(t *testing.T) {
	const report = "^,*,192.0.2.1,2,6,377,40,-0.000012,-0.000015,0.002\n^,?,192.0.2.2,0,6,0,4294967295,0,0,0\n506 Cannot talk to daemon\n"
	if got := fmt.Sprint(parseChrony(report)); got != "[{192.0.2.1 synced} {192.0.2.2 unreachable}]" {
		t.Error(got)
	}
}

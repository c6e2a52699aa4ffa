//go:build linux

package machine

import (
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheLocalBMCIsAskedUntilItHasAnAddress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var local bmc
		asked := 0
		ask := func() (string, error) {
			switch asked++; asked {
			case 1:
				return "", os.ErrNotExist
			case 2:
				return "", nil
			}
			return "192.0.2.1", nil
		}
		for i, c := range []struct {
			after   time.Duration
			asked   int
			address string
		}{{0, 1, ""}, {0, 2, ""}, {59 * time.Second, 2, ""}, {2 * time.Second, 3, ""}, {time.Hour, 3, "192.0.2.1"}} {
			time.Sleep(c.after)
			address := local.address(ask)
			if synctest.Wait(); address != c.address || asked != c.asked {
				t.Fatalf("look %d gives %q, after %d questions", i, address, asked)
			}
		}
	})
}

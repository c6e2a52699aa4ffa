//go:build linux

package network

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"
	"time"
)

func TestAdvertisedNameServersAddUpUntilTheyEnd(t *testing.T) {
	server := func(text string) []byte { return netip.MustParseAddr(text).AsSlice() }
	var known advertised
	for _, step := range []struct {
		second, kind, lifetime byte
		values                 []byte
		want                   string
	}{
		{0, optionServers, 100, server("fd00::1"), "[fd00::1] []"},
		{0, optionServers, 200, server("fd00::2"), "[fd00::1 fd00::2] []"},
		{0, optionSearch, 200, []byte("\x01a\x04test\x00"), "[fd00::1 fd00::2] [a.test]"},
		{1, optionServers, 100, server("fd00::1"), "[fd00::1 fd00::2] [a.test]"},
		{2, optionServers, 0, server("fd00::2"), "[fd00::1] [a.test]"},
		{101, optionServers, 100, server("fd00::3"), "[fd00::3] [a.test]"},
	} {
		a, ok := parseAdvert(slices.Concat(make([]byte, 16), []byte{step.kind, byte(1 + len(step.values)/8), 0, 0, 0, 0, 0, step.lifetime}, step.values))
		if all := known.take(a, time.Unix(int64(step.second), 0)); !ok || fmt.Sprint(all.servers, all.search) != step.want {
			t.Errorf("in place of %s there is %v", step.want, all)
		}
	}
}

//go:build linux

package main

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/agent/live"
	"github.com/rackwake/rackwake/internal/wire"
)

func TestMistakesAreNamed(t *testing.T) {
	t.Setenv(wire.ReclaimVariable, "")
	for _, c := range []struct {
		args    []string
		want    string
		misused bool
	}{
		{[]string{"instal"}, `unknown command "instal"`, true},
		{[]string{"--hub", "x"}, "not defined: -hub", true},
		{[]string{"version", "now"}, `unexpected argument "now"`, true},
		{[]string{"--config", t.TempDir() + "/absent.json"}, "absent.json: no such file", false},
		{[]string{"reclaim"}, "$RACKWAKE_RECLAIM must be JSON", false},
		{[]string{live.Command}, "only the built-in image may run it", false},
	} {
		err := dispatch(t.Context(), c.args, io.Discard)
		if _, misused := errors.AsType[usageError](err); err == nil || !strings.Contains(err.Error(), c.want) || misused != c.misused {
			t.Errorf("%v: got %v, want …%s…", c.args, err, c.want)
		}
	}
}

//go:build linux

package machine

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rackwake/rackwake/internal/wire"
)

// chronyStates spells chrony's one-letter states as an Agent's status does.
var chronyStates = map[string]string{"*": wire.TimeSynced, "+": "combined", "-": "not_combined", "x": "error", "~": "variable", "?": wire.TimeUnreachable}

// chronySources asks the time service of a full system, if there is one.
func chronySources(ctx context.Context) []wire.TimeSource {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	out, _ := exec.CommandContext(ctx, "chronyc", "-c", "-n", "sources").Output() // With no chrony there is no source.
	return parseChrony(string(out))
}

func parseChrony(text string) (sources []wire.TimeSource) {
	for line := range strings.Lines(text) {
		if fields := strings.Split(line, ","); len(fields) > 3 && chronyStates[fields[1]] != "" {
			sources = append(sources, wire.TimeSource{Name: fields[2], State: chronyStates[fields[1]]})
		}
	}
	return sources
}

// mediumLost reports whether a full CoreOS ISO, which runs from its medium, can no longer read that.
func mediumLost() bool {
	mounts, _ := os.ReadFile("/proc/mounts") // Without it nothing is known to be lost.
	for line := range strings.Lines(string(mounts)) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[1] == "/run/media/iso" {
			return !readsUncached(fields[0])
		}
	}
	return false
}

func readsUncached(path string) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECT, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	// A direct read needs memory that is aligned, as a mapping is.
	page, err := unix.Mmap(-1, 0, 4096, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return true
	}
	defer func() { _ = unix.Munmap(page) }()
	_, err = file.ReadAt(page, 32768)
	return err == nil
}

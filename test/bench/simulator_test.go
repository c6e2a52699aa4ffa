//go:build bench

package bench_test

import (
	"bufio"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/lab/proc"
	"github.com/rackwake/rackwake/internal/must"
)

// simulator runs the real agent on fake hardware, in a process of its own.
type simulator struct {
	*proc.Process
	hosts   int
	console *bufio.Scanner
}

func (f *fleet) simulate(b *testing.B, hosts int, flags ...string) *simulator {
	b.Helper()
	output, input, err := os.Pipe()
	must.Succeed(b, err)
	defer input.Close()
	command := f.Command(b.Context(), append([]string{"simulate", "--infraenv", "default/lab", "--hosts", strconv.Itoa(hosts), "--disk-dir", b.TempDir()}, flags...)...)
	command.Stdout, command.Stderr = input, input
	s := &simulator{must.Get(proc.Start(command))(b), hosts, bufio.NewScanner(output)}
	b.Cleanup(func() { s.Kill(); output.Close() })
	must.Succeed(b, output.SetReadDeadline(time.Now().Add(20*time.Minute)))
	s.console.Scan() // Its first line says that the hosts are starting.
	return s
}

// awaitValidated returns once every host has heard that it passes its checks.
// Asking the hub's metrics instead would take processor time from the work that is measured.
// It returns the sum of the times for which the earlier hosts have by then been polling.
func (s *simulator) awaitValidated(b *testing.B) (polling time.Duration) {
	b.Helper()
	heard := map[string]time.Time{}
	for len(heard) < s.hosts {
		if !s.console.Scan() {
			b.Fatalf("%d of %d hosts were validated: %v", len(heard), s.hosts, s.console.Err())
		}
		if name, state, _ := strings.Cut(s.console.Text(), ": "); strings.HasPrefix(state, string(v1beta1.StateKnownUnbound)) && heard[name].IsZero() {
			heard[name] = time.Now()
		}
	}
	for _, since := range heard {
		polling += time.Since(since)
	}
	// A full pipe would stop the hosts.
	go func() {
		for s.console.Scan() {
			continue
		}
	}()
	return polling
}

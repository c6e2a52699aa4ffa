package qemu

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/rackwake/rackwake/internal/lab/proc"
)

// terminalCodes matches escape sequences and carriage returns.
var terminalCodes = regexp.MustCompile(`\x1b(\[[0-9;?=!]*[ -/]*[@-~]|[c78M])|\r`)

func (c Config) consolePath() string { return filepath.Join(c.Dir, "console.log") }

// ConsolePath returns the file that takes the serial console's output.
func (vm *VM) ConsolePath() string { return vm.consolePath }

// Console returns what the serial console has shown since power-on, as plain text.
func (vm *VM) Console() string {
	raw, _ := os.ReadFile(vm.consolePath) // QEMU made the file before Start returned.
	return terminalCodes.ReplaceAllString(string(raw), "")
}

// WaitFor waits until the console has shown text.
func (vm *VM) WaitFor(ctx context.Context, text string) error {
	return vm.WaitForCount(ctx, text, 1)
}

// WaitForCount waits until the console has shown text that many times, as after a reboot.
func (vm *VM) WaitForCount(ctx context.Context, text string, count int) error {
	return vm.wait(ctx, text, func(console string) bool { return strings.Count(console, text) >= count })
}

// WaitForMatch waits for the first match of pattern on the console, and returns it with its groups.
// End the pattern with \n, or it may match half a line.
func (vm *VM) WaitForMatch(ctx context.Context, pattern *regexp.Regexp) ([]string, error) {
	var match []string
	err := vm.wait(ctx, pattern.String(), func(console string) bool {
		match = pattern.FindStringSubmatch(console)
		return match != nil
	})
	return match, err
}

func (vm *VM) wait(ctx context.Context, what string, shown func(console string) bool) error {
	var stopped error
	for {
		// The console is read once more after the machine or the wait has ended.
		console := vm.Console()
		if shown(console) {
			return nil
		}
		if stopped != nil {
			return fmt.Errorf("wait for %q on the console: %w%s\nThe console ends:\n%s", what, stopped, vm.complaints(), proc.Tail(console, 40))
		}
		select {
		case <-ctx.Done():
			stopped = ctx.Err()
		case <-vm.Done():
			stopped = errOff
		case <-time.After(200 * time.Millisecond):
		}
	}
}

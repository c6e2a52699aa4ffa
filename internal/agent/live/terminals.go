//go:build linux

package live

import (
	"context"
	"os"
	"regexp"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/rackwake/rackwake/internal/agent/console"
)

var (
	screenName      = regexp.MustCompile(`^tty\d+$`)
	consoleArgument = regexp.MustCompile(`(?:^|\s)console=(tty[A-Za-z]+\d+)(?:,(\d+))?`)
	speeds          = map[string]uint32{"9600": unix.B9600, "19200": unix.B19200, "38400": unix.B38400, "57600": unix.B57600, "115200": unix.B115200}
)

// showOnTerminals writes to every console that the kernel has or was asked for.
// /dev/console is only one of them, and the kernel itself takes one serial port
// at most, which is often not the one that a BMC shows.
func showOnTerminals(ctx context.Context, screen *console.Console) {
	active, _ := os.ReadFile("/sys/class/tty/console/active") // A host may have no console at all.
	commandLine, _ := os.ReadFile("/proc/cmdline")
	terminals := map[string]uint32{}
	for name := range strings.FieldsSeq(string(active)) {
		terminals[name] = 0
	}
	for _, match := range consoleArgument.FindAllStringSubmatch(string(commandLine), -1) {
		terminals[match[1]] = speeds[match[2]]
	}
	for name, speed := range terminals {
		go func() {
			fd, err := unix.Open("/dev/"+name, unix.O_WRONLY|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
			if err != nil {
				return
			}
			if settings, err := unix.IoctlGetTermios(fd, unix.TCGETS); err == nil && speed != 0 {
				settings.Cflag = settings.Cflag&^unix.CBAUD | speed
				_ = unix.IoctlSetTermios(fd, unix.TCSETS, settings) // The port may not exist.
			}
			terminal := os.NewFile(uintptr(fd), name)
			defer terminal.Close()
			screen.Show(ctx, terminal, screenName.MatchString(name))
		}()
	}
}

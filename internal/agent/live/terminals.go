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
			terminal := &terminal{path: "/dev/" + name, speed: speed}
			defer terminal.close()
			screen.Show(ctx, terminal, screenName.MatchString(name))
		}()
	}
}

// terminal is a device that is opened again when it fails. After a hang-up the old
// descriptor never works again, and any SSH command that opens the port ends with one.
type terminal struct {
	path string
	// speed is zero for a device that keeps its own.
	speed uint32
	file  *os.File
}

func (t *terminal) Write(text []byte) (int, error) {
	if t.file != nil {
		if n, err := t.file.Write(text); err == nil {
			return n, nil
		}
		t.close()
	}
	if err := t.open(); err != nil {
		return 0, err
	}
	return t.file.Write(text)
}

func (t *terminal) open() error {
	fd, err := unix.Open(t.path, unix.O_WRONLY|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	if settings, err := unix.IoctlGetTermios(fd, unix.TCGETS); err == nil && t.speed != 0 {
		settings.Cflag = settings.Cflag&^unix.CBAUD | t.speed
		_ = unix.IoctlSetTermios(fd, unix.TCSETS, settings) // The port may not exist.
	}
	t.file = os.NewFile(uintptr(fd), t.path)
	return nil
}

func (t *terminal) close() {
	_ = t.file.Close() // It may never have opened.
	t.file = nil
}

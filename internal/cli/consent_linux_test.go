package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/rackwake/rackwake/internal/must"
)

// typed returns a terminal at which someone has typed a line.
func typed(t *testing.T, line string) *os.File {
	t.Helper()
	keyboard := must.Get(os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0))(t)
	must.Succeed(t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number := must.Get(unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN))(t)
	terminal := must.Get(os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0))(t)
	t.Cleanup(func() { must.Succeed(t, terminal.Close(), keyboard.Close()) })
	must.Get(keyboard.WriteString(line + "\n"))(t)
	return terminal
}

func TestACautionAsksAPersonAndStopsNoScript(t *testing.T) {
	for name, c := range map[string]struct {
		input  io.Reader
		goesOn bool
	}{"a script": {strings.NewReader(""), true}, "yes": {typed(t, "y"), true}, "no answer": {typed(t, ""), false}} {
		var told strings.Builder
		command := &cobra.Command{}
		command.SetIn(c.input)
		command.SetErr(&told)
		if err := caution(command, "this ERASES %s", "a disk"); (err == nil) != c.goesOn || !strings.HasPrefix(told.String(), "Warning: this ERASES a disk\n") {
			t.Errorf("%s: %v, after %q", name, err, told.String())
		}
	}
}

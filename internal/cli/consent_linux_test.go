package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/rackwake/rackwake/internal/must"
)

// typed returns a terminal at which someone has typed a line.
func typed(t *testing.T, line string) *os.File {
	t.Helper()
	terminal, _ := typedAt(t, line)
	return terminal
}

// typedAt also returns the person's side, from which the screen is read.
func typedAt(t *testing.T, line string) (terminal, keyboard *os.File) {
	t.Helper()
	keyboard = must.Get(os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0))(t)
	must.Succeed(t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number := must.Get(unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN))(t)
	terminal = must.Get(os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0))(t)
	t.Cleanup(func() { must.Succeed(t, terminal.Close(), keyboard.Close()) })
	must.Get(keyboard.WriteString(line + "\n"))(t)
	return terminal, keyboard
}

func TestAQuestionThatAScriptCapturesIsShownOnItsTerminal(t *testing.T) {
	captured, pipe, err := os.Pipe()
	must.Succeed(t, err)
	t.Cleanup(func() { must.Succeed(t, captured.Close(), pipe.Close()) })
	for name, ask := range map[string]func(*cobra.Command) error{
		"a caution": func(c *cobra.Command) error { return caution(c, "this ERASES a disk") },
		"a plan": func(c *cobra.Command) error {
			_, err := new(consent).given(c, []string{"this ERASES a disk"}, true)
			return err
		},
	} {
		terminal, screen := typedAt(t, "y")
		command := &cobra.Command{}
		command.SetContext(t.Context())
		if command.SetIn(terminal); name == "a plan" {
			readOnly := must.Get(os.OpenFile(terminal.Name(), os.O_RDONLY|unix.O_NOCTTY, 0))(t)
			t.Cleanup(func() { must.Succeed(t, readOnly.Close()) })
			command.SetIn(readOnly)
		}
		command.SetOut(pipe)
		command.SetErr(pipe)
		must.Succeed(t, ask(command))
		must.Get(terminal.WriteString("$"))(t)
		if shown := must.Get(bufio.NewReader(screen).ReadString('$'))(t); !strings.Contains(shown, "this ERASES a disk\r\nGo ahead?") {
			t.Errorf("%s: the screen shows %q", name, shown)
		}
	}
}

func TestACautionAsksAPersonAndStopsNoScript(t *testing.T) {
	log := must.Get(os.Create(filepath.Join(t.TempDir(), "log")))(t)
	tee, pipe, err := os.Pipe()
	must.Succeed(t, err)
	t.Cleanup(func() { must.Succeed(t, log.Close(), tee.Close(), pipe.Close()) })
	for name, c := range map[string]struct {
		input  io.Reader
		errors io.Writer
		goesOn bool
	}{
		"a script with no input":        {strings.NewReader(""), typed(t, ""), true},
		"a script that writes to a log": {typed(t, ""), log, true},
		"no answer through tee":         {typed(t, ""), pipe, false},
		"yes":                           {typed(t, "y"), typed(t, ""), true},
		"no answer":                     {typed(t, ""), typed(t, ""), false},
	} {
		command := &cobra.Command{}
		command.SetContext(t.Context())
		command.SetIn(c.input)
		command.SetErr(c.errors)
		if err := caution(command, "this ERASES %s", "a disk"); (err == nil) != c.goesOn {
			t.Errorf("%s: %v", name, err)
		}
	}
	if told := string(must.Get(os.ReadFile(log.Name()))(t)); told != "Warning: this ERASES a disk\n" {
		t.Errorf("the log has %q", told)
	}
}

func TestAnInterruptIsANo(t *testing.T) {
	silent, keys := io.Pipe()
	defer func() { _ = keys.Close() }()
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	command := &cobra.Command{}
	command.SetContext(ctx)
	command.SetIn(silent)
	command.SetErr(io.Discard)
	if agreed, err := new(consent).given(command, nil, true); agreed || !errors.Is(err, errDeclined) {
		t.Error(agreed, err)
	}
}

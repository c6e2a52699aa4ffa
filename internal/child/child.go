// Package child runs a program that does not outlive this one.
package child

import (
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// Grace is how long a child has to end after its signal, before it is killed.
const Grace = 10 * time.Second

// Run runs a command made by exec.CommandContext. The child gets the signal when the
// context ends and, on Linux, when this process ends, however that happens.
func Run(command *exec.Cmd, signal syscall.Signal) error {
	// To the kernel the parent is the thread, so it must last as long as the child.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	tie(command, signal)
	command.Cancel = func() error { return command.Process.Signal(signal) }
	command.WaitDelay = Grace
	return command.Run()
}

const tailBytes = 16 << 10

// Tail keeps the end of a child's output. Read it once the child has ended.
type Tail struct{ data []byte }

func (t *Tail) Write(data []byte) (int, error) {
	t.data = append(t.data, data...)
	t.data = t.data[max(0, len(t.data)-tailBytes):]
	return len(data), nil
}

// Lines returns the last lines, joined into one.
func (t *Tail) Lines(count int) string {
	lines := strings.Split(strings.TrimSpace(string(t.data)), "\n")
	return strings.Join(strings.Fields(strings.Join(lines[max(0, len(lines)-count):], " ")), " ")
}

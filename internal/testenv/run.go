package testenv

import (
	"bytes"
	"os/exec"
	"testing"
)

// Command prepares a tool's run, which ends with the test.
func Command(t testing.TB, tool string, args ...string) *exec.Cmd {
	t.Helper()
	return exec.CommandContext(t.Context(), Tool(t, tool), args...)
}

// Output returns what a command wrote to its standard output, and ends the test if it failed.
func Output(t testing.TB, command *exec.Cmd) string {
	t.Helper()
	var complaints bytes.Buffer
	command.Stderr = &complaints
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", command, err, out, &complaints)
	}
	return string(out)
}

// Run returns the Output of a tool.
func Run(t testing.TB, tool string, args ...string) string {
	t.Helper()
	return RunIn(t, "", tool, args...)
}

// RunIn is Run in another directory.
func RunIn(t testing.TB, dir, tool string, args ...string) string {
	t.Helper()
	command := Command(t, tool, args...)
	command.Dir = dir
	return Output(t, command)
}

// Pipe is Run with a standard input.
func Pipe(t testing.TB, input []byte, tool string, args ...string) string {
	t.Helper()
	command := Command(t, tool, args...)
	command.Stdin = bytes.NewReader(input)
	return Output(t, command)
}

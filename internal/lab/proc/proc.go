// Package proc runs a child process that does not outlive this one.
package proc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// Process is a child that has been started.
type Process struct {
	cmd     *exec.Cmd
	logPath string
	done    chan struct{}
	err     error
}

// Start starts cmd. On Linux the kernel kills it when this process ends, however that happens.
func Start(cmd *exec.Cmd) (*Process, error) {
	dieWithParent(cmd)
	p := &Process{cmd: cmd, done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// To the kernel the parent is the thread, so no other goroutine may take it and end it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			p.err = cmd.Wait()
			close(p.done)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// StartLogged is Start with the child's output appended to a file.
func StartLogged(cmd *exec.Cmd, logPath string) (*Process, error) {
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	p, err := Start(cmd)
	if err != nil {
		return nil, err
	}
	p.logPath = logPath
	return p, nil
}

// PID returns the process's ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait returns what exec.Cmd.Wait did, to any number of callers.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

// Kill ends the process at once and waits until it has gone.
func (p *Process) Kill() {
	p.Signal(os.Kill)
	<-p.done
}

// Ended returns nil while the process runs. After that it says how it ended, with the end of its log.
func (p *Process) Ended() error {
	select {
	case <-p.done:
	default:
		return nil
	}
	message := fmt.Sprintf("%s ended (%s)", filepath.Base(p.cmd.Path), p.cmd.ProcessState)
	if tail := p.LogTail(); tail != "" {
		message += ":\n" + tail
	}
	return errors.New(message)
}

// LogTail returns the last lines that a process from StartLogged printed.
func (p *Process) LogTail() string {
	text, _ := os.ReadFile(p.logPath)
	return Tail(string(text), 20)
}

// Tail returns the last n lines of text.
func Tail(text string, n int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}

//go:build linux

package sshd

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sys/unix"
)

// drainTime is how long output is awaited from what a finished command left running.
const drainTime = time.Second

// session runs one shell or command.
type session struct {
	server  *Server
	channel ssh.Channel
	// terminal and line are the two ends of a pseudo-terminal, if one was asked for.
	terminal, line *os.File
	term           string
	// hangUp is set once the command runs.
	hangUp func()
}

type windowSize struct{ Columns, Rows, Width, Height uint32 }

func (s *session) serve(requests <-chan *ssh.Request) {
	for request := range requests {
		wait, err := s.take(request)
		_ = request.Reply(err == nil, nil) // If the client has gone, the loop ends.
		if wait != nil {
			go wait()
		}
	}
	if s.hangUp != nil {
		s.hangUp()
	}
	if s.terminal != nil {
		_, _ = s.terminal.Close(), s.line.Close()
	}
}

// take carries out a request. After the reply, wait must be called if it is set.
func (s *session) take(request *ssh.Request) (wait func(), err error) {
	switch started := s.hangUp != nil; {
	case request.Type == "pty-req" && !started && s.terminal == nil:
		var wish struct {
			Term                         string
			Columns, Rows, Width, Height uint32
			Modes                        string
		}
		if err := errors.Join(ssh.Unmarshal(request.Payload, &wish), s.openTerminal()); err != nil {
			return nil, err
		}
		s.term = wish.Term
		return nil, s.resize(windowSize{Columns: wish.Columns, Rows: wish.Rows})
	case request.Type == "window-change" && s.terminal != nil:
		var size windowSize
		return nil, errors.Join(ssh.Unmarshal(request.Payload, &size), s.resize(size))
	case request.Type == "shell" && !started:
		return s.start("-l")
	case request.Type == "exec" && !started:
		var wish struct{ Command string }
		if err := ssh.Unmarshal(request.Payload, &wish); err != nil {
			return nil, err
		}
		return s.start("-c", wish.Command)
	}
	return nil, errors.ErrUnsupported
}

// control reaches the terminal without making it blocking, as Fd would.
func control(file *os.File, call func(fd int) error) error {
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	controlErr := raw.Control(func(fd uintptr) { err = call(int(fd)) })
	return errors.Join(controlErr, err)
}

func (s *session) openTerminal() error {
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		return err
	}
	err = control(terminal, func(fd int) error {
		number, err := unix.IoctlGetUint32(fd, unix.TIOCGPTN)
		if err = errors.Join(err, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0)); err == nil {
			s.line, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
		}
		return err
	})
	if err != nil {
		return errors.Join(err, terminal.Close())
	}
	s.terminal = terminal
	return nil
}

func (s *session) resize(size windowSize) error {
	return control(s.terminal, func(fd int) error {
		return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(size.Columns), Row: uint16(size.Rows)})
	})
}

func (s *session) start(arguments ...string) (wait func(), err error) {
	command := exec.Command(s.server.Shell, arguments...)
	command.Dir, command.Env = s.server.Dir, slices.Clone(s.server.Env)
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: s.terminal != nil}
	var input io.WriteCloser
	if s.terminal != nil {
		command.Env = append(command.Env, "TERM="+s.term)
		command.Stdin, command.Stdout, command.Stderr = s.line, s.line, s.line
	} else {
		command.Stdout, command.Stderr = s.channel, s.channel.Stderr()
		if input, err = command.StdinPipe(); err != nil {
			return nil, err
		}
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	s.hangUp = func() { _ = command.Process.Signal(unix.SIGHUP) }
	return func() {
		drain := s.relay(input)
		_ = command.Wait() // The status goes to the client.
		drain()
		status := struct{ Code uint32 }{uint32(uint8(command.ProcessState.ExitCode()))}
		_, _ = s.channel.SendRequest("exit-status", false, ssh.Marshal(status))
		_ = s.channel.Close()
	}, nil
}

// relay connects the channel to the command. The result waits for the last output.
func (s *session) relay(input io.WriteCloser) (drain func()) {
	if s.terminal == nil {
		go func() {
			_, _ = io.Copy(input, s.channel)
			_ = input.Close()
		}()
		return func() {}
	}
	_ = s.line.Close() // The terminal reads as ended once the command has closed its copy too.
	drained := make(chan struct{})
	go func() { _, _ = io.Copy(s.terminal, s.channel) }()
	go func() {
		_, _ = io.Copy(s.channel, s.terminal)
		close(drained)
	}()
	return func() {
		_ = s.terminal.SetReadDeadline(time.Now().Add(drainTime))
		<-drained
	}
}

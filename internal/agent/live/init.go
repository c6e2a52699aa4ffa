//go:build linux

// Package live is the built-in image's operating system: process 1, and the
// services that the agent needs around it.
package live

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rackwake/rackwake/internal/agent/bootfiles"
	"github.com/rackwake/rackwake/internal/agent/drivers"
)

// Command is the argument with which Init starts Discover, as a process of its own.
const Command = "built-in-image"

const (
	initPath = "/init"
	// modprobePath is the program that the kernel runs when it wants a module.
	modprobePath = "/sbin/modprobe"
	restartPause = 3 * time.Second
)

var environment = []string{"PATH=/usr/local/bin:/sbin:/bin", "HOME=/root"}

// IsInit reports whether the kernel started this process. In a container it is
// process 1 too, under another name.
func IsInit() bool { return os.Getpid() == 1 && os.Args[0] == initPath }

// Init prepares the system and keeps discovery running. It never returns, and
// does as little as it can, because its end would stop the kernel.
func Init() {
	signal.Notify(make(chan os.Signal, 1))
	if err := prepare(); err != nil {
		fmt.Fprintln(os.Stderr, "rackwake-agent:", err)
	}
	for {
		if err := supervise(); err != nil {
			fmt.Fprintf(os.Stderr, "rackwake-agent: %v; starting it again\n", err)
		}
		time.Sleep(restartPause)
	}
}

func prepare() error {
	var failures []error
	for _, m := range []struct{ kind, path, options string }{
		{"proc", "/proc", ""}, {"sysfs", "/sys", ""}, {"devtmpfs", "/dev", "mode=755"},
		{"devpts", "/dev/pts", "ptmxmode=666"}, {"tmpfs", "/run", "mode=755"}, {"tmpfs", "/tmp", ""},
	} {
		if err := errors.Join(os.MkdirAll(m.path, 0o755), unix.Mount(m.kind, m.path, m.kind, unix.MS_NOSUID, m.options)); err != nil {
			failures = append(failures, fmt.Errorf("cannot mount %s: %w", m.path, err))
		}
	}
	failures = append(failures, os.MkdirAll("/root", 0o700), os.MkdirAll("/sbin", 0o755),
		os.Symlink(initPath, modprobePath), unix.Sethostname([]byte("localhost")))
	// Here the files are written once, however often discovery starts. A config
	// that cannot be read is for discovery to show.
	if config, err := bootfiles.Read(bootfiles.ConfigPath); err == nil {
		failures = append(failures, config.WriteFiles("/"))
	}
	return errors.Join(failures...)
}

// supervise runs discovery once, and meanwhile reaps every orphan.
func supervise() error {
	child, err := syscall.ForkExec(initPath, []string{"rackwake-agent", Command}, &syscall.ProcAttr{Env: environment, Files: []uintptr{0, 1, 2}})
	if err != nil {
		return fmt.Errorf("discovery cannot start: %w", err)
	}
	for {
		var status unix.WaitStatus
		if pid, _ := unix.Wait4(-1, &status, 0, nil); pid != child {
			continue
		}
		if status.Signaled() {
			return fmt.Errorf("discovery was stopped by %s", unix.SignalName(status.Signal()))
		}
		return fmt.Errorf("discovery ended with status %d", status.ExitStatus())
	}
}

// IsModprobe reports whether this process was started to load a module.
func IsModprobe() bool { return filepath.Base(os.Args[0]) == filepath.Base(modprobePath) }

// Modprobe loads the module or alias that the last argument names.
func Modprobe() error {
	loader, err := drivers.NewLoader(slog.Default())
	if err == nil {
		loader.Load(os.Args[len(os.Args)-1])
	}
	return err
}

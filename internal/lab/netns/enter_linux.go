package netns

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/rackwake/rackwake/internal/lab/proc"
)

// stageEnv tells a new copy of the program what it was started for.
const (
	stageEnv   = "RACKWAKE_NETNS_STAGE"
	stageProbe = "probe"
	stageRun   = "run"
)

var networkCapabilities = []uintptr{unix.CAP_NET_ADMIN, unix.CAP_NET_RAW, unix.CAP_NET_BIND_SERVICE}

// The helper stages run here so that none of the program's own code runs in them.
func init() {
	if len(os.Args) == 3 && os.Args[1] == sudoArgument {
		exit(runForUser(os.Args[2]))
	}
	switch os.Getenv(stageEnv) {
	case stageProbe:
		exit(0, setUpLoopback())
	case stageRun:
		if err := setUpLoopback(); err != nil {
			exit(0, err)
		}
	}
}

// Available returns nil when Enter will work without sudo.
func Available() error {
	_, err := chooseAttributes()
	return err
}

func runInside() (int, error) {
	attributes, err := chooseAttributes()
	if err != nil {
		return runThroughSudo(err)
	}
	return supervise(attributes, os.Args[1:], os.Environ(), endingSignals())
}

// chooseAttributes tries each way for real, since some systems let a user make
// a namespace and then refuse to let them configure it.
func chooseAttributes() (syscall.SysProcAttr, error) {
	uid, gid := os.Geteuid(), os.Getegid()
	ways := []syscall.SysProcAttr{{Cloneflags: unix.CLONE_NEWNET}, {
		Cloneflags:  unix.CLONE_NEWNET | unix.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}},
		AmbientCaps: networkCapabilities,
	}}
	var failure error
	for _, attributes := range ways {
		cmd, err := copyOfSelf(stageProbe, attributes, nil, os.Environ())
		if err != nil {
			return syscall.SysProcAttr{}, err
		}
		output, err := cmd.CombinedOutput()
		if err == nil {
			return attributes, nil
		}
		if failure = err; len(output) > 0 {
			failure = errors.New(strings.TrimSpace(string(output)))
		}
	}
	return syscall.SysProcAttr{}, fmt.Errorf("this user cannot make a network namespace: %w", failure)
}

func copyOfSelf(stage string, attributes syscall.SysProcAttr, args, env []string) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, args...)
	cmd.Env = append(env, stageEnv+"="+stage)
	cmd.SysProcAttr = &attributes
	return cmd, nil
}

// supervise runs the program in a new namespace and returns its exit code.
func supervise(attributes syscall.SysProcAttr, args, env []string, signals <-chan os.Signal) (int, error) {
	// In a group of its own it gets each Ctrl-C once, and what it leaves running can be found.
	attributes.Setpgid = true
	cmd, err := copyOfSelf(stageRun, attributes, args, env)
	if err != nil {
		return 0, err
	}
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	child, err := proc.Start(cmd)
	if err != nil {
		return 0, fmt.Errorf("start in a network namespace: %w", err)
	}
	for {
		select {
		case received := <-signals:
			child.Signal(received)
		case <-child.Done():
			_ = syscall.Kill(-child.PID(), syscall.SIGKILL) // The group is usually empty by now.
			return exitCode(cmd.ProcessState), nil
		}
	}
}

func endingSignals() chan os.Signal {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	return signals
}

// exitCode reports death by a signal as a shell does.
func exitCode(state *os.ProcessState) int {
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

func setUpLoopback() error {
	loopback, err := netlink.LinkByName("lo")
	if err != nil {
		return fmt.Errorf("find loopback: %w", err)
	}
	// A stray environment variable must not change the machine's own loopback.
	if loopback.Attrs().Flags&net.FlagUp != 0 {
		return fmt.Errorf("%s is set outside a new namespace; unset it", stageEnv)
	}
	if err := netlink.LinkSetUp(loopback); err != nil {
		return fmt.Errorf("bring loopback up: %w", err)
	}
	if err := netlink.AddrAdd(loopback, &netlink.Addr{IPNet: netlink.NewIPNet(net.ParseIP(HostAddress))}); err != nil {
		return fmt.Errorf("add %s to loopback: %w", HostAddress, err)
	}
	current, err := currentNamespace()
	if err != nil {
		return err
	}
	return errors.Join(os.Unsetenv(stageEnv), os.Setenv(insideEnv, current))
}

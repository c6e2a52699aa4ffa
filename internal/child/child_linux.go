package child

import (
	"os"
	"os/exec"
	"syscall"
)

func tie(command *exec.Cmd, signal syscall.Signal) {
	// In a group of its own, a child hears of Ctrl-C once, from its parent.
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: signal, Setpgid: true}
}

// PeakMemory returns the most bytes that an ended child held.
func PeakMemory(state *os.ProcessState) int64 {
	if state == nil {
		return 0
	}
	return int64(state.SysUsage().(*syscall.Rusage).Maxrss) << 10 //nolint:unconvert // It has 32 bits on some machines.
}

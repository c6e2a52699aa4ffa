//go:build !linux

package child

import (
	"os"
	"os/exec"
	"syscall"
)

func tie(*exec.Cmd, syscall.Signal) {}

// PeakMemory is known only on Linux.
func PeakMemory(*os.ProcessState) int64 { return 0 }

//go:build linux

package machine

import (
	"errors"
	"fmt"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"

	"github.com/rackwake/rackwake/internal/agent/disk"
)

// CoreOSInstaller returns the path of that program, or nothing.
func (m *Machine) CoreOSInstaller() string {
	path, _ := exec.LookPath("coreos-installer") // Only CoreOS has it.
	return path
}

// EditFiles mounts a range of the open disk through a loop device: the kernel
// knows no partition there, since the table is written last.
func (m *Machine) EditFiles(device disk.Device, p disk.Partition, edit func(*os.Root) error) error {
	file, ok := device.(*disk.File)
	if !ok {
		return errors.New("the disk is not one of this machine's")
	}
	loop, err := attachLoop(file.File, p)
	if err != nil {
		return fmt.Errorf("cannot set up a loop device: %w", err)
	}
	defer loop.Close()
	dir, err := os.MkdirTemp("", "boot-")
	if err != nil {
		return err
	}
	defer os.Remove(dir)
	if err := unix.Mount(loop.Name(), dir, "ext4", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC|unix.MS_NOATIME, ""); err != nil {
		return fmt.Errorf("it cannot be mounted as ext4: %w", err)
	}
	// Unmounting reports no failed write, and syncing does.
	return errors.Join(editAndSync(dir, edit), unix.Unmount(dir, 0), loop.Sync())
}

func editAndSync(dir string, edit func(*os.Root) error) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	top, err := root.Open(".")
	if err != nil {
		return err
	}
	defer top.Close()
	return errors.Join(edit(root), unix.Syncfs(int(top.Fd())))
}

// attachLoop returns a device that goes away when it is closed.
func attachLoop(backing *os.File, p disk.Partition) (*os.File, error) {
	const controlPath = "/dev/loop-control"
	if _, err := os.Stat(controlPath); err != nil {
		_ = exec.Command("modprobe", "loop").Run() // If that fails, so does the next step.
	}
	control, err := os.OpenFile(controlPath, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer control.Close()
	number, err := unix.IoctlRetInt(int(control.Fd()), unix.LOOP_CTL_GET_FREE)
	if err != nil {
		return nil, err
	}
	loop, err := os.OpenFile(fmt.Sprint("/dev/loop", number), os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	config := &unix.LoopConfig{Fd: uint32(backing.Fd()), Info: unix.LoopInfo64{Offset: uint64(p.Start), Sizelimit: uint64(p.Size), Flags: unix.LO_FLAGS_AUTOCLEAR}}
	if err := unix.IoctlLoopConfigure(int(loop.Fd()), config); err != nil {
		return nil, errors.Join(err, loop.Close())
	}
	return loop, nil
}

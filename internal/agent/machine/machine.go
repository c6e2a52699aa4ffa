//go:build linux

// Package machine is the real host that the agent runs on.
package machine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/rackwake/rackwake/internal/agent/disk"
	"github.com/rackwake/rackwake/internal/agent/efiboot"
	"github.com/rackwake/rackwake/internal/agent/hardware"
	"github.com/rackwake/rackwake/internal/wire"
)

const root = hardware.Root("/")

// Machine is this computer.
type Machine struct {
	// TimeSources, if set, speaks for a system that keeps time without chrony.
	TimeSources func() []wire.TimeSource

	log    *slog.Logger
	system func() wire.Inventory
	bmc    bmc
	// reading holds the paths of disks that have not answered yet.
	reading sync.Map
}

// New returns this computer. It touches nothing until it is asked to.
func New(log *slog.Logger) *Machine {
	return &Machine{log: log, system: sync.OnceValue(root.System)}
}

// Inventory describes the host as it is now.
func (m *Machine) Inventory(ctx context.Context) (wire.Inventory, error) {
	inventory := m.system()
	var err error
	if inventory.Interfaces, inventory.Routes, err = root.Network(); err != nil {
		return wire.Inventory{}, err
	}
	if inventory.Hostname, err = os.Hostname(); err != nil {
		return wire.Inventory{}, err
	}
	inventory.BMCAddress = m.bmc.address(askLocalBMC)
	inventory.Disks = m.readDisks(ctx, root.Disks())
	if inventory.Boot.MediumLost = mediumLost(); m.TimeSources != nil {
		inventory.TimeSources = m.TimeSources()
	} else {
		inventory.TimeSources = chronySources(ctx)
	}
	inventory.Fit()
	return inventory, ctx.Err()
}

// OpenDisk opens a disk so that the kernel lets nobody else mount or claim it.
func (m *Machine) OpenDisk(d wire.Disk) (disk.Device, error) {
	if err := m.stopHolders(d); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(d.Path, os.O_RDWR|os.O_EXCL, 0)
	if err != nil {
		return nil, err
	}
	size, sizeErr := file.Seek(0, io.SeekEnd)
	sectorSize, sectorErr := unix.IoctlGetUint32(int(file.Fd()), unix.BLKSSZGET)
	if err := errors.Join(sizeErr, sectorErr); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return disk.NewFile(file, size, int64(sectorSize)), nil
}

// stopHolders stops the volumes and arrays that a full system such as CoreOS
// starts by itself. Their data stays, and one that is in use refuses.
func (m *Machine) stopHolders(d wire.Disk) error {
	if d.Mounted {
		return errors.New("it has a mounted file system")
	}
	for _, holder := range root.Holders(d.Name) {
		command := exec.Command("mdadm", "--stop", "/dev/"+holder.Name)
		if holder.Mapping != "" {
			command = exec.Command("dmsetup", "remove", "--retry", "--", holder.Mapping)
		}
		m.log.Info("stopping a device that holds the disk", "device", holder.Name, "disk", d.ID)
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("%s holds it and cannot be stopped (%w: %s)", holder.Name, err, strings.TrimSpace(string(output)))
		}
	}
	return nil
}

// Reboot starts the installed disk. It returns only if the kernel refuses.
func (m *Machine) Reboot(_ context.Context, installed wire.Disk) error {
	if m.system().Boot.CurrentBootMode != "uefi" {
		m.ejectBootMedium()
	} else if err := preferDisk(installed); err != nil {
		// The firmware may well find the disk by itself.
		m.log.Warn("cannot set the boot order", "error", err)
		m.ejectBootMedium()
	}
	// The live system keeps nothing, so there are no services worth stopping.
	unix.Sync()
	return fmt.Errorf("cannot reboot: %w; reset the host by hand", unix.Reboot(unix.LINUX_REBOOT_CMD_RESTART))
}

func preferDisk(d wire.Disk) error {
	file, err := os.Open(d.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	table, err := disk.ReadTable(file, d.SizeBytes, d.SectorSize)
	if err != nil {
		return err
	}
	return efiboot.Prefer(efiboot.Dir, table, d.SectorSize)
}

// ejectBootMedium is all that can be done about firmware that tries the CD first.
func (m *Machine) ejectBootMedium() {
	const cdromEject = 0x5309
	for _, d := range root.Disks() {
		if d.DriveType != wire.DriveODD || readDisk(&d) != nil || !d.BootMedium {
			continue
		}
		file, err := os.OpenFile(d.Path, os.O_RDONLY|unix.O_NONBLOCK, 0)
		if err == nil {
			err = errors.Join(unix.IoctlSetInt(int(file.Fd()), cdromEject, 0), file.Close())
		}
		if err != nil {
			m.log.Warn("cannot eject the discovery image", "drive", d.Path, "error", err)
		}
	}
}

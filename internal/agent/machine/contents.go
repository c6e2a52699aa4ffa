//go:build linux

package machine

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rackwake/rackwake/internal/agent/disk"
	"github.com/rackwake/rackwake/internal/wire"
)

const (
	diskPatience  = 15 * time.Second
	parallelReads = 32
)

var discoveryVolumes = []string{wire.ImageVolumeID, "rhcos-", "scos-", "fedora-coreos-"}

// readDisks adds what each disk holds. One that fails or hangs, as a dead path
// to a SAN does, is listed with an unknown type, so that it is never chosen and
// never looks blank.
func (m *Machine) readDisks(ctx context.Context, disks []wire.Disk) []wire.Disk {
	var readers sync.WaitGroup
	slots := make(chan struct{}, parallelReads)
	for i := range disks {
		if disks[i].SizeBytes == 0 || disks[i].DriveType == wire.DriveFDD {
			continue
		}
		slots <- struct{}{}
		readers.Go(func() {
			defer func() { <-slots }()
			if read, ok := m.readInTime(ctx, disks[i]); ok {
				disks[i] = read
			} else if disks[i].DriveType != wire.DriveODD {
				disks[i].DriveType = wire.DriveUnknown
			}
		})
	}
	readers.Wait()
	return disks
}

func (m *Machine) readInTime(ctx context.Context, d wire.Disk) (wire.Disk, bool) {
	path := d.Path
	if _, stuck := m.reading.Load(path); stuck {
		return d, false
	}
	done := make(chan error, 1)
	go func() { done <- readDisk(&d) }()
	select {
	case err := <-done:
		return d, err == nil
	case <-ctx.Done():
	case <-time.After(diskPatience):
		m.log.Warn("a disk does not answer", "disk", path)
		m.reading.Store(path, true)
		go func() {
			<-done
			m.reading.Delete(path)
		}()
	}
	return wire.Disk{}, false
}

func readDisk(d *wire.Disk) error {
	// Without O_NONBLOCK, opening a CD drive closes its tray.
	file, err := os.OpenFile(d.Path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if !d.Mounted {
		// The kernel keeps what it has read for as long as anything, such as multipathd, has the disk open.
		_ = unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED) // It fails only for a pipe.
	}
	const descriptorAt, volumeIDAt = 32768, 40
	descriptor := make([]byte, volumeIDAt+32)
	if _, err := file.ReadAt(descriptor, descriptorAt); err == nil && string(descriptor[1:6]) == "CD001" {
		d.BootMedium = slices.ContainsFunc(discoveryVolumes, func(name string) bool {
			return strings.HasPrefix(string(descriptor[volumeIDAt:]), name)
		})
	}
	if d.DriveType == wire.DriveODD {
		return nil
	}
	return disk.Inspect(file, d)
}

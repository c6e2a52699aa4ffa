package sim

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/rackwake/rackwake/internal/agent/disk"
	"github.com/rackwake/rackwake/internal/agent/seedfs"
	"github.com/rackwake/rackwake/internal/wire"
)

// Machine is a simulated host. A disk has no file until it is first written,
// and until then it shows what the given inventory said of it.
type Machine struct {
	dir string
	// identity keeps apart the files of machines that share a directory.
	identity  string
	inventory wire.Inventory

	mu   sync.Mutex
	open map[string]bool
}

// NewMachine returns a machine whose disks are files under dir. It finds the
// files of an earlier run with the same inventory.
func NewMachine(inv wire.Inventory, dir string) (*Machine, error) {
	m := &Machine{dir: dir, inventory: inv.Clone(), open: map[string]bool{}}
	complete(&m.inventory)
	m.identity = inv.SystemVendor.UUID + inv.SystemVendor.SerialNumber + inv.SystemVendor.BoardSerial
	for _, nic := range inv.Interfaces {
		m.identity += nic.MACAddress
	}
	for i, d := range m.inventory.Disks {
		if slices.ContainsFunc(m.inventory.Disks[:i], func(other wire.Disk) bool { return other.ID == d.ID && other.Path == d.Path }) {
			return nil, fmt.Errorf("the inventory lists disk %s twice", d.ID)
		}
		if d.SizeBytes < 0 || d.SectorSize != 512 && d.SectorSize != 4096 {
			return nil, fmt.Errorf("disk %s needs a size of zero or more, and sectors of 512 or 4096 bytes", d.ID)
		}
		// Such a disk reads as blank, and a digest of other contents could never match.
		m.inventory.Disks[i].TableDigest = ""
	}
	return m, nil
}

// DiskPath returns the file of the disk with this inventory ID. It may not exist yet.
func (m *Machine) DiskPath(id string) string {
	sum := sha256.Sum256([]byte(m.identity + "\x00" + id))
	return filepath.Join(m.dir, fmt.Sprintf("disk-%x.img", sum[:10]))
}

// Inventory returns the machine, with tables and receipts read from its files.
func (m *Machine) Inventory(context.Context) (wire.Inventory, error) {
	inv := m.inventory.Clone()
	for i := range inv.Disks {
		d := &inv.Disks[i]
		if err := m.readDisk(d, func(r io.ReaderAt) error { return disk.Inspect(r, d) }); err != nil {
			return wire.Inventory{}, err
		}
	}
	return inv, nil
}

// readDisk calls read if the disk has a file.
func (m *Machine) readDisk(d *wire.Disk, read func(io.ReaderAt) error) error {
	f, err := os.Open(m.DiskPath(d.ID))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	if err := read(paddedFile{f}); err != nil {
		return fmt.Errorf("simulated disk %s: %w", f.Name(), err)
	}
	return nil
}

// OpenDisk opens a disk, for one user at a time.
func (m *Machine) OpenDisk(d wire.Disk) (disk.Device, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.open[d.ID] {
		return nil, errors.New("it is in use")
	}
	device := &lazyDisk{machine: m, disk: d}
	if _, err := os.Stat(m.DiskPath(d.ID)); err == nil {
		if err := device.create(); err != nil {
			return nil, err
		}
	}
	m.open[d.ID] = true
	return device, nil
}

// EditFiles edits a folder beside the disk's file, since a real mount needs
// root. The folder starts with the one boot entry of a CoreOS image.
func (m *Machine) EditFiles(device disk.Device, _ disk.Partition, edit func(*os.Root) error) error {
	own, ok := device.(*lazyDisk)
	if !ok {
		return errors.New("the disk is not one of this machine's")
	}
	dir := m.bootDir(own.disk.ID)
	entries := filepath.Join(dir, "loader/entries")
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(entries, 0o700), os.WriteFile(entries+"/simulated.conf", []byte("options rw\n"), 0o600)); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return edit(root)
}

func (m *Machine) bootDir(id string) string { return m.DiskPath(id) + ".boot" }

// CoreOSInstaller returns nothing: a simulated host runs no other program.
func (m *Machine) CoreOSInstaller() string { return "" }

// Reboot returns at once: what the installed system does is up to the caller.
func (m *Machine) Reboot(context.Context, wire.Disk) error { return nil }

// BootFiles returns the first-boot data on the installed disk, by file name, or
// nil if no disk has a complete receipt. Of several, the one written last boots.
func (m *Machine) BootFiles() (map[string][]byte, error) {
	inv, err := m.Inventory(context.Background())
	if err != nil {
		return nil, err
	}
	var installed *wire.Disk
	var newest fs.FileInfo
	for i, d := range inv.Disks {
		info, err := os.Stat(m.DiskPath(d.ID))
		if err == nil && d.Receipt != nil && d.Receipt.Complete && (newest == nil || info.ModTime().After(newest.ModTime())) {
			installed, newest = &inv.Disks[i], info
		}
	}
	if installed == nil {
		return nil, nil
	}
	var files map[string][]byte
	err = m.readDisk(installed, func(r io.ReaderAt) error {
		table, err := disk.ReadTable(r, installed.SizeBytes, installed.SectorSize)
		if err != nil {
			return err
		}
		var last disk.Partition
		for _, p := range table.Partitions {
			if p.Start > last.Start {
				last = p
			}
		}
		if files, err = seedfs.Read(io.NewSectionReader(r, last.Start, last.Size)); err != nil && last.Label != disk.SeedLabel {
			files, err = readFolder(m.bootDir(installed.ID))
		}
		return err
	})
	return files, err
}

func readFolder(dir string) (map[string][]byte, error) {
	files := map[string][]byte{}
	return files, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[entry.Name()], err = os.ReadFile(path)
		}
		return err
	})
}

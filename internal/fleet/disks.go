package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/internal/wire"
)

// Disk returns the disk that an install writes, or nil.
func (h *Host) Disk() *wire.Disk {
	if i := slices.IndexFunc(h.Inventory.Disks, func(d wire.Disk) bool { return d.HasID(h.Agent.Status.InstallationDiskID) }); i >= 0 {
		return &h.Inventory.Disks[i]
	}
	return nil
}

// FindDisk takes a disk's ID, path, name or serial number, if that means one disk. A RAID controller's volumes may share a serial number.
func (h *Host) FindDisk(text string) (found *wire.Disk, err error) {
	var names, matches []string
	for i := range h.Inventory.Disks {
		disk := &h.Inventory.Disks[i]
		if names = append(names, disk.Name); host.NamesDisk(text, disk) || text != "" && (disk.Name == text || disk.Serial == text) {
			found, matches = disk, append(matches, disk.Name)
		}
	}
	switch len(matches) {
	case 0:
		return nil, fmt.Errorf("%s has no disk %q; it has %s", h.Title(), text, strings.Join(names, ", "))
	case 1:
		return found, nil
	}
	return nil, fmt.Errorf("%q matches %d disks of %s; name one of %s", text, len(matches), h.Title(), strings.Join(matches, ", "))
}

// DescribeDisk tells what a disk is and what it holds now.
func DescribeDisk(disk *wire.Disk) []string {
	lines := []string{fmt.Sprintf("  %s: %s, %s, serial %s (%s)", disk.Path, Size(disk.SizeBytes), cmp.Or(disk.Model, disk.DriveType), cmp.Or(disk.Serial, "unknown"), disk.ID)}
	for _, part := range disk.Partitions {
		lines = append(lines, strings.TrimRight(fmt.Sprintf("    partition %d: %s %s %s", part.Number, Size(part.SizeBytes), part.Content, part.Label), " "))
	}
	if len(disk.Partitions) == 0 {
		lines = append(lines, "    "+host.DescribeContents(disk))
	}
	for i, line := range lines {
		lines[i] = line[:len(line)-len(strings.TrimLeft(line, " "))] + usertext.Printable(line, 400)
	}
	return lines
}

// Size spells bytes as disks' makers do.
func Size(bytes int64) string {
	if bytes < 1e9 {
		return fmt.Sprintf("%d MB", (bytes+5e5)/1e6)
	} else if bytes < 1e12 {
		return fmt.Sprintf("%d GB", (bytes+5e8)/1e9)
	}
	return fmt.Sprintf("%.1f TB", float64(bytes)/1e12)
}

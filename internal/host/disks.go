package host

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rackwake/rackwake/internal/wire"
)

var installableDrives = []string{wire.DriveHDD, wire.DriveSSD, wire.DriveMultipath, wire.DriveRAID, wire.DriveISCSI, wire.DriveFC}

const unreadableText, tooSmallText = "it cannot be read", "it is too small"

// unreadable goes by the type, which an agent withholds from such a disk. Otherwise only a mapped device that is not multipath's has none.
func unreadable(d *wire.Disk) bool {
	return d.DriveType == wire.DriveUnknown && (!strings.HasPrefix(d.Name, "dm-") || strings.HasPrefix(d.Serial, "mpath-"))
}

// OnlyUnreadable reports whether a disk with these flaws would be eligible if it answered.
func OnlyUnreadable(reasons []string) bool { return slices.Equal(reasons, []string{unreadableText}) }

// ineligibility lists why a disk, taken alone, cannot hold an install.
func ineligibility(d *wire.Disk, minBytes int64) []string {
	reasons := []string{}
	add := func(broken bool, reason string) {
		if broken {
			reasons = append(reasons, reason)
		}
	}
	if d.SizeBytes < minBytes {
		reasons = append(reasons, fmt.Sprintf("%s: it has %s and %s are needed", tooSmallText, gigabytes(d.SizeBytes), gigabytes(minBytes)))
	}
	if unreadable(d) {
		reasons = append(reasons, unreadableText)
	} else if !slices.Contains(installableDrives, d.DriveType) {
		reasons = append(reasons, fmt.Sprintf("its drive type is %s", cmp.Or(d.DriveType, wire.DriveUnknown)))
	}
	add(d.BootMedium, "it holds a discovery image")
	add(d.Mounted, "it has a mounted partition")
	add(d.ReadOnly, "it is read-only")
	add(d.MultipathMember, "it is one path of a multipath device")
	add(d.WWN == "" && d.Serial == "" && d.ByPath == "", "it has no WWN, serial number or bus path to find it by")
	return reasons
}

// disks judges a host's disks against a size.
type disks struct {
	all      []wire.Disk
	minBytes int64
}

func (s disks) reasons(d *wire.Disk) []string {
	reasons := ineligibility(d, s.minBytes)
	if other := s.twinOf(d); other != nil {
		return append(reasons, fmt.Sprintf("it has the same serial number, WWN and size as %s, so the two could be confused", other.Name))
	}
	return reasons
}

func (s disks) twinOf(d *wire.Disk) *wire.Disk {
	pin := d.Pin()
	return s.find(func(other *wire.Disk) bool { return other != d && !other.MultipathMember && pin.Identifies(other) })
}

func (s disks) eligible(d *wire.Disk) bool { return len(s.reasons(d)) == 0 }

func (s disks) find(match func(*wire.Disk) bool) *wire.Disk {
	for i := range s.all {
		if match(&s.all[i]) {
			return &s.all[i]
		}
	}
	return nil
}

// NamesDisk reports whether a user's text means this disk.
func NamesDisk(text string, d *wire.Disk) bool {
	return text != "" && (text == d.ID || text == d.ByID || text == d.Path || text == "/dev/"+d.Name || wire.IsPath(text, d.ByPath))
}

// DescribeContents says what an install would erase.
func DescribeContents(d *wire.Disk) string {
	switch {
	case unreadable(d):
		return "contents unknown, since " + unreadableText
	case len(d.Partitions) == 0 && d.TableDigest != "":
		return "no partitions, but not blank"
	case len(d.Partitions) == 0:
		return "no partitions"
	}
	var parts []string
	for _, p := range d.Partitions[:min(len(d.Partitions), 8)] {
		parts = append(parts, strings.Join(strings.Fields(fmt.Sprintf("%s %s %s", gigabytes(p.SizeBytes), p.Content, p.Label)), " "))
	}
	if more := len(d.Partitions) - len(parts); more > 0 {
		parts = append(parts, fmt.Sprintf("%d more", more))
	}
	return "partitions: " + strings.Join(parts, ", ")
}

func gigabytes(bytes int64) string {
	if bytes < 1e9 {
		return fmt.Sprintf("%d MB", bytes/1e6)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(bytes/1e8)/10), ".0") + " GB"
}

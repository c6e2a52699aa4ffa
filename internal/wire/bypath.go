package wire

import (
	"regexp"
	"slices"
	"strconv"
)

var (
	firstOnATAPort = regexp.MustCompile(`(-ata-\d+)\.0$`)
	outerPCI       = regexp.MustCompile(`pci-[0-9a-f:.]+-(pci-)`)
	highLUN        = regexp.MustCompile(`^(.*-lun-)0x([0-9a-f]{4})([0-9a-f]{4})0{8}$`)
)

// IsPath reports whether a name means the place byPath. Udev has a second name for a SATA disk.
// Older agents left Intel VMD's own address out and wrote every LUN in decimal, and users have stored those names.
func IsPath(name, byPath string) bool {
	if name == "" || name == byPath {
		return name != ""
	}
	older := outerPCI.ReplaceAllString(byPath, "$1")
	if parts := highLUN.FindStringSubmatch(older); parts != nil {
		lun, _ := strconv.ParseUint(parts[3]+parts[2], 16, 32) // The pattern allows nothing else.
		older = parts[1] + strconv.FormatUint(lun, 10)
	}
	return slices.Contains([]string{older, firstOnATAPort.ReplaceAllString(byPath, "$1")}, name)
}

// HasID reports whether the disk has this ID, or had it under an older agent.
func (d *Disk) HasID(id string) bool { return id == d.ID || d.ID == d.ByPath && IsPath(id, d.ByPath) }

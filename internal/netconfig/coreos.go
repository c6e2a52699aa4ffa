package netconfig

import (
	_ "embed"
	"fmt"
)

// Where a CoreOS system gets every host's profiles, and the script that picks its own.
const (
	ProfilesDir      = "/etc/assisted/network"
	SelectorPath     = "/usr/local/bin/rackwake-select-network"
	SelectorUnitName = "rackwake-select-network.service"
)

// SelectorUnit runs the script in the real root, for a full ISO.
const SelectorUnit = `[Unit]
Description=Choose this host's static network
DefaultDependencies=no
Wants=systemd-udev-settle.service
After=systemd-udev-settle.service local-fs.target
Before=NetworkManager.service

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/sh ` + SelectorPath + ` ` + ProfilesDir + ` /etc/NetworkManager/system-connections

[Install]
WantedBy=multi-user.target
`

// InitrdSelectorUnit runs the script in the initramfs, for a system that must
// download its root. It is linked from /etc/systemd/system/initrd.target.wants.
const InitrdSelectorUnit = `[Unit]
Description=Choose this host's static network
DefaultDependencies=no
Wants=systemd-udev-settle.service
After=systemd-udev-settle.service
Before=coreos-copy-firstboot-network.service nm-initrd.service dracut-initqueue.service

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/sh ` + SelectorPath + ` ` + ProfilesDir + ` /etc/coreos-firstboot-network
`

//go:embed select-network.sh
var selector []byte

// File is a file of a live system.
type File struct {
	Path    string
	Mode    int
	Content []byte
}

// CoreOSFiles returns each host's profiles and MAC table under ProfilesDir, and
// the script that the units run. With no host it returns nothing.
func CoreOSFiles(hosts []*Host) []File {
	if len(hosts) == 0 {
		return nil
	}
	files := []File{{Path: SelectorPath, Mode: 0o755, Content: selector}}
	for n, h := range sorted(hosts) {
		dir := fmt.Sprintf("%s/host%d/", ProfilesDir, n)
		var table []byte
		for _, nic := range h.NICs {
			table = fmt.Appendf(table, "%s=%s\n", nic.MAC, nic.Name)
		}
		files = append(files, File{Path: dir + "mac_interface.ini", Mode: 0o600, Content: table})
		for _, profile := range h.Keyfiles(nil) {
			files = append(files, File{Path: dir + profile.Name, Mode: 0o600, Content: profile.Content})
		}
	}
	return files
}

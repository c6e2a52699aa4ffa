//go:build vm

package boot

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/lab/guest"
	"github.com/rackwake/rackwake/internal/lab/netns"
	"github.com/rackwake/rackwake/internal/lab/qemu"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/wire"
)

// Each is a place on the PCI buses where servers have network cards.
const placedCards = `-device virtio-net-pci,romfile=,addr=10.0,multifunction=on -device virtio-net-pci,romfile=,addr=10.1
-device pcie-root-port,id=riser1,slot=4,chassis=1 -device e1000e,romfile=,bus=riser1
-device pcie-root-port,id=board,slot=5,chassis=2 -device virtio-net-pci,romfile=,bus=board,acpi-index=3
-device pcie-root-port,id=riser2,slot=6,chassis=3 -device x3130-upstream,id=switch,bus=riser2
-device xio3130-downstream,id=outlet,bus=switch,slot=7,chassis=4 -device virtio-net-pci,romfile=,bus=outlet
-device pcie-root-port,id=wide,slot=8,chassis=5 -device pcie-pci-bridge,id=bridge,bus=wide
-device e1000,romfile=,bus=bridge,addr=1.0,multifunction=on -device e1000,romfile=,bus=bridge,addr=1.1`

// SCSI has room for 16 characters of it.
const longModel = "Crucial_CT128MX100SSD1"

// QEMU shows a card's on-board index only with ACPI's hot plugging, and its slot's number only without.
func TestNamesAreThoseOfUdev(t *testing.T) {
	t.Run("on board", func(t *testing.T) { compareWithUdev(t, "on", "eno3") })
	t.Run("in slots", func(t *testing.T) { compareWithUdev(t, "off", "ens4") })
}

// The image has no udev, so the guest runs the one on a Debian disk, on the same devices.
func compareWithUdev(t *testing.T, acpiHotPlug, oneCard string) {
	h := newHost(t, netns.HostAddress)
	debian, login := filepath.Join(h.dir, "debian"), h.allowSSH("10.0.2.15")
	must.Succeed(t, h.guestImage(guest.Plain).WriteDisk(debian, 3<<30))
	disks := []qemu.Disk{{Path: debian, Serial: "debian"}}
	for i, bus := range []qemu.Bus{qemu.SCSI, qemu.SATA, qemu.SAS, qemu.MegaRAID, qemu.VMware} {
		disks = append(disks, qemu.Disk{Path: h.disk(string(bus), 1<<30), Bus: bus, Serial: string(bus), WWN: fmt.Sprint("0x5000c500a1b2c3d", i)})
	}
	disks = append(disks, qemu.Disk{Path: h.disk("nvme", 1<<30), Bus: qemu.NVMe})
	h.boot(qemu.Config{
		ISO: qemu.ISO{USB: true, BootIndex: 1}, Disks: disks,
		ExtraArgs: append(strings.Fields(placedCards), "-global", "ide-hd.model="+longModel, "-global", "ICH9-LPC.acpi-pci-hotplug-with-bridge-support="+acpiHotPlug),
		NICs:      []qemu.NIC{{MAC: firstMAC, Netdev: "user,ipv6=off," + login.forward}},
	})
	inventory := h.reports("of every disk and card", func(inv wire.Inventory) bool {
		return len(inv.Disks) == len(disks)+1 && len(inv.Interfaces) == 1+strings.Count(placedCards, "romfile=")
	})
	equal(t, "what mounting printed", login.run("mkdir /debian && mount -t ext4 -o ro /dev/vda2 /debian && for d in sys proc dev; do mount --bind /$d /debian/$d; done"), "")
	ask := func(command string) map[string]string {
		properties := map[string]string{}
		for word := range strings.FieldsSeq(login.run("chroot /debian " + command + " 2>/dev/null")) {
			name, value, _ := strings.Cut(word, "=")
			properties[name] = value
		}
		return properties
	}

	for _, d := range inventory.Disks {
		equal(t, "the path of "+d.Name, d.ByPath, "/dev/disk/by-path/"+ask("udevadm test-builtin path_id /sys/block/" + d.Name)["ID_PATH"])
		if slices.ContainsFunc(disks, func(given qemu.Disk) bool { return given.WWN != "" && given.Serial == d.Serial }) {
			equal(t, "the ID of "+d.Name, d.ByID, "/dev/disk/by-id/wwn-"+ask("/lib/udev/scsi_id --export --whitelisted " + d.Path)["ID_WWN_WITH_EXTENSION"])
		} else if d.HCTL != "" && !d.BootMedium {
			t.Errorf("%s has the serial number %q", d.Name, d.Serial)
		}
	}
	equal(t, "the SATA disk's model", find(t, inventory.Disks, func(d wire.Disk) bool { return d.Serial == string(qemu.SATA) }).Model, longModel)
	find(t, inventory.Interfaces, func(card wire.Interface) bool { return card.Name == oneCard })
	for _, card := range inventory.Interfaces {
		names := ask("udevadm test-builtin net_id /sys/class/net/" + card.Name)
		equal(t, "the name of the card "+card.MACAddress, card.Name, cmp.Or(names["ID_NET_NAME_ONBOARD"], names["ID_NET_NAME_SLOT"], names["ID_NET_NAME_PATH"]))
	}
}

//go:build vm

package boot

import (
	"os"
	"slices"
	"testing"

	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/agent/disk"
	"github.com/rackwake/rackwake/internal/lab/netns"
	"github.com/rackwake/rackwake/internal/lab/qemu"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/internal/wire"
)

const joinPaths = `
  printf 'defaults {\nuser_friendly_names yes\nfind_multipaths yes\n}\n' >/etc/multipath.conf
  systemctl start multipathd
  until [ -e /dev/mapper/mpatha-part4 ]; do sleep 1; done
`

// The daemon keeps each path open, and the maps of the old partitions hold the device.
func TestAMultipathDeviceIsErasedAndInstalled(t *testing.T) {
	h := newHost(t, netns.HostAddress)
	image := h.coreOSShapedImage()
	used := slices.Concat(image, make([]byte, 16<<20))
	copy(used[disk.ReceiptOffset:], disk.EncodeReceipt(wire.Receipt{Attempt: "eeeeeeeeeeeeeeeeeeeeeeeeeeeeeeee", Complete: true}))
	path := qemu.Disk{Path: h.dir + "/lun", Bus: qemu.SCSI, Serial: "lun", WWN: "0x5000c500a1b2c3d4", Shared: true}
	must.Succeed(t, os.WriteFile(path.Path, used, 0o600))
	h.startFullSystem(joinPaths, path, path)
	count := func(inv wire.Inventory, match func(wire.Disk) bool) int {
		return len(slices.DeleteFunc(slices.Clone(inv.Disks), func(d wire.Disk) bool { return !match(d) }))
	}
	isDevice := func(d wire.Disk) bool { return d.DriveType == wire.DriveMultipath }
	hasReceipt := func(d wire.Disk) bool { return d.Receipt != nil }

	inventory := h.reports("of the device", func(inv wire.Inventory) bool { return count(inv, isDevice) == 1 })
	device := find(t, inventory.Disks, isDevice)
	equal(t, "the device's serial number", device.Serial, "mpath-35000c500a1b2c3d4")
	equal(t, "the number of paths", count(inventory, func(d wire.Disk) bool { return d.MultipathMember && d.WWN == path.WWN }), 2)
	equal(t, "the number of receipts", count(inventory, hasReceipt), 3)

	h.hub.Update(func(s *agenttest.HubState) {
		s.Desired.Erase = &wire.Erasure{ID: "one", Method: wire.EraseSignatures, Disks: []wire.DiskPin{device.Pin()}}
	})
	equal(t, "the erasure's error", h.hears("the erasure's end", func(s agenttest.HubState) bool { return len(s.EraseResults) > 0 }).EraseResults[0].Error, "")
	inventory = h.reports("of the erased device", func(inv wire.Inventory) bool { return !hasReceipt(find(t, inv.Disks, isDevice)) })
	equal(t, "the number of receipts after the erasure", count(inventory, hasReceipt), 0)

	offer := &wire.Offer{Attempt: attempt, Disk: new(find(t, inventory.Disks, isDevice)).Pin(), Image: h.serve(image), FirstBoot: wire.FirstBootIgnition}
	h.hub.Update(func(s *agenttest.HubState) {
		s.Grant.Files, s.Desired.Install = []wire.File{{Name: wire.IgnitionFile, Content: []byte("{}")}}, offer
	})
	h.finishesInstall()
	equal(t, "the boot entry", testenv.Run(t, "debugfs", "-R", "cat /loader.1/entries/ostree-1.conf", path.Path+"?offset=1048576"),
		"title CoreOS\noptions mitigations=auto rw $ignition_firstboot rd.multipath=default root=/dev/disk/by-label/dm-mpath-root rw\nlinux /vmlinuz\n")
	testenv.Run(t, "e2fsck", "-fn", path.Path+"?offset=1048576")
}

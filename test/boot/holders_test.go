//go:build vm

package boot

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/lab/guest"
	"github.com/rackwake/rackwake/internal/lab/netns"
	"github.com/rackwake/rackwake/internal/lab/qemu"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/wire"
)

const runAgentAfter = `runcmd:
- |
  exec >/dev/ttyS0 2>&1
  set -e
  trap 'poweroff --force' EXIT%s
  udevadm settle
  curl -fsS -o /root/agent %s -o /root/config %s
  chmod +x /root/agent
  echo the disks are ready
  /root/agent run --config /root/config
`

// startFullSystem runs the agent on Debian, in place of CoreOS, which starts the volumes and arrays that it finds.
func (h *host) startFullSystem(commands string, more ...qemu.Disk) {
	t := h.t
	t.Helper()
	_, _, agent := artefacts(t, h.baseImage())
	config := must.Get(json.Marshal(h.hub.Config))(t)
	disks := must.Get(h.guestImage(guest.Live).Disks(h.ctx, h.dir, 3<<30, "live", fmt.Sprintf(runAgentAfter, commands, h.serve(agent).URL, h.serve(config).URL)))(t)
	h.start(qemu.Config{Disks: append(disks, more...), NICs: []qemu.NIC{{MAC: firstMAC}}, ExtraArgs: []string{"-no-reboot"}})
	h.shows("the disks are ready")
}

// A firmware RAID is a container and a volume. Here the container has the lower number.
const buildVolumes = `
  cd /dev/disk/by-id
  mdadm --create /dev/md1 --run --bitmap internal --assume-clean --level 1 --raid-devices 2 virtio-mirror-a virtio-mirror-b
  vgcreate old /dev/md1
  lvcreate --size 16M --name root old
  lvcreate --size 8M --snapshot --name before old/root
  mdadm --create /dev/md2 --run --metadata ddf --raid-devices 2 virtio-firmware-a virtio-firmware-b
  mdadm --create /dev/md3 --run --assume-clean --level 1 --raid-devices 2 /dev/md2
  pvcreate "$PWD/virtio-spare"
  vgcreate busy "$PWD/virtio-swap"
  lvcreate --size 16M --name swap busy
  mkswap /dev/busy/swap
  swapon /dev/busy/swap
`

func TestVolumesAndArraysGiveWayUnlessInUse(t *testing.T) {
	h := newHost(t, netns.HostAddress)
	var disks []qemu.Disk
	idle, paths := []string{"mirror-a", "mirror-b", "firmware-a", "firmware-b"}, map[string]string{}
	for _, serial := range append(idle, "spare", "swap") {
		paths[serial] = h.disk(serial, 128<<20)
		disks = append(disks, qemu.Disk{Path: paths[serial], Serial: serial})
	}
	h.startFullSystem(buildVolumes, disks...)
	inventory := h.reports("of the volumes", func(inv wire.Inventory) bool {
		return slices.ContainsFunc(inv.Disks, func(d wire.Disk) bool { return d.DriveType == wire.DriveLVM })
	})
	erase := func(id string, serials ...string) wire.EraseResult {
		erasure := &wire.Erasure{ID: id, Method: wire.EraseSignatures}
		for _, serial := range serials {
			erasure.Disks = append(erasure.Disks, new(find(t, inventory.Disks, func(d wire.Disk) bool { return d.Serial == serial })).Pin())
		}
		h.hub.Update(func(s *agenttest.HubState) { s.Desired.Erase = erasure })
		// The host repeats the last result until it hears of the next erasure.
		own := func(r wire.EraseResult) bool { return r.ID == id }
		return find(t, h.hears("the erasure's end", func(s agenttest.HubState) bool { return slices.ContainsFunc(s.EraseResults, own) }).EraseResults, own)
	}
	marked := func(serial string) bool {
		data := must.Get(os.ReadFile(paths[serial]))(t)
		return len(bytes.Trim(slices.Concat(data[:1<<20], data[len(data)-1<<20:]), "\x00")) > 0
	}

	equal(t, "the error for idle disks", erase("one", idle...).Error, "")
	must.Contain(t, erase("two", "spare", "swap").Error, "holds it and cannot be stopped")
	for serial := range paths {
		equal(t, "whether "+serial+" is still marked", marked(serial), !slices.Contains(idle, serial))
	}
}

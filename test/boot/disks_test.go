//go:build vm

package boot

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/lab/netns"
	"github.com/rackwake/rackwake/internal/lab/qemu"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/internal/wire"
)

// coreOSShapedImage has the boot partition of a CoreOS metal image, and nothing to start.
func (h *host) coreOSShapedImage() []byte {
	t, tree, path := h.t, h.t.TempDir(), h.disk("metal.raw", 48<<20)
	must.Succeed(t, os.MkdirAll(filepath.Join(tree, "loader.1/entries"), 0o755))
	must.Succeed(t, os.Symlink("loader.1", filepath.Join(tree, "loader")))
	must.Succeed(t, os.WriteFile(filepath.Join(tree, "loader.1/entries/ostree-1.conf"), []byte("title CoreOS\noptions mitigations=auto rw $ignition_firstboot\nlinux /vmlinuz\n"), 0o644))
	testenv.Run(t, "sgdisk", "-n", "3:1M:+32M", "-c", "3:boot", "-n", "4:0:+8M", "-c", "4:root", path)
	testenv.Run(t, "mke2fs", "-q", "-t", "ext4", "-L", "boot", "-d", tree, "-E", "offset=1048576,nodiscard", path, "32M")
	data, err := os.ReadFile(path)
	must.Succeed(t, err)
	return data
}

func TestEraseAndThenInstallWithIgnition(t *testing.T) {
	h := newHost(t, netns.HostAddress)
	used := slices.Concat(agenttest.Image(t, 512), bytes.Repeat([]byte{0xa5}, 6<<20))
	paths := map[string]string{"root": h.disk("root", 256<<20)}
	disks := []qemu.Disk{{Path: paths["root"], Serial: "root"}}
	for name, bus := range map[string]qemu.Bus{"scrap-sata": qemu.SATA, "scrap-nvme": qemu.NVMe, "kept": qemu.SCSI} {
		paths[name] = filepath.Join(h.dir, name)
		must.Succeed(t, os.WriteFile(paths[name], used, 0o600))
		disks = append(disks, qemu.Disk{Path: paths[name], Serial: name, Bus: bus})
	}
	h.boot(qemu.Config{ISO: qemu.ISO{BootIndex: 1}, Disks: disks, NICs: []qemu.NIC{{MAC: firstMAC}}, ExtraArgs: []string{"-no-reboot"}})
	inventory := h.reports("of all disks", func(inv wire.Inventory) bool { return len(inv.Disks) == 5 })
	pin := func(serial string) wire.DiskPin {
		d := find(t, inventory.Disks, func(d wire.Disk) bool { return d.Serial == serial })
		return d.Pin()
	}

	h.hub.Update(func(s *agenttest.HubState) {
		s.Desired.Erase = &wire.Erasure{ID: "one", Method: wire.EraseOverwrite, Disks: []wire.DiskPin{pin("scrap-sata"), pin("scrap-nvme")}}
	})
	result := h.hears("the erasure's end", func(s agenttest.HubState) bool { return len(s.EraseResults) > 0 }).EraseResults[0]
	equal(t, "the result", fmt.Sprint(result), fmt.Sprint(wire.EraseResult{ID: "one", Erased: []string{pin("scrap-sata").ID, pin("scrap-nvme").ID}}))

	const config, profile = `{"ignition":{"version":"3.2.0"}}`, "[connection]\nid=eth0\n"
	image := h.serve(h.coreOSShapedImage())
	h.hub.Update(func(s *agenttest.HubState) {
		s.Grant.Files = []wire.File{{Name: wire.IgnitionFile, Content: []byte(config)}, {Name: "eth0.nmconnection", Content: []byte(profile)}}
		s.Desired.Install = &wire.Offer{
			Attempt: attempt, Disk: pin("root"), Image: image, FirstBoot: wire.FirstBootIgnition,
			InstallerArgs: []string{"--append-karg", "console=ttyS1", "--delete-karg", "mitigations=auto", "-n"},
		}
	})
	h.finishesInstall()
	h.hears("the log", func(s agenttest.HubState) bool { return strings.Contains(s.Log, "the disk is written") })
	select {
	case <-h.vm.Done():
	case <-h.ctx.Done():
		t.Fatal("the host did not reboot")
	}

	boot := paths["root"] + "?offset=1048576"
	testenv.Run(t, "e2fsck", "-fn", boot)
	equal(t, "the config", testenv.Run(t, "debugfs", "-R", "cat /ignition/config.ign", boot), config)
	equal(t, "the profile", testenv.Run(t, "debugfs", "-R", "cat /coreos-firstboot-network/eth0.nmconnection", boot), profile)
	equal(t, "the boot entry", testenv.Run(t, "debugfs", "-R", "cat /loader.1/entries/ostree-1.conf", boot), "title CoreOS\noptions rw $ignition_firstboot console=ttyS1\nlinux /vmlinuz\n")
	equal(t, "whether the config is private", strings.Contains(testenv.Run(t, "debugfs", "-R", "stat /ignition/config.ign", boot), "0600"), true)
	equal(t, "whether the GPT is sound", strings.Contains(testenv.Run(t, "sgdisk", "--verify", paths["root"]), "No problems found"), true)
	for name, want := range map[string][]byte{"scrap-sata": make([]byte, len(used)), "scrap-nvme": make([]byte, len(used)), "kept": used} {
		got, err := os.ReadFile(paths[name])
		must.Succeed(t, err)
		equal(t, "whether disk "+name+" holds what it should", bytes.Equal(got, want), true)
	}
}

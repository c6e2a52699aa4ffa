//go:build vm

package boot

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/lab/netns"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/internal/wire"
)

// It needs Debian's qemu-system-arm and qemu-efi-aarch64, which no other test does.
func TestARM64Boots(t *testing.T) {
	h := newHost(t, netns.HostAddress)
	if h.image = os.Getenv("RACKWAKE_DISCOVERY_IMAGE_AARCH64"); h.image == "" {
		t.Skip("set RACKWAKE_DISCOVERY_IMAGE_AARCH64 to an image built with --arch aarch64")
	}
	console := filepath.Join(h.dir, "console.log")
	machine := exec.CommandContext(h.ctx, testenv.Tool(t, "qemu-system-aarch64"),
		"-machine", "virt", "-cpu", "cortex-a57", "-m", "1024", "-nodefaults", "-display", "none", "-serial", "file:"+console,
		"-bios", "/usr/share/qemu-efi-aarch64/QEMU_EFI.fd", "-uuid", systemUUID, "-device", "virtio-rng-pci",
		"-device", "virtio-scsi-pci", "-drive", "if=none,id=iso,format=raw,readonly=on,file="+h.overlaid(), "-device", "scsi-cd,drive=iso,bootindex=1",
		"-netdev", "user,id=net,ipv6=off", "-device", "virtio-net-pci,netdev=net,romfile=,mac="+firstMAC)
	machine.Stderr = t.Output()
	must.Succeed(t, machine.Start())
	shown := func() string {
		text, _ := os.ReadFile(console) // QEMU may not have made it yet.
		return string(text)
	}
	t.Cleanup(func() {
		_, _ = machine.Process.Kill(), machine.Wait()
		if t.Failed() {
			t.Logf("the console showed:\n%s", shown())
		}
	})
	inventory := h.reports("of the boot medium", func(inv wire.Inventory) bool {
		return slices.ContainsFunc(inv.Disks, func(d wire.Disk) bool { return d.BootMedium })
	})
	equal(t, "the architecture", inventory.CPU.Architecture, "aarch64")
	equal(t, "the boot mode", inventory.Boot.CurrentBootMode, "uefi")
	h.eventually("the console", func() bool { return strings.Contains(shown(), "lab/"+systemUUID) })
}

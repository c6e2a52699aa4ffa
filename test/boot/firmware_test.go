//go:build vm

package boot

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/image"
	"github.com/rackwake/rackwake/internal/lab/netns"
	"github.com/rackwake/rackwake/internal/lab/qemu"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/wire"
)

const (
	systemUUID = "4c4c4544-0042-3510-8054-b4c04f4d3232"
	firstMAC   = "52:54:00:aa:00:01"
	secondMAC  = "52:54:00:aa:00:02"
)

func TestImageIsSmall(t *testing.T) {
	info, err := os.Stat(newHost(t, netns.HostAddress).baseImage())
	must.Succeed(t, err)
	t.Logf("the image has %.1f MiB", float64(info.Size())/(1<<20))
	if info.Size() > image.MaxSize {
		t.Errorf("the image has %d bytes, over %d", info.Size(), image.MaxSize)
	}
}

func TestEveryFirmwareAndMediumBoots(t *testing.T) {
	for _, c := range []struct {
		name     string
		firmware qemu.Firmware
		usb      bool
		mode     string
	}{
		{"BIOS CD", qemu.BIOS, false, "bios"},
		{"BIOS USB", qemu.BIOS, true, "bios"},
		{"UEFI CD", qemu.UEFI, false, "uefi"},
		{"UEFI USB", qemu.UEFI, true, "uefi"},
		{"Secure Boot CD", qemu.SecureBoot, false, "uefi"},
		{"Secure Boot USB", qemu.SecureBoot, true, "uefi"},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := newHost(t, netns.HostAddress)
			h.arguments = []string{"BOOTIF=01-52-54-00-aa-00-01"}
			h.boot(qemu.Config{Firmware: c.firmware, UUID: systemUUID, ISO: qemu.ISO{USB: c.usb}, NICs: []qemu.NIC{{MAC: firstMAC}}})
			inventory := h.reports("of the boot medium", func(inv wire.Inventory) bool {
				return slices.ContainsFunc(inv.Disks, func(d wire.Disk) bool { return d.BootMedium })
			})
			equal(t, "the boot", inventory.Boot, wire.Boot{
				CurrentBootMode: c.mode, SecureBoot: c.firmware == qemu.SecureBoot,
				DeviceType: "ephemeral", PXEInterface: "01-52-54-00-aa-00-01",
			})
			equal(t, "whether the medium is a CD", inventory.Disks[0].DriveType == wire.DriveODD, !c.usb)
			h.shows("Agent:      lab/" + systemUUID)
		})
	}
}

func TestInventoryAndConsole(t *testing.T) {
	h := newHost(t, netns.HostAddress)
	used := h.disk("used", 3<<30)
	file, err := os.OpenFile(used, os.O_WRONLY, 0)
	must.Succeed(t, err)
	_, err = file.Write(agenttest.Image(t, 512))
	must.Succeed(t, err)
	must.Succeed(t, file.Close())
	h.boot(qemu.Config{
		UUID: systemUUID, Serial: "SN 42", Manufacturer: "Example, Inc.", Product: "R640", CPUs: 2, MemoryMiB: 768,
		ISO: qemu.ISO{BootIndex: 1},
		Disks: []qemu.Disk{
			{Path: used, Serial: "virtio-1"},
			{Path: h.disk("scsi", 4<<30), Bus: qemu.SCSI, Serial: "scsi-1", WWN: "0x5000c500a1b2c3d4", SectorSize: 4096},
			{Path: h.disk("nvme", 5<<30), Bus: qemu.NVMe, Serial: "nvme-1"},
			{Path: h.disk("sata", 6<<30), Bus: qemu.SATA, Serial: "sata-1", WWN: "0x5000c500a1b2c3d5"},
		},
		NICs: []qemu.NIC{
			{MAC: firstMAC, Model: "e1000e", Netdev: "user,ipv6=off,hostname=node-7"},
			{MAC: secondMAC, Netdev: "user,ipv6=off,net=10.0.3.0/24"},
		},
		// A clock that is years out must not keep the host from the hub.
		ExtraArgs: []string{"-device", "bochs-display", "-rtc", "base=2011-01-01"},
	})
	inventory := h.reports("of five disks, two addresses and the name node-7", func(inv wire.Inventory) bool {
		return len(inv.Disks) == 5 && len(inv.Interfaces) == 2 && len(inv.Interfaces[0].IPv4Addresses)+len(inv.Interfaces[1].IPv4Addresses) == 2 &&
			inv.Hostname == "node-7"
	})
	equal(t, "the vendor", inventory.SystemVendor, wire.SystemVendor{SerialNumber: "SN 42", ProductName: "R640", Manufacturer: "Example, Inc.", Virtual: true, UUID: systemUUID})
	equal(t, "the CPU count", inventory.CPU.Count, 2)
	equal(t, "the architecture", inventory.CPU.Architecture, "x86_64")
	equal(t, "the memory", inventory.Memory.PhysicalBytes, 768<<20)
	equal(t, "the GPU's vendor", find(t, inventory.GPUs, func(g wire.GPU) bool { return g.DeviceID == "1111" }).VendorID, "1234")

	nic := find(t, inventory.Interfaces, func(n wire.Interface) bool { return n.MACAddress == firstMAC })
	equal(t, "the address", strings.Join(nic.IPv4Addresses, " "), "10.0.2.15/24")
	equal(t, "the speed", nic.SpeedMbps, 1000)
	equal(t, "the name's form", nic.Name[:5], "enp0s")
	h.reports("of the default route", hasRoute(func(r wire.Route) bool {
		return r.Metric > 0 && r == wire.Route{Destination: "0.0.0.0/0", Gateway: "10.0.2.2", Interface: nic.Name, Metric: r.Metric}
	}))

	for _, want := range []struct {
		serial, wwn, pathEnd string
		size, sector         int64
		partitioned          bool
	}{
		{"virtio-1", "", ".0", 3 << 30, 512, true},
		{"scsi-1", "0x5000c500a1b2c3d4", ".0-scsi-0:0:0:0", 4 << 30, 4096, false},
		{"nvme-1", "", ".0-nvme-1", 5 << 30, 512, false},
		{"sata-1", "0x5000c500a1b2c3d5", "1f.2-ata-5.0", 6 << 30, 512, false},
	} {
		d := find(t, inventory.Disks, func(d wire.Disk) bool { return d.Serial == want.serial })
		if d.WWN != want.wwn || d.SizeBytes != want.size || d.SectorSize != want.sector || (len(d.Partitions) > 0) != want.partitioned ||
			!strings.HasPrefix(d.ByPath, "/dev/disk/by-path/pci-0000:00:") || !strings.HasSuffix(d.ByPath, want.pathEnd) {
			t.Errorf("got %+v, want %+v", d, want)
		}
	}

	h.hub.Update(func(s *agenttest.HubState) {
		s.Desired.State, s.Desired.StateInfo = "known-unbound", "Waiting for \x1b[2Japproval"
	})
	for _, line := range []string{"Hub:        " + h.hub.Config.HubURL, nic.Name + " " + firstMAC + " 10.0.2.15/24", "State:      known-unbound - Waiting for"} {
		h.shows(line)
	}
	raw, err := os.ReadFile(h.vm.ConsolePath())
	must.Succeed(t, err)
	equal(t, "whether the hub's text cleared the screen", strings.Contains(string(raw), "\x1b[2Japproval"), false)
}

func TestImageWithoutAHubSaysSo(t *testing.T) {
	h := newHost(t, netns.HostAddress)
	h.boot(qemu.Config{ISO: qemu.ISO{Path: h.baseImage()}})
	h.shows("Last error: this image belongs to no hub")
}

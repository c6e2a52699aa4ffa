// Package sim is fake hardware for the real agent: an inventory, and disks
// that are sparse files.
package sim

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/rackwake/rackwake/internal/wire"
)

var server = wire.Inventory{
	BMCAddress: "192.0.2.1",
	Memory:     wire.Memory{PhysicalBytes: 256 << 30, UsableBytes: 251 << 30},
	CPU: wire.CPU{
		Count: 64, ClockMegahertz: 2600, ModelName: "Simulated 32-Core Processor", Architecture: "x86_64",
		Flags: []string{"aes", "avx", "avx2", "lm", "sse4_2", "vmx"},
	},
	Boot:         wire.Boot{CurrentBootMode: "uefi", DeviceType: "ephemeral"},
	SystemVendor: wire.SystemVendor{Manufacturer: "Rackwake", ProductName: "Simulated Server"},
	Interfaces: []wire.Interface{
		{Name: "eth0", IPv4Addresses: []string{"10.0.0.2/8"}, Flags: []string{"up", "broadcast", "multicast", "running"}, HasCarrier: true, MTU: 1500, SpeedMbps: 25000},
		{Name: "eth1", Flags: []string{"up", "broadcast", "multicast"}, MTU: 1500},
	},
	Disks: []wire.Disk{
		{Name: "sda", ByPath: "/dev/disk/by-path/pci-0000:00:17.0-ata-1.0", HCTL: "0:0:0:0", DriveType: wire.DriveSSD, Vendor: "ATA", Model: "Simulated SSD", SizeBytes: 480_103_981_056},
		{Name: "sdb", ByPath: "/dev/disk/by-path/pci-0000:00:17.0-ata-2.0", HCTL: "1:0:0:0", DriveType: wire.DriveSSD, Vendor: "ATA", Model: "Simulated SSD", SizeBytes: 1_920_383_410_176},
	},
	Routes: []wire.Route{{Destination: "0.0.0.0/0", Gateway: "10.0.0.1", Interface: "eth0"}},
}

// Inventory returns a plausible server whose identity follows from seed and index.
func Inventory(seed string, index int) wire.Inventory { return Vary(server, seed, index) }

// Vary returns the template's hardware under an identity that follows from
// seed and index: host name, serial numbers, UUID, MACs, WWNs and addresses.
// Addresses stay in their subnets, so they repeat once a subnet is full.
func Vary(template wire.Inventory, seed string, index int) wire.Inventory {
	inv := template.Clone()
	derive := func(part string, n int) []byte {
		sum := sha256.Sum256(fmt.Appendf(nil, "%q %d %s %d", seed, index, part, n))
		return sum[:]
	}
	fleet := sha256.Sum256([]byte(seed))
	// Fleets start at different addresses, so that two of them seldom meet.
	position := uint64(binary.BigEndian.Uint32(fleet[4:])) + uint64(index)

	inv.Hostname = fmt.Sprintf("sim-%x-%04d", fleet[:3], index)
	id := derive("uuid", 0)
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	inv.SystemVendor.UUID = fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16])
	inv.SystemVendor.SerialNumber = fmt.Sprintf("SIM%X", derive("serial", 0)[:7])
	inv.SystemVendor.BoardSerial = fmt.Sprintf("SIMB%X", derive("board", 0)[:7])
	if inv.BMCAddress != "" {
		inv.BMCAddress, _, _ = strings.Cut(varyAddress("172.16.0.2/12", position), "/")
	}
	if inv.BMCV6Address != "" {
		inv.BMCV6Address, _, _ = strings.Cut(varyAddress(inv.BMCV6Address+"/64", position), "/")
	}
	for i := range inv.Interfaces {
		nic := &inv.Interfaces[i]
		mac := net.HardwareAddr(derive("mac", i)[:6])
		mac[0] = mac[0]&0xfc | 0x02 // locally administered, unicast
		if nic.MACAddress != "" && strings.EqualFold(template.Boot.PXEInterface, nic.MACAddress) {
			inv.Boot.PXEInterface = mac.String()
		}
		nic.MACAddress, nic.ClientID = mac.String(), ""
		for _, addresses := range [][]string{nic.IPv4Addresses, nic.IPv6Addresses} {
			for j := range addresses {
				addresses[j] = varyAddress(addresses[j], position+uint64(j)<<20)
			}
		}
	}
	for i := range inv.Disks {
		d := &inv.Disks[i]
		nameDisk(d, i)
		d.Serial = fmt.Sprintf("SIMD%X", derive("disk", i)[:7])
		d.WWN = "0x5" + fmt.Sprintf("%x", derive("wwn", i)[:8])[1:]
		d.ByID = "/dev/disk/by-id/wwn-" + d.WWN
		d.ID = d.ByID
	}
	return inv
}

// varyAddress picks the position-th host of a subnet, after the gateway.
func varyAddress(cidr string, position uint64) string {
	prefix, err := netip.ParsePrefix(cidr)
	hostBits := min(prefix.Addr().BitLen()-prefix.Bits(), 32)
	if err != nil || hostBits < 2 {
		return cidr
	}
	raw := prefix.Masked().Addr().AsSlice()
	low := raw[len(raw)-4:]
	binary.BigEndian.PutUint32(low, binary.BigEndian.Uint32(low)+2+uint32(position%(1<<hostBits-3)))
	addr, _ := netip.AddrFromSlice(raw)
	return netip.PrefixFrom(addr, prefix.Bits()).String()
}

func nameDisk(d *wire.Disk, index int) {
	if d.Name == "" {
		d.Name = strings.TrimPrefix(d.Path, "/dev/")
	}
	if d.Name == "" {
		d.Name = fmt.Sprintf("sim%d", index)
	}
	if d.Path == "" {
		d.Path = "/dev/" + d.Name
	}
}

// complete adds what an Agent's status.inventory has no field for.
func complete(inv *wire.Inventory) {
	for i := range inv.Disks {
		d := &inv.Disks[i]
		nameDisk(d, i)
		if d.WWN == "" && d.Serial == "" && d.ByPath == "" {
			d.ByPath = fmt.Sprintf("/dev/disk/by-path/simulated-%d", i)
		}
		for _, id := range []string{d.ID, d.ByID, d.ByPath, d.Path} {
			if d.ID = id; id != "" {
				break
			}
		}
		if d.SectorSize == 0 {
			d.SectorSize = 512
		}
	}
	if slices.ContainsFunc(inv.Routes, func(r wire.Route) bool { return strings.HasSuffix(r.Destination, "/0") }) {
		return
	}
	for _, nic := range inv.Interfaces {
		for _, cidr := range slices.Concat(nic.IPv4Addresses, nic.IPv6Addresses) {
			if prefix, err := netip.ParsePrefix(cidr); err == nil && prefix.Addr().IsGlobalUnicast() {
				route := wire.Route{Destination: "::/0", Gateway: prefix.Masked().Addr().Next().String(), Interface: nic.Name}
				if prefix.Addr().Is4() {
					route.Destination = "0.0.0.0/0"
				}
				inv.Routes = append(inv.Routes, route)
				return
			}
		}
	}
	// With no address to go by, the gateway is one reserved for examples.
	route := wire.Route{Destination: "0.0.0.0/0", Gateway: "192.0.2.1"}
	if len(inv.Interfaces) > 0 {
		route.Interface = inv.Interfaces[0].Name
	}
	inv.Routes = append(inv.Routes, route)
}

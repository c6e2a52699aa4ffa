//go:build vm

package boot

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/lab/guest"
	"github.com/rackwake/rackwake/internal/lab/netns"
	"github.com/rackwake/rackwake/internal/lab/qemu"
	"github.com/rackwake/rackwake/internal/lab/trunk"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/netconfig"
	"github.com/rackwake/rackwake/internal/wire"
)

// The names are the reverse of the order in which the kernel finds the cards.
var namedCards = []netconfig.NIC{{Name: "eth1", MAC: firstMAC}, {Name: "eth0", MAC: secondMAC}}

const bondedVLAN = `
interfaces:
- name: bond0
  type: bond
  link-aggregation: {mode: active-backup, options: {miimon: 50, primary: eth0}, port: [eth0, eth1]}
- name: bond0.120
  type: vlan
  vlan: {base-iface: bond0, id: 120}
  ipv4: {enabled: true, address: [{ip: %s, prefix-length: 24}]}
routes:
  config: [{destination: 0.0.0.0/0, next-hop-address: %s, next-hop-interface: bond0.120}]
`

func parse(t *testing.T, document string, cards []netconfig.NIC) *netconfig.Host {
	t.Helper()
	parsed, err := netconfig.Parse([]byte(document), cards)
	must.Succeed(t, err)
	return parsed
}

func (h *host) carry(networks ...*netconfig.Host) {
	h.t.Helper()
	encoded, err := netconfig.Encode(networks)
	must.Succeed(h.t, err)
	h.ignition.AddFile(wire.NetworkPath, 0o600, encoded)
}

func hasAddress(address string) func(wire.Inventory) bool {
	return func(inv wire.Inventory) bool {
		return slices.ContainsFunc(inv.Interfaces, func(n wire.Interface) bool {
			return slices.Contains(n.IPv4Addresses, address) || slices.Contains(n.IPv6Addresses, address)
		})
	}
}

func (h *host) offerGuestImage(target wire.Disk, files ...wire.File) {
	h.t.Helper()
	data, err := os.ReadFile(h.guestImage(guest.Plain).Compressed)
	must.Succeed(h.t, err)
	h.hub.Update(func(s *agenttest.HubState) {
		s.Grant.Files = append(files, wire.File{Name: "meta-data", Content: []byte("instance-id: one\nlocal-hostname: worker-0\n")})
		s.Desired.Install = &wire.Offer{Attempt: attempt, Disk: target.Pin(), Image: h.serve(data), FirstBoot: wire.FirstBootCloudInit}
	})
}

// The CD is first in the machine's own order, so only the agent's boot entry starts the disk.
func TestBondedVLANWithoutDHCPSurvivesTheInstall(t *testing.T) {
	h := newHost(t, netns.HostAddress)
	own := parse(t, fmt.Sprintf(bondedVLAN, "10.0.2.77", "10.0.2.2"), namedCards)
	fleet := []*netconfig.Host{own}
	for n := 1; n < 2000; n++ {
		fleet = append(fleet, parse(t, fmt.Sprintf(bondedVLAN, fmt.Sprintf("10.1.%d.%d", n/200, n%200+2), fmt.Sprintf("10.1.%d.1", n/200)), []netconfig.NIC{
			{Name: "eth0", MAC: fmt.Sprintf("52:54:00:00:%02x:%02x", n>>8, n&0xff)}, {Name: "eth1", MAC: fmt.Sprintf("52:54:00:bb:%02x:%02x", n>>8, n&0xff)},
		}))
	}
	h.carry(fleet...)
	network, err := trunk.Start(120, firstMAC, secondMAC)
	must.Succeed(t, err)
	defer network.Close()
	config := qemu.Config{Firmware: qemu.UEFI, ISO: qemu.ISO{BootIndex: 1}, Disks: []qemu.Disk{{Path: h.disk("root", 3<<30), Serial: "root", BootIndex: 2}}}
	network.Attach(&config)
	h.boot(config)

	inventory := h.reports("of the static address", hasAddress("10.0.2.77/24"))
	var cards []string
	for _, nic := range inventory.Interfaces {
		if nic.Kind == "" {
			cards = append(cards, nic.MACAddress)
		}
	}
	equal(t, "the ports' permanent addresses", strings.Join(cards, " "), firstMAC+" "+secondMAC)
	equal(t, "whether the backup port was used", network.Forwarded(0) > 0, false)

	must.Succeed(t, h.vm.Command(h.ctx, "set_link", map[string]any{"name": "net1", "up": false}, nil))
	h.reports("of the lost link, through the other port", func(inv wire.Inventory) bool {
		return slices.ContainsFunc(inv.Interfaces, func(n wire.Interface) bool { return n.Kind == "" && n.MACAddress == secondMAC && !n.HasCarrier })
	})
	must.Succeed(t, h.vm.Command(h.ctx, "set_link", map[string]any{"name": "net1", "up": true}, nil))

	home := h.serve([]byte("reached home\n")).URL
	h.offerGuestImage(find(t, inventory.Disks, func(d wire.Disk) bool { return d.Serial == "root" }), own.CloudInit(),
		wire.File{Name: "user-data", Content: []byte("#cloud-config\nruncmd: ['curl -s --retry 20 --retry-all-errors " + home + " >/dev/ttyS0']\n")})
	h.finishesInstall()
	report, err := guest.WaitForReport(h.ctx, h.vm)
	must.Succeed(t, err)
	equal(t, "the installed system's addresses", fmt.Sprint(report.Addresses), "map[bond0.120:[10.0.2.77/24]]")
	h.shows("reached home")
}

func TestBridgeWithEverySettingAndALateCard(t *testing.T) {
	h := newHost(t, netns.HostAddress)
	const lateMAC = "52:54:00:aa:00:03"
	h.carry(parse(t, `
interfaces:
- name: br0
  type: linux-bridge
  mac-address: 02:00:00:00:00:99
  bridge:
    options: {mac-ageing-time: 77, stp: {enabled: false, priority: 4096, max-age: 12}}
    port: [{name: uplink, stp-path-cost: 55}]
  ipv4: {enabled: true, address: [{ip: 10.0.2.50, prefix-length: 24}]}
  ipv6: {enabled: true, address: [{ip: "2001:db8::50", prefix-length: 64}]}
- name: lacp
  type: bond
  mtu: 9000
  link-aggregation: {mode: 802.3ad, options: {lacp_rate: fast, xmit_hash_policy: layer3+4, updelay: 200}, port: [late]}
routes:
  config:
  - {destination: 198.51.100.0/24, next-hop-address: 10.0.2.2, next-hop-interface: br0, metric: 50, table-id: 200}
  - {destination: "::/0", next-hop-address: "fe80::1", next-hop-interface: br0}
dns-resolver: {config: {server: [10.0.2.9], search: [lab.example.com]}}
`, []netconfig.NIC{{Name: "uplink", MAC: firstMAC}, {Name: "late", MAC: lateMAC}}))
	login := h.allowSSH("10.0.2.50")
	h.boot(qemu.Config{
		NICs:      []qemu.NIC{{MAC: firstMAC, Netdev: "user,ipv6=off," + login.forward}, {MAC: secondMAC, Netdev: "user,ipv6=off,net=10.0.3.0/24"}},
		ExtraArgs: []string{"-device", "pcie-root-port,id=spare,chassis=1", "-netdev", "hubport,id=late,hubid=1"},
	})
	inventory := h.reports("of the static address", hasAddress("10.0.2.50/24"))
	spare := find(t, inventory.Interfaces, func(n wire.Interface) bool { return n.MACAddress == secondMAC })
	equal(t, "the spare card's carrier and addresses", fmt.Sprint(spare.HasCarrier, spare.IPv4Addresses), "true []")
	h.shows("interface late: no card has the MAC address " + lateMAC)

	// Its driver is not loaded yet.
	must.Succeed(t, h.vm.Command(h.ctx, "device_add", map[string]string{"driver": "e1000e", "bus": "spare", "netdev": "late", "mac": lateMAC, "romfile": ""}, nil))
	h.reports("of the late card in its bond", func(inv wire.Inventory) bool {
		return slices.ContainsFunc(inv.Interfaces, func(n wire.Interface) bool { return n.Name == "enp1s0" && n.MTU == 9000 })
	})
	for command, want := range map[string]string{
		"cd /sys/class/net/br0; cat address bridge/ageing_time bridge/priority bridge/max_age bridge/stp_state brif/*/path_cost": "02:00:00:00:00:99 7700 4096 1200 0 55",
		"cd /sys/class/net/lacp/bonding; cat mode lacp_rate xmit_hash_policy miimon updelay slaves":                              "802.3ad 4 fast 1 layer3+4 1 100 200 enp1s0",
		"ip route show table 200":          "198.51.100.0/24 via 10.0.2.2 dev br0 metric 50",
		"ip -6 route | grep ^default":      "default via fe80::1 dev br0 metric 1024",
		"grep -v options /etc/resolv.conf": "nameserver 10.0.2.9 search lab.example.com",
	} {
		equal(t, command, login.run(command), want)
	}

	// Process 1 starts discovery again, and that takes over the network as it finds it.
	login.run("kill -9 $PPID")
	again := h.hears("a second boot ID", func(s agenttest.HubState) bool {
		return s.Registrations[len(s.Registrations)-1].BootID != s.Registrations[0].BootID
	})
	equal(t, "whether the address came back", hasAddress("10.0.2.50/24")(again.Inventory), true)
}

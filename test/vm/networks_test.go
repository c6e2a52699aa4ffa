//go:build vm

package vm_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/lab/guest"
	"github.com/rackwake/rackwake/internal/lab/qemu"
	"github.com/rackwake/rackwake/internal/lab/trunk"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/test/rig"
)

const install = "{metadata: {annotations: {rackwake.dev/install-profile: os}}, spec: {approved: true, hostname: rack-1, installation_disk_id: %q}}"

const bondedVLAN = `
apiVersion: agent-install.openshift.io/v1beta1
kind: NMStateConfig
metadata: {name: rack-1, labels: {site: lab}}
spec:
  interfaces: [{name: left, macAddress: "52:54:00:AA:00:02"}, {name: right, macAddress: "52:54:00:AA:00:01"}]
  config:
    interfaces:
    - {name: bond0, type: bond, link-aggregation: {mode: active-backup, options: {miimon: "100"}, slaves: [left, right]}}
    - {name: bond0.120, type: vlan, vlan: {base-iface: bond0, id: 120}, ipv4: {enabled: true, address: [{ip: 10.0.2.77, prefix-length: 24}]}}
    routes: {config: [{destination: 0.0.0.0/0, next-hop-address: 10.0.2.2, next-hop-interface: bond0.120}]}`

func TestBondedVLANIsKeptAndASecondDiscoveryLeavesTheDiskAlone(t *testing.T) {
	l := newLab(t)
	l.add(bondedVLAN)
	l.profile("os", guest.Plain, "None", "")
	network := must.Get(trunk.Start(120, hostMAC, "52:54:00:aa:00:02"))(t)
	defer func() { _ = network.Close() }()
	system := l.disk("system", 2<<30)
	config := qemu.Config{ISO: l.iso(l.infraEnv("nmStateConfigLabelSelector: {matchLabels: {site: lab}}").Status.ISODownloadURL), Disks: []qemu.Disk{system}}
	network.Attach(&config)
	l.powerOn(config)
	l.edit(install, l.diskID(l.discovered(), "system"))
	installed := l.reaches(v1beta1.StateInstalled)
	if report := must.Get(guest.WaitForReport(l.ctx, l.vm))(t); fmt.Sprint(report.Addresses) != "map[bond0.120:[10.0.2.77/24]]" {
		t.Errorf("the installed system has %v", report.Addresses)
	}

	l.vm.Stop()
	before := l.digest(system)
	config.ISO.BootIndex = 1
	l.powerOn(config)
	const record = "rackwake.dev/record"
	l.await("discovered again", func(a *v1beta1.Agent) bool { return a.Annotations[record] != installed.Annotations[record] })
	must.Succeed(t, l.vm.WaitFor(l.ctx, "installed but booted the discovery image"))
	if l.vm.Stop(); l.digest(system) != before {
		t.Error("booting the ISO again changed the disk")
	}
}

func TestHostBootsItsOwnImageAndReachesTheHubOverIPv6Alone(t *testing.T) {
	l := newLab(t, func(o *rig.Options) { o.Advertise = "fd00:7::2" })
	l.infraEnv("")
	l.add(`{apiVersion: v1, kind: Secret, metadata: {name: net}, stringData: {nmstate: 'interfaces: [{name: own, type: ethernet, identifier: mac-address, mac-address: "`+hostMAC+
		`", ipv6: {enabled: true, address: [{ip: "fd00:7::77", prefix-length: 64}]}}]'}}`,
		`{apiVersion: metal3.io/v1alpha1, kind: PreprovisioningImage, metadata: {name: node-7, labels: {infraenvs.agent-install.openshift.io: lab}}, spec: {acceptFormats: [iso], networkDataName: net}}`)
	image := must.Get(rig.Await(l.ctx, l, key("node-7"), func(i *metal3.PreprovisioningImage) bool {
		return meta.IsStatusConditionTrue(i.Status.Conditions, "Ready")
	}))(t)
	l.reachHubOnLoopback()
	l.powerOn(qemu.Config{
		Firmware: qemu.UEFI, ISO: l.iso(image.Status.ImageURL), Disks: []qemu.Disk{l.disk("system", 4<<30)},
		NICs: []qemu.NIC{{MAC: hostMAC, Netdev: "user,ipv4=off,ipv6=on,ipv6-net=fd00:7::/64"}},
	})
	hardware := l.reaches(v1beta1.StateKnownUnbound).Status.Inventory
	if nic := hardware.Interfaces[0]; hardware.Hostname != "node-7" || len(nic.IPv4Addresses) > 0 || !slices.Contains(nic.IPv6Addresses, "fd00:7::77/64") {
		t.Errorf("the host is %s with %+v", hardware.Hostname, nic)
	}
}

// reachHubOnLoopback is for an advertised address that only guests can use.
func (l *lab) reachHubOnLoopback() {
	l.HTTP.Transport.(*http.Transport).DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		_, port, _ := net.SplitHostPort(address)
		return new(net.Dialer).DialContext(ctx, network, "127.0.0.1:"+port)
	}
}

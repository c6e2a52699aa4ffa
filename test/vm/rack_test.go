//go:build vm

package vm_test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"github.com/insomniacslk/dhcp/iana"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/bmc/bmctest"
	"github.com/rackwake/rackwake/internal/lab/guest"
	"github.com/rackwake/rackwake/internal/lab/proc"
	"github.com/rackwake/rackwake/internal/lab/qemu"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/test/rig"
)

// byRanges reads an image as a BMC does.
func (l *lab) byRanges(url string) qemu.ISO {
	l.t.Helper()
	const step = 1 << 20
	head := must.Get(rig.Send(l.ctx, l.HTTP, http.MethodHead, url, nil))(l.t)
	var image []byte
	for fmt.Sprint(len(image)) != head.Header.Get("Content-Length") {
		part := must.Get(rig.Fetch(l.ctx, l.HTTP, url, "Range", fmt.Sprintf("bytes=%d-%d", len(image), len(image)+step-1)))(l.t)
		if image = append(image, part.Body...); part.Status != http.StatusPartialContent {
			l.t.Fatalf("a range gives %d", part.Status)
		}
	}
	path := filepath.Join(l.Dir, "mounted.iso")
	must.Succeed(l.t, os.WriteFile(path, image, 0o600))
	return qemu.ISO{Path: path}
}

func TestSpreadsheetBecomesAnInstalledSystemWithNoManualStep(t *testing.T) {
	l := newLab(t)
	l.profile("os", guest.Plain, "None", "")
	starts := make(chan [2]string, 8)
	controller := bmctest.Start(t, bmctest.Hardware{UUID: hostID, MACs: []string{hostMAC}, Start: func(device, media string) { starts <- [2]string{device, media} }}, bmctest.Quirks{})
	sheet := filepath.Join(l.Dir, "hosts.csv")
	must.Succeed(t, os.WriteFile(sheet, fmt.Appendf(nil, "name,bmc,username,password\nrack-5,%s,%s,%s\n", controller.URL, bmctest.Username, bmctest.Password), 0o600))
	out, err := l.Command(l.ctx, "site", "import", sheet, "--insecure-bmc", "--discover-macs", "--range", "10.0.2.51-10.0.2.99/24", "--gateway", "10.0.2.2", "--profile", "os", "--apply").CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	l.until("the BMC starts the machine", func() bool { return len(starts) > 0 })
	start := <-starts
	if start[0] != "Cd" {
		t.Fatalf("the machine starts from %s", start[0])
	}
	l.powerOn(qemu.Config{ISO: l.byRanges(start[1]), Disks: []qemu.Disk{l.disk("system", 3<<30)}})
	l.reaches(v1beta1.StateInstalled)
	report := must.Get(guest.WaitForReport(l.ctx, l.vm))(t)
	if seen := controller.Seen(); report.Hostname != "rack-5" || !strings.Contains(fmt.Sprint(report.Addresses), "10.0.2.55/24") || seen.Inserted || len(seen.Boots) != 1 {
		t.Errorf("the system has %+v, and the BMC saw %+v", report, seen)
	}
}

func (l *lab) ip(commands ...string) {
	l.t.Helper()
	for _, command := range commands {
		if out, err := exec.CommandContext(l.ctx, testenv.Tool(l.t, "ip"), strings.Fields(command)...).CombinedOutput(); err != nil {
			l.t.Fatalf("ip %s: %v: %s", command, err, out)
		}
	}
}

func TestGuestBootsThroughOurProxyBesideDnsmasq(t *testing.T) {
	network := &lab{t: t, ctx: t.Context()}
	network.ip("link add name rack type bridge", "address add 10.77.0.1/24 dev rack", "tuntap add dev guest mode tap", "link set guest master rack up", "link set rack up")
	dhcp := must.Get(proc.StartLogged(testenv.Command(t, "dnsmasq", "--no-daemon", "--conf-file=/dev/null", "--port=0", "--interface=rack", "--bind-interfaces",
		"--no-ping", "--leasefile-ro", "--dhcp-range=10.77.0.50,10.77.0.59"), filepath.Join(t.TempDir(), "log")))(t)
	defer dhcp.Kill()
	t.Run("installed", checkInstalledHostGetsNoAnswer)
	for name, config := range map[string]qemu.Config{
		"BIOS": {},
		// With no option ROM, the firmware's own PXE client must fetch iPXE by TFTP.
		"UEFI":      {Firmware: qemu.UEFI, ExtraArgs: []string{"-global", "virtio-net-pci.romfile="}},
		"UEFI HTTP": {Firmware: qemu.UEFI, ExtraArgs: []string{"-global", "virtio-net-pci.romfile=", "-fw_cfg", "name=opt/org.tianocore/IPv4PXESupport,string=n", "-fw_cfg", "name=opt/org.tianocore/IPv6PXESupport,string=n"}},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t, withNetboot)
			l.infraEnv("")
			config.NICs = []qemu.NIC{{MAC: hostMAC, BootIndex: 1, Netdev: "tap,ifname=guest,script=no,downscript=no"}}
			l.powerOn(config)
			if address := l.discovered().Status.Inventory.Interfaces[0].IPv4Addresses; !strings.HasPrefix(fmt.Sprint(address), "[10.77.0.5") {
				t.Errorf("the host has %v, and dnsmasq says:\n%s", address, dhcp.LogTail())
			}
			if console := l.vm.Console(); config.Firmware == qemu.UEFI && !strings.Contains(console, map[string]string{"UEFI": "PXE over IPv4", "UEFI HTTP": "HTTP Boot over IPv4"}[name]) {
				t.Errorf("the firmware took another way:\n%s", console)
			}
		})
	}
}

func withNetboot(o *rig.Options) {
	o.Advertise, o.PlainHTTP, o.Args = "10.77.0.1", true, append(o.Args, "--netboot-interface", "rack", "--netboot-infraenv", "default/lab")
}

// answered asks the proxy what a machine is to boot.
func answered(t *testing.T, mac string) bool {
	t.Helper()
	request := must.Get(dhcpv4.New(dhcpv4.WithHwAddr(must.Get(net.ParseMAC(mac))(t)), dhcpv4.WithMessageType(dhcpv4.MessageTypeRequest),
		dhcpv4.WithOption(dhcpv4.OptClassIdentifier("PXEClient")), dhcpv4.WithOption(dhcpv4.OptClientArch(iana.EFI_X86_64))))(t)
	connection := must.Get(net.Dial("udp4", "10.77.0.1:4011"))(t)
	defer func() { _ = connection.Close() }()
	must.Get(connection.Write(request.ToBytes()))(t)
	must.Succeed(t, connection.SetReadDeadline(time.Now().Add(3*time.Second)))
	packet := make([]byte, 1500)
	n, silence := connection.Read(packet)
	if silence == nil && !must.Get(dhcpv4.FromBytes(packet[:n]))(t).YourIPAddr.IsUnspecified() {
		t.Error("the proxy handed out an address")
	}
	return silence == nil
}

func checkInstalledHostGetsNoAnswer(t *testing.T) {
	l := newLab(t, withNetboot)
	l.infraEnv("")
	image := agenttest.Serve(t, agenttest.Image(t, 512))
	l.add(rig.ProfileManifest("os", image.URL, image.SHA256, "CloudInit", "None", ""))
	defer must.Get(proc.Start(l.Command(l.ctx, "simulate", "--infraenv", "default/lab", "--disk-dir", l.Dir)))(t).Kill()
	var agents v1beta1.AgentList
	l.until("a host is discovered", func() bool {
		return l.List(l.ctx, &agents) == nil && len(agents.Items) > 0 && agents.Items[0].Status.DebugInfo.State != ""
	})
	name, mac := agents.Items[0].Name, agents.Items[0].Status.Inventory.Interfaces[0].MACAddress
	before := answered(t, mac)
	must.Succeed(t, l.Command(l.ctx, "install", name, "--profile", "os", "--yes").Run())
	must.Succeed(t, l.Command(l.ctx, "wait", name).Run())
	if after, stranger := answered(t, mac), answered(t, hostMAC); !before || after || !stranger {
		t.Errorf("answered before the install: %v, after: %v, to another machine: %v", before, after, stranger)
	}
	l.add(`{apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, spec: {online: true, bootMACAddress: "02:00:00:00:00:01"},
		metadata: {name: foreign, annotations: {rackwake.dev/bmc-record: '{"version":1,"identity":{"macs":["02:00:00:00:00:01","` + hostMAC + `"]}}'}}}`)
	l.until("the second card of a foreign system gets no answer", func() bool { return !answered(t, hostMAC) })
}

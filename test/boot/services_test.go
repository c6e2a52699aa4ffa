//go:build vm

package boot

import (
	"crypto/ed25519"
	"crypto/tls"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/lab/netns"
	"github.com/rackwake/rackwake/internal/lab/qemu"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/wire"
)

const attempt = "0123456789abcdef0123456789abcdef"

// serve makes data a download for the guest.
func (h *host) serve(data []byte) wire.OSImage {
	image := agenttest.Serve(h.t, data)
	image.URL = strings.Replace(image.URL, "127.0.0.1", netns.HostAddress, 1)
	return image
}

// finishesInstall waits for the report that ends an install.
func (h *host) finishesInstall() {
	h.t.Helper()
	reports := h.hears("the install's end", func(s agenttest.HubState) bool {
		return s.LastStage() == wire.StageRebooting || s.LastStage() == wire.StageFailed
	}).Reports
	if last := reports[len(reports)-1]; last.Stage == wire.StageFailed {
		h.t.Fatalf("the install failed: %s", last.Info)
	}
}

// login is a way into a guest by SSH.
type login struct {
	host *host
	key  ssh.Signer
	// forward is the option of a user-mode network that leads from address to the guest.
	address, forward string
}

func (h *host) allowSSH(guestAddress string) *login {
	_, private, err := ed25519.GenerateKey(nil)
	must.Succeed(h.t, err)
	key, err := ssh.NewSignerFromKey(private)
	must.Succeed(h.t, err)
	h.ignition.AuthorizeKeys([]string{strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key.PublicKey()))) + " ada@laptop"})
	// The network namespace is this process's own, and its tests run one at a time.
	const address = "127.0.0.1:2222"
	return &login{host: h, key: key, address: address, forward: "hostfwd=tcp:" + address + "-" + guestAddress + ":22"}
}

// run returns a command's output as single-spaced words. It trusts only the host key on the console.
func (l *login) run(command string) string {
	t := l.host.t
	t.Helper()
	shown, err := l.host.vm.WaitForMatch(l.host.ctx, regexp.MustCompile(`host key (\S+)\n`))
	must.Succeed(t, err)
	client, err := ssh.Dial("tcp", l.address, &ssh.ClientConfig{
		User: "core", Auth: []ssh.AuthMethod{ssh.PublicKeys(l.key)},
		HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error {
			if got := ssh.FingerprintSHA256(key); got != shown[1] {
				return fmt.Errorf("the host key is %s, and the console shows %s", got, shown[1])
			}
			return nil
		},
	})
	must.Succeed(t, err)
	defer client.Close()
	session, err := client.NewSession()
	must.Succeed(t, err)
	output, err := session.CombinedOutput(command)
	if err != nil {
		t.Logf("%s: %v", command, err)
	}
	return strings.Join(strings.Fields(string(output)), " ")
}

// Only the proxy knows the names of the hub and of the image's server. It speaks TLS, under the site's CA.
func TestProxyTrustBundleFilesAndShell(t *testing.T) {
	h := newHost(t, "hub.example.test")
	proxysCertificate, proxysAuthority := agenttest.Certificate(t, netns.HostAddress)
	proxy := agenttest.NewProxy(t, proxysCertificate)
	h.hub.Config.Proxy.HTTPS = strings.Replace(proxy.URL, "127.0.0.1", netns.HostAddress, 1)
	certificate, authority := agenttest.Certificate(t, "images.example.test")
	h.ignition.AddFile(wire.TrustBundlePath, 0o644, []byte(authority+proxysAuthority))
	h.ignition.AddFile("/usr/local/bin/site-check", 0o755, []byte("#!/bin/sh\necho checked\n"))
	h.ignition.AddFile("/etc/hostname", 0o644, []byte("rack-1\r\n"))
	login := h.allowSSH("10.0.2.15")
	h.arguments = []string{"console=ttyS1,57600n8"}
	h.boot(qemu.Config{
		ExtraArgs: []string{"-serial", "file:" + h.dir + "/second-port"},
		NICs:      []qemu.NIC{{MAC: firstMAC, Netdev: "user,ipv6=off,hostname=from-dhcp," + login.forward}},
		Disks:     []qemu.Disk{{Path: h.disk("root", 1<<30), Serial: "root"}},
	})
	inventory := h.reports("an address", hasAddress("10.0.2.15/24"))
	equal(t, "the host name", inventory.Hostname, "rack-1")
	equal(t, "the override's script", login.run("sudo site-check"), "checked")
	// No emulated card loads these, and the build passes over files that Debian's packages lack.
	for _, firmware := range []string{"bnx2/*", "bnx2x/*", "intel/ice/ddp/ice.pkg", "qed/*", "ql2500_fw.bin", "rtl_nic/*", "tigon/*"} {
		equal(t, "the firmware "+firmware, login.run("ls /lib/firmware/"+firmware+" >/dev/null && echo present"), "present")
	}
	equal(t, "the disk as the shell sees it", login.run(`rackwake-agent inventory | grep '"serial": "root"'`), `"serial": "root",`)

	othersShow := func(state string) {
		t.Helper()
		h.eventually(state+" on the second port", func() bool {
			return strings.Contains(string(must.Get(os.ReadFile(h.dir+"/second-port"))(t)), state)
		})
		h.eventually(state+" on the screen", func() bool { return strings.Contains(login.run("cat /dev/vcs1"), "State: "+state) })
	}
	othersShow("registered with the hub")
	// Each of these commands leads a session, so its end hangs up the terminal that it opened.
	equal(t, "the second port's speed", login.run("stty -F /dev/ttyS1 speed"), "57600")
	login.run("stty -F /dev/tty1 size")
	h.hub.Update(func(s *agenttest.HubState) { s.Desired.State = "after-a-hang-up" })
	othersShow("after-a-hang-up")

	data := agenttest.Image(t, 512)
	images := httptest.NewUnstartedServer(agenttest.Handler(data))
	images.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	images.StartTLS()
	defer agenttest.Stop(images)
	target := find(t, inventory.Disks, func(d wire.Disk) bool { return d.Serial == "root" })
	h.hub.Update(func(s *agenttest.HubState) {
		s.Desired.Install = &wire.Offer{Attempt: attempt, Disk: target.Pin(), FirstBoot: wire.FirstBootCloudInit, Image: wire.OSImage{
			URL: strings.Replace(images.URL, "127.0.0.1", "images.example.test", 1), SHA256: agenttest.Digest(data),
		}}
	})
	h.finishesInstall()
	equal(t, "whether the proxy was used", proxy.Tunnels.Load() >= 2, true)
}

func TestHubOverIPv6Alone(t *testing.T) {
	h := newHost(t, "fd00:7::2")
	h.boot(qemu.Config{NICs: []qemu.NIC{{MAC: firstMAC, Netdev: "user,ipv4=off,ipv6=on,ipv6-net=fd00:7::/64"}}})
	inventory := h.reports("of the address from the router", hasAddress("fd00:7::5054:ff:feaa:1/64"))
	equal(t, "the number of IPv4 addresses", len(inventory.Interfaces[0].IPv4Addresses), 0)
}

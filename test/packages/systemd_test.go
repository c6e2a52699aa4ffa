//go:build vm

package packages_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/lab/guest"
	"github.com/rackwake/rackwake/internal/lab/netns"
	"github.com/rackwake/rackwake/internal/lab/qemu"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/test/rig"
)

const (
	loader     = "/usr/lib/ipxe/snponly.efi"
	kubeconfig = " --kubeconfig /var/lib/rackwake/kubeconfig"
	invocation = "systemctl show --value --property InvocationID rackwake"

	// lowPorts are settings that use both of the unit's capabilities.
	lowPorts = `cat >>/etc/default/rackwake <<END
RACKWAKE_ADVERTISE=` + netns.HostAddress + `
RACKWAKE_HTTP_LISTEN=:80
RACKWAKE_NETBOOT_INTERFACE=$(ip -o route show default | cut -d ' ' -f 5)
END`

	// printedURL waits until the present run of the hub has printed its ISO's URL.
	printedURL = `until journalctl --output cat _SYSTEMD_INVOCATION_ID=$(` + invocation + `) | grep -o 'http://.*\.iso'; do
  systemctl is-active --quiet rackwake || { journalctl --unit rackwake; exit 1; }
  sleep 3
done`

	// starveChild has the kernel kill a process of the unit, as it does when memory runs out.
	starveChild = `sh -c 'echo $$ >/sys/fs/cgroup/system.slice/rackwake.service/cgroup.procs; echo 1000 >/proc/$$/oom_score_adj; echo f >/proc/sysrq-trigger; sleep 60' || true
until journalctl --unit rackwake | grep -q 'killed by the OOM killer'; do sleep 1; done
systemctl is-active rackwake`
)

func TestDebUnderSystemd(t *testing.T) {
	hub := bootDebian(t, guest.Plain, 80, 8443)
	hub.fetch(built(t, "rackwake_*_amd64.deb"), "/root/rackwake.deb")
	hub.fetch(loader, loader)
	hub.prints("dpkg --install /root/rackwake.deb; systemctl show --property ActiveState,UnitFileState rackwake", "=inactive", "=disabled")

	hub.sh(lowPorts + "\nsystemctl enable --now rackwake")
	url, first := hub.sh(printedURL), hub.sh(invocation)
	hub.sh("test $(stat -c %u /var/lib/rackwake/format) != 0")
	hub.prints("readlink -f /var/lib/rackwake", "/var/lib/private/rackwake")
	hub.sh("curl -sS --max-time 60 tftp://10.0.2.15/snponly.efi | cmp - " + loader)
	hub.sh(starveChild)
	if hub.sh(invocation) != first {
		t.Error("the hub was restarted with its child")
	}

	dir := t.TempDir()
	iso := filepath.Join(dir, "served.iso")
	must.Succeed(t, os.WriteFile(iso, must.Get(rig.Fetch(hub.ctx, http.DefaultClient, url))(t).Body, 0o600))
	machine := must.Get(qemu.Start(hub.ctx, qemu.Config{Dir: dir, UUID: hostID, ISO: qemu.ISO{Path: iso}, NICs: []qemu.NIC{{}}}))(t)
	defer machine.Stop()
	hub.sh("until rackwake events " + hostID + kubeconfig + "; do sleep 10; done")
	machine.Stop()

	hub.sh("dpkg --install /root/rackwake.deb")
	if again := hub.sh(printedURL); again != url || hub.sh(invocation) == first {
		t.Errorf("an upgrade did not restart the hub, or changed its URL from %s to %s", url, again)
	}
	hub.prints("rackwake backup /root/hub.backup"+kubeconfig, "1 Agent")

	hub.sh("dpkg --purge rackwake; test ! -e /usr/bin/rackwake; test -s /var/lib/rackwake/format")
	if journal := hub.sh("journalctl --unit rackwake"); strings.Count(journal, "Deactivated successfully") != 2 {
		t.Errorf("the hub did not stop cleanly both times:\n%s", journal)
	}
}

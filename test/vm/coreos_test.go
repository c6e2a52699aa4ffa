//go:build vm

package vm_test

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/iso/isotest"
	"github.com/rackwake/rackwake/internal/lab/guest"
	"github.com/rackwake/rackwake/internal/lab/qemu"
	"github.com/rackwake/rackwake/internal/lab/trunk"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/test/rig"
)

// ignite does in a boot of its own what CoreOS does in its initramfs and at its first start.
const ignite = `bootcmd:
- |
  exec >/dev/ttyS0 2>&1
  set -e
  trap 'poweroff --force' EXIT
  echo %s | base64 -d >/run/config.ign
  # Ignition insists on labelling what it writes, and Debian has no SELinux policy.
  mkdir -p /etc/selinux
  echo SELINUXTYPE=none >/etc/selinux/config
  ln -s /bin/true /usr/sbin/setfiles
  for stage in fetch-offline files; do
    IGNITION_CONFIG_FILE=/run/config.ign ` + debianIgnition + ` -platform file -stage $stage -root / -log-to-stdout
  done
  systemctl preset $(cut -d ' ' -f 2 /etc/systemd/system-preset/20-ignition.preset)
  touch /etc/cloud/cloud-init.disabled
  echo the config is applied
`

// Debian stands in for CoreOS, with real Ignition, systemd and NetworkManager.
func TestTheConfigForCoreOSBringsUpItsNetworkAndAgent(t *testing.T) {
	l := newLab(t)
	base := filepath.Join(l.Dir, "coreos.iso")
	must.Succeed(t, isotest.CoreOS(base, []byte("root")))
	l.add(fmt.Sprintf("{apiVersion: rackwake.dev/v1alpha1, kind: BaseImage, metadata: {name: coreos}, spec: {architecture: x86_64, version: '1', iso: {url: %q, sha256: %q}}}",
		must.Get(rig.ServeFile(l.ctx, base))(t), l.digest(qemu.Disk{Path: base})), bondedVLAN)
	must.Get(rig.Await(l.ctx, l, client.ObjectKey{Name: "coreos"}, func(i *v1alpha1.BaseImage) bool { return meta.IsStatusConditionTrue(i.Status.Conditions, "Ready") }))(t)
	url := l.infraEnv("imageType: full-iso, nmStateConfigLabelSelector: {matchLabels: {site: lab}}").Status.BootArtifacts.DiscoveryIgnitionURL
	config := base64.StdEncoding.EncodeToString(must.Get(rig.Fetch(l.ctx, l.HTTP, url))(t).Body)
	disks := must.Get(must.Get(guest.Cached(guest.Live))(t).Disks(l.ctx, l.Dir, 3<<30, "localhost", fmt.Sprintf(ignite, config)))(t)
	l.powerOn(qemu.Config{Disks: disks, NICs: []qemu.NIC{}})
	must.Succeed(t, l.vm.WaitFor(l.ctx, "the config is applied"))
	l.until("the guest is off", func() bool { return closed(l.vm.Done()) })

	network := must.Get(trunk.Start(120, hostMAC, "52:54:00:aa:00:02"))(t)
	defer func() { _ = network.Close() }()
	machine := qemu.Config{Disks: disks[:1]}
	network.Attach(&machine)
	l.powerOn(machine)
	inventory := l.discovered().Status.Inventory
	if !slices.ContainsFunc(inventory.Interfaces, func(n v1beta1.HostInterface) bool {
		return n.Name == "bond0.120" && slices.Contains(n.IPv4Addresses, "10.0.2.77/24")
	}) {
		t.Errorf("the host has %+v", inventory.Interfaces)
	}
}

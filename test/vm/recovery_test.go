//go:build vm

package vm_test

import (
	"bytes"
	"net/http"
	"os"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/lab/guest"
	"github.com/rackwake/rackwake/internal/lab/netns"
	"github.com/rackwake/rackwake/internal/lab/qemu"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/test/rig"
)

// stallingReader stops halfway for as long as it is told to.
type stallingReader struct {
	*bytes.Reader
	stalls, stalled *atomic.Bool
}

func (r stallingReader) Read(p []byte) (int, error) {
	for r.stalls.Load() && int64(r.Len()) < r.Size()/2 {
		r.stalled.Store(true)
		time.Sleep(100 * time.Millisecond)
	}
	return r.Reader.Read(p)
}

func diskName(agent *v1beta1.Agent, serial string) string {
	disks := agent.Status.Inventory.Disks
	return disks[slices.IndexFunc(disks, func(d v1beta1.HostDisk) bool { return d.Serial == serial })].Name
}

// The network is first in the boot order throughout, so only the hub's answer sends the host to its disk.
// Only the second card leads to the hub, and the user data ends the first boot before it has called home.
func TestNetworkBootedHostRecoversFromAPowerCutWithItsDisksSwapped(t *testing.T) {
	l := newLab(t, func(o *rig.Options) { o.PlainHTTP = true })
	image := must.Get(guest.Cached(guest.Plain))(t)
	content := must.Get(os.ReadFile(image.Compressed))(t)
	var stalls, stalled atomic.Bool
	stalls.Store(true)
	defer stalls.Store(false)
	port := must.Get(rig.ServeGuests(l.ctx, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Time{}, stallingReader{bytes.NewReader(content), &stalls, &stalled})
	})))(t)
	l.add(`{apiVersion: v1, kind: Secret, metadata: {name: stops}, stringData: {userData: "runcmd: [sync, poweroff -f]"}}`,
		rig.ProfileManifest("os", "http://"+netns.HostAddress+":"+port+"/os", image.SHA256, "CloudInit", "None", "userDataSecretRef: {name: stops}"))
	system, data := l.disk("system", 2<<30), l.dataDisk("data", 2<<30)
	system.BootIndex = 2
	untouched := l.digest(data)
	config := qemu.Config{
		Disks: []qemu.Disk{system, data},
		NICs: []qemu.NIC{
			{MAC: "52:54:00:aa:00:02", Netdev: "user,ipv6=off,restrict=on,net=10.9.0.0/24"},
			{MAC: hostMAC, BootIndex: 1, BootFile: l.infraEnv("ipxeScriptType: BootOrderControl").Status.BootArtifacts.IPXEScript},
		},
	}
	l.powerOn(config)
	found := l.discovered()
	l.edit(install, l.diskID(found, "system"))
	l.await("writing", func(a *v1beta1.Agent) bool {
		return a.Status.Progress.CurrentStage == "Writing image to disk" && stalled.Load()
	})
	l.until("data is on the disk", func() bool { return !isBlank(t, system.Path, 1<<20, 64<<20) })
	l.vm.Stop()
	if !isBlank(t, system.Path, 0, 64<<10) {
		t.Fatal("a half-written disk looks bootable")
	}

	stalls.Store(false)
	config.Disks = []qemu.Disk{data, system}
	l.powerOn(config)
	must.Succeed(t, l.vm.WaitFor(l.ctx, "Power down"))
	l.vm.Stop()
	l.await("not heard from", func(a *v1beta1.Agent) bool { return a.Status.Progress.CurrentStage == "Rebooting" })
	l.powerOn(config)
	installed := l.reaches(v1beta1.StateInstalled)
	if diskName(found, "system") == diskName(installed, "system") {
		t.Error("the disks did not swap their names")
	}
	if l.vm.Stop(); l.digest(data) != untouched {
		t.Error("the other disk changed")
	}
}

func isBlank(t *testing.T, path string, offset int64, length int) bool {
	t.Helper()
	file := must.Get(os.Open(path))(t)
	defer func() { _ = file.Close() }()
	data := make([]byte, length)
	must.Get(file.ReadAt(data, offset))(t)
	return bytes.Count(data, []byte{0}) == length
}

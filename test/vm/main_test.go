//go:build vm

// Package vm_test boots real guests from what a real hub serves, in a network
// namespace that holds only loopback.
package vm_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/lab/guest"
	"github.com/rackwake/rackwake/internal/lab/netns"
	"github.com/rackwake/rackwake/internal/lab/proc"
	"github.com/rackwake/rackwake/internal/lab/qemu"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/test/rig"
)

const (
	namespace = "default"
	hostID    = "0b5e7a1c-3f62-4d89-a1b0-7c9d2e4f6a80"
	hostMAC   = "52:54:00:aa:00:01"
	// patience bounds a whole test. None asserts on time.
	patience = 15 * time.Minute
)

func TestMain(m *testing.M) { netns.Main(m, guest.Prepare(guest.Plain, guest.Node, guest.Live)) }

// lab is one test's hub and guest.
type lab struct {
	*rig.Hub
	t     *testing.T
	ctx   context.Context
	began time.Time
	vm    *qemu.VM
}

func newLab(t *testing.T, change ...func(*rig.Options)) *lab {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	options := must.Get(rig.Built(t.TempDir()))(t)
	for _, apply := range change {
		apply(&options)
	}
	return &lab{Hub: must.Get(rig.Start(ctx, options))(t).EndWith(t), t: t, ctx: ctx, began: time.Now()}
}

func (l *lab) add(manifests ...string) {
	l.t.Helper()
	must.Succeed(l.t, l.Add(l.ctx, namespace, strings.Join(manifests, "\n---\n")))
}

func key(name string) client.ObjectKey { return client.ObjectKey{Namespace: namespace, Name: name} }

func (l *lab) infraEnv(spec string) *v1beta1.InfraEnv {
	l.t.Helper()
	l.add(rig.InfraEnvManifest("lab", spec))
	env := must.Get(rig.Await(l.ctx, l, key("lab"), func(e *v1beta1.InfraEnv) bool { return len(e.Status.Conditions) > 0 }))(l.t)
	if env.Status.ISODownloadURL == "" {
		l.t.Fatal(env.Status.Conditions)
	}
	return env
}

func (l *lab) iso(url string) qemu.ISO {
	l.t.Helper()
	path := filepath.Join(l.Dir, "served.iso")
	must.Succeed(l.t, l.Download(l.ctx, url, path))
	return qemu.ISO{Path: path}
}

func (l *lab) disk(serial string, size int64) qemu.Disk {
	l.t.Helper()
	path := filepath.Join(l.Dir, serial+".raw")
	must.Succeed(l.t, qemu.CreateDisk(path, size))
	return qemu.Disk{Path: path, Serial: serial}
}

// dataDisk is a disk with someone's data on it.
func (l *lab) dataDisk(serial string, size int64) qemu.Disk {
	l.t.Helper()
	disk := l.disk(serial, size)
	file := must.Get(os.OpenFile(disk.Path, os.O_WRONLY, 0))(l.t)
	for _, offset := range []int64{4096, size - 65536} {
		must.Get(file.WriteAt([]byte(strings.Repeat("precious", 8192)), offset))(l.t)
	}
	must.Succeed(l.t, file.Close())
	return disk
}

func (l *lab) digest(disk qemu.Disk) string {
	l.t.Helper()
	file := must.Get(os.Open(disk.Path))(l.t)
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	must.Get(io.Copy(hash, file))(l.t)
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func (l *lab) profile(name string, variant guest.Variant, join, more string) guest.Image {
	l.t.Helper()
	image := must.Get(guest.Cached(variant))(l.t)
	l.add(rig.ProfileManifest(name, must.Get(rig.ServeFile(l.ctx, image.Compressed))(l.t), image.SHA256, "CloudInit", join, more))
	return image
}

// powerOn starts the guest. It has one card with DHCP unless the config names others.
func (l *lab) powerOn(config qemu.Config) {
	l.t.Helper()
	if config.Dir, config.UUID = l.Dir, hostID; config.NICs == nil {
		config.NICs = []qemu.NIC{{MAC: hostMAC}}
	}
	vm := must.Get(qemu.Start(l.ctx, config))(l.t)
	l.vm = vm
	l.t.Cleanup(func() {
		if vm.Stop(); l.t.Failed() && l.vm == vm {
			l.t.Logf("The console ends:\n%s", proc.Tail(vm.Console(), 80))
		}
	})
}

func (l *lab) await(what string, met func(*v1beta1.Agent) bool) *v1beta1.Agent {
	l.t.Helper()
	agent := must.Get(rig.Await(l.ctx, l, key(hostID), func(a *v1beta1.Agent) bool { return met(a) || a.Status.DebugInfo.State == v1beta1.StateError }))(l.t)
	if !met(agent) {
		l.t.Fatalf("instead of %s: %s", what, agent.Status.DebugInfo.StateInfo)
	}
	l.t.Logf("%4.0fs %s", time.Since(l.began).Seconds(), what)
	return agent
}

func (l *lab) discovered() *v1beta1.Agent {
	l.t.Helper()
	return l.await("discovered", func(a *v1beta1.Agent) bool { return a.Status.DebugInfo.State != "" })
}

func (l *lab) reaches(state v1beta1.HostState) *v1beta1.Agent {
	l.t.Helper()
	return l.await(string(state), func(a *v1beta1.Agent) bool { return a.Status.DebugInfo.State == state })
}

func (l *lab) edit(change string, args ...any) {
	l.t.Helper()
	agent := &v1beta1.Agent{}
	agent.Namespace, agent.Name = namespace, hostID
	must.Succeed(l.t, l.Edit(l.ctx, agent, fmt.Sprintf(change, args...)))
}

func (l *lab) diskID(agent *v1beta1.Agent, serial string) string {
	l.t.Helper()
	for _, disk := range agent.Status.Inventory.Disks {
		if disk.Serial == serial {
			return disk.ID
		}
	}
	l.t.Fatalf("no disk has the serial %s: %+v", serial, agent.Status.Inventory.Disks)
	return ""
}

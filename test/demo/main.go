// Command demo takes a blank virtual machine from power-on to an installed system.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/lab/guest"
	"github.com/rackwake/rackwake/internal/lab/netns"
	"github.com/rackwake/rackwake/internal/lab/qemu"
	"github.com/rackwake/rackwake/test/rig"
)

const (
	namespace = "default"
	hostID    = "5ac3d1c2-7b1e-4f0a-9d55-0c6a1e2b3f40"
)

var began = time.Now()

func say(format string, args ...any) {
	fmt.Printf("[%3.0fs] %s\n", time.Since(began).Seconds(), fmt.Sprintf(format, args...))
}

func main() {
	netns.Enter(guest.Prepare(guest.Plain))
	dir, err := os.MkdirTemp("", "rackwake-demo-")
	if err == nil {
		err = run(dir)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "The demo failed: %v\nThe hub's log and the machine's console are in %s\n", err, dir)
		os.Exit(1)
	}
	_ = os.RemoveAll(dir)
}

func run(dir string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, 20*time.Minute)
	defer cancel()
	options, err := rig.Built(dir)
	if err != nil {
		return err
	}
	say("Starting the hub with \"rackwake up\", in a network namespace with no way out")
	hub, err := rig.Start(ctx, options)
	if err != nil {
		return err
	}
	defer func() { _ = hub.Stop() }()
	iso := filepath.Join(dir, "discovery.iso")
	if err := prepare(ctx, hub, iso); err != nil {
		return err
	}
	disk := filepath.Join(dir, "disk.raw")
	if err := qemu.CreateDisk(disk, 8<<30); err != nil {
		return err
	}
	say("Powering on a blank machine with that ISO in its drive (its processor is emulated, so it is slow)")
	vm, err := qemu.Start(ctx, qemu.Config{
		Dir: dir, UUID: hostID, ISO: qemu.ISO{Path: iso},
		Disks: []qemu.Disk{{Path: disk, Serial: "demo-disk"}}, NICs: []qemu.NIC{{MAC: "52:54:00:12:34:56"}},
	})
	if err != nil {
		return err
	}
	defer vm.Stop()
	return follow(ctx, hub, vm)
}

func prepare(ctx context.Context, hub *rig.Hub, iso string) error {
	image, err := guest.Cached(guest.Plain)
	if err != nil {
		return err
	}
	url, err := rig.ServeFile(ctx, image.Compressed)
	if err != nil {
		return err
	}
	say("Applying an InfraEnv, and an InstallProfile for Debian")
	if err := hub.Add(ctx, namespace, rig.InfraEnvManifest("demo", "")+"---"+rig.ProfileManifest("debian", url, image.SHA256, "CloudInit", "None", "")); err != nil {
		return err
	}
	env, err := rig.Await(ctx, hub, client.ObjectKey{Namespace: namespace, Name: "demo"}, func(e *v1beta1.InfraEnv) bool { return len(e.Status.Conditions) > 0 })
	if err != nil {
		return err
	}
	if env.Status.ISODownloadURL == "" {
		return fmt.Errorf("there is no image: %s", env.Status.Conditions[0].Message)
	}
	say("Downloading %s", env.Status.ISODownloadURL)
	return hub.Download(ctx, env.Status.ISODownloadURL, iso)
}

func follow(ctx context.Context, hub *rig.Hub, vm *qemu.VM) error {
	key := client.ObjectKey{Namespace: namespace, Name: hostID}
	agent, err := rig.Await(ctx, hub, key, func(a *v1beta1.Agent) bool { return len(a.Status.Inventory.Interfaces) > 0 })
	if err != nil {
		return err
	}
	hardware := agent.Status.Inventory
	say("Discovered the Agent %s: %d CPU, %d MiB, MAC %s, disk %s", agent.Name, hardware.CPU.Count, hardware.Memory.PhysicalBytes>>20, hardware.Interfaces[0].MACAddress, agent.Status.InstallationDiskID)
	say("Naming it, giving it the profile, and approving it")
	if err := hub.Edit(ctx, agent, "{metadata: {annotations: {rackwake.dev/install-profile: debian}}, spec: {hostname: demo-1, approved: true}}"); err != nil {
		return err
	}
	var shown string
	agent, err = rig.Await(ctx, hub, key, func(a *v1beta1.Agent) bool {
		progress, state := a.Status.Progress, a.Status.DebugInfo.State
		if line := fmt.Sprintf("%-23s %s %s", state, progress.CurrentStage, progress.ProgressInfo); line != shown {
			say("  %s", line)
			shown = line
		}
		return state == v1beta1.StateInstalled || state == v1beta1.StateError
	})
	if err != nil {
		return err
	}
	if agent.Status.DebugInfo.State == v1beta1.StateError {
		return fmt.Errorf("the install failed: %s", agent.Status.DebugInfo.StateInfo)
	}
	report, err := guest.WaitForReport(ctx, vm)
	if err == nil {
		say("The new system has called home. Its name is %s, and its root has grown to %.1f GiB.", report.Hostname, float64(report.RootBytes)/(1<<30))
		say("For real machines, run \"make run\".")
	}
	return err
}

//go:build vm

package boot

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/u-root/u-root/pkg/cpio"

	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/iso"
	"github.com/rackwake/rackwake/internal/lab/netns"
	"github.com/rackwake/rackwake/internal/lab/qemu"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/internal/wire"
)

// artefacts takes a discovery image apart.
func artefacts(t *testing.T, path string) (kernel, initrd, agent []byte) {
	t.Helper()
	image, err := os.ReadFile(path)
	must.Succeed(t, err)
	layout, err := iso.ReadLayout(bytes.NewReader(image), int64(len(image)))
	must.Succeed(t, err)
	part := func(e iso.Extent) []byte { return image[e.Offset:][:e.Length] }

	unpacker, err := zstd.NewReader(bytes.NewReader(part(layout.Initrd)))
	must.Succeed(t, err)
	defer unpacker.Close()
	archive, _ := io.ReadAll(unpacker) // It stumbles over the padding at the end.
	records, err := cpio.ReadAllRecords(cpio.Newc.Reader(bytes.NewReader(archive)))
	must.Succeed(t, err)
	program := find(t, records, func(r cpio.Record) bool { return r.Name == "init" })
	agent, err = io.ReadAll(io.NewSectionReader(program, 0, int64(program.FileSize)))
	must.Succeed(t, err)
	return part(layout.Kernel), slices.Concat(part(layout.Initrd), part(layout.Ignition)), agent
}

// The installed system runs the agent as the reclaim Pod would: as root, in the host's namespaces.
func TestInstalledHostReturnsByKexec(t *testing.T) {
	h := newHost(t, netns.HostAddress)
	h.boot(qemu.Config{UUID: systemUUID, NICs: []qemu.NIC{{MAC: firstMAC}}, Disks: []qemu.Disk{{Path: h.disk("root", 3<<30), Serial: "root"}}})
	inventory := h.reports("of the disks", func(inv wire.Inventory) bool { return len(inv.Disks) == 2 })
	kernel, initrd, agent := artefacts(t, h.dir+"/discovery.iso")
	orders := func(r wire.Reclaim) string {
		encoded, err := json.Marshal(r)
		must.Succeed(t, err)
		return wire.ReclaimVariable + "=" + usertext.ShellQuote(string(encoded))
	}
	good := wire.Reclaim{Kernel: h.serve(kernel), Initrd: h.serve(initrd), Arguments: "console=ttyS0 quiet"}
	wrongDigest, notAKernel := good, good
	wrongDigest.Kernel.SHA256, notAKernel.Kernel = strings.Repeat("0", 64), h.serve([]byte("text"))
	script := strings.Join([]string{
		"#!/bin/sh", "exec >/dev/ttyS0 2>&1",
		"curl -sS -o /root/agent " + h.serve(agent).URL, "chmod +x /root/agent",
		orders(good) + " unshare --pid --fork /root/agent reclaim",
		orders(wrongDigest) + " /root/agent reclaim",
		orders(notAKernel) + " /root/agent reclaim",
		orders(good) + " /root/agent reclaim", "",
	}, "\n")
	h.offerGuestImage(find(t, inventory.Disks, func(d wire.Disk) bool { return d.Serial == "root" }), wire.File{Name: "user-data", Content: []byte(script)})
	h.finishesInstall()

	for _, line := range []string{"give the Pod hostPID: true", "kernel: its SHA-256 is", "the kernel will not load the discovery system"} {
		h.shows(line)
	}
	// The old offer still stands, and must not be taken again.
	state := h.hears("a refusal from the second boot", func(s agenttest.HubState) bool { return s.LastStage() == wire.StageFailed })
	equal(t, "the number of claims", len(state.Claims), 1)
	equal(t, "the host's ID", state.Registrations[len(state.Registrations)-1].HostID, systemUUID)
	root := find(t, state.Inventory.Disks, func(d wire.Disk) bool { return d.Receipt != nil })
	equal(t, "the receipt", *root.Receipt, wire.Receipt{Attempt: attempt, Complete: true})
}

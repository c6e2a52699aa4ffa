package install_test

import (
	"bytes"
	"fmt"
	"os"
	"testing"

	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/agent/disk"
	"github.com/rackwake/rackwake/internal/agent/install"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/internal/wire"
)

// twoDisks returns a host with two installed disks, and an erasure of both.
func twoDisks(t *testing.T, method wire.EraseMethod) (*host, []*memDisk, wire.Erasure) {
	h, erasure := &host{devices: map[string]disk.Device{}}, wire.Erasure{ID: "one", Method: method}
	image := agenttest.Serve(t, agenttest.Image(t, 512))
	var disks []*memDisk
	for _, name := range []string{"a", "b"} {
		target := usedDisk(diskSize, 512)
		must.Succeed(t, installOn(t, target, image))
		target.log, target.calls = nil, 0
		d := target.describe(t)
		d.ID, d.Path, d.Serial = name, "/dev/sd"+name, name
		h.disks, h.devices[d.Path], disks, erasure.Disks = append(h.disks, d), target, append(disks, target), append(erasure.Disks, d.Pin())
	}
	return h, disks, erasure
}

func erase(t *testing.T, h *host, erasure wire.Erasure) ([]string, error) {
	eraser, err := install.PrepareErasure(t.Context(), h, erasure)
	if err != nil {
		return nil, err
	}
	defer eraser.Close()
	return eraser.Erase(t.Context(), func(string, int) {})
}

func TestEraseMethods(t *testing.T) {
	for _, method := range []wire.EraseMethod{wire.EraseSignatures, wire.EraseOverwrite} {
		h, disks, erasure := twoDisks(t, method)
		erasure.Disks = erasure.Disks[1:]
		erased, err := erase(t, h, erasure)
		must.Succeed(t, err)
		data := disks[1].data
		if len(erased) != 1 || erased[0] != "b" || len(disks[0].log) > 0 {
			t.Errorf("%s erased %v, and made %d writes to the other disk", method, erased, len(disks[0].log))
		}
		for _, at := range []int{0, agenttest.RootStart, agenttest.DataEnd - disk.MiB, diskSize - disk.MiB} {
			if !disk.IsZero(data[at:][:disk.MiB]) {
				t.Errorf("%s left data at %d", method, at)
			}
		}
		if disk.IsZero(data) != (method == wire.EraseOverwrite) {
			t.Errorf("after %s, all is zero: %v", method, disk.IsZero(data))
		}
	}
}

func TestSignaturesTakesCephsSpareLabelsAlsoInsideAVolume(t *testing.T) {
	const spare, label = 1 << 30, "bluestore block device"
	target := &memDisk{data: make([]byte, spare+5*disk.MiB), sectorSize: 512}
	for _, volumeStart := range []int{0, disk.MiB, 4 * disk.MiB} {
		copy(target.data[spare+volumeStart:], label)
	}
	h, offer := setup(t, target, wire.OSImage{})
	must.Get(erase(t, h, wire.Erasure{ID: "one", Method: wire.EraseSignatures, Disks: []wire.DiskPin{offer.Disk}}))(t)
	if !disk.IsZero(target.data[spare:]) {
		t.Error("a label is left")
	}
}

func TestOneDoubtfulDiskStopsTheWholeErasure(t *testing.T) {
	for want, spoil := range map[string]func(*wire.Erasure){
		"no longer in this host": func(e *wire.Erasure) { e.Disks[1].Serial = "c" },
		"changed after":          func(e *wire.Erasure) { e.Disks[1].TableDigest = "" },
		"by the method":          func(e *wire.Erasure) { e.Method = "Melt" },
	} {
		h, disks, erasure := twoDisks(t, wire.EraseOverwrite)
		spoil(&erasure)
		_, err := erase(t, h, erasure)
		wantError(t, err, want)
		if len(disks[0].log)+len(disks[1].log) > 0 {
			t.Errorf("%s: a disk was written", want)
		}
	}
}

func TestFailingDiskIsNotCalledErased(t *testing.T) {
	h, disks, erasure := twoDisks(t, wire.EraseSignatures)
	disks[0].failAt = 2
	erased, err := erase(t, h, erasure)
	wantError(t, err, "disk a is not wholly erased")
	if len(erased) != 1 || erased[0] != "b" || disks[0].describe(t).Receipt == nil {
		t.Errorf("erased %v, and the failing disk is %+v", erased, disks[0].describe(t))
	}
}

// onlyDisk returns a host with one disk, and an erasure of it.
func onlyDisk(device disk.Device, d wire.Disk) (*host, wire.Erasure) {
	return &host{disks: []wire.Disk{d}, devices: map[string]disk.Device{d.Path: device}}, wire.Erasure{ID: "one", Method: wire.EraseSignatures, Disks: []wire.DiskPin{d.Pin()}}
}

// deafDisk shows its writes until the cache is dropped.
type deafDisk struct{ *memDisk }

func (d deafDisk) DropCache() error {
	d.data = usedDisk(len(d.data), d.sectorSize).data
	return nil
}

func TestADiskThatKeepsItsDataBehindTheCacheIsNotCalledErased(t *testing.T) {
	target := deafDisk{usedDisk(diskSize, 512)}
	h, erasure := onlyDisk(target, target.describe(t))
	_, err := erase(t, h, erasure)
	wantError(t, err, "still reads back data")
}

func TestLogicalPartitionsAreShownAndErased(t *testing.T) {
	target := &memDisk{data: make([]byte, diskSize), sectorSize: 512}
	path := target.save(t)
	testenv.Pipe(t, []byte("label: dos\n1MiB,2MiB,83\n3MiB,20MiB,5\n5MiB,4MiB,83\n12MiB,4MiB,8e\n"), "sfdisk", path)
	target.data = must.Get(os.ReadFile(path))(t)
	copy(target.data[5*disk.MiB:], "XFSB")
	copy(target.data[12*disk.MiB+512:], "LABELONE")
	d := target.describe(t)
	if got := fmt.Sprint(d.Partitions[2:]); got != fmt.Sprint([]wire.Partition{
		{Number: 5, SizeBytes: 4 * disk.MiB, Type: "0x83", Content: "xfs"}, {Number: 6, SizeBytes: 4 * disk.MiB, Type: "0x8e", Content: "LVM2_member"},
	}) {
		t.Errorf("the partitions are %v", d.Partitions)
	}
	h, erasure := onlyDisk(target, d)
	must.Get(erase(t, h, erasure))(t)
	if bytes.Contains(target.data, []byte("XFSB")) || bytes.Contains(target.data, []byte("LABELONE")) {
		t.Error("a signature is left")
	}
}

package install_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/agent/disk"
	"github.com/rackwake/rackwake/internal/agent/install"
	"github.com/rackwake/rackwake/internal/agent/osimage"
	"github.com/rackwake/rackwake/internal/agent/seedfs"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/wire"
)

const (
	attempt  = "0123456789abcdef0123456789abcdef"
	earlier  = "eeeeeeeeeeeeeeeeeeeeeeeeeeeeeeee"
	diskSize = 24*disk.MiB + 3*4096
	// oldByte fills a used disk, so that a range that was skipped shows.
	oldByte = 0xa5
)

var (
	bootFiles = []wire.File{
		{Name: "user-data", Content: bytes.Repeat([]byte("#cloud-config\n"), 1000)},
		{Name: "meta-data", Content: []byte("instance-id: a\n")},
		{Name: "network-config", Content: []byte("version: 2\n")},
		{Name: "vendor-data", Content: []byte{}},
	}
	errPowerCut = errors.New("power cut")
)

// memDisk is a disk in memory that logs its writes and can fail.
type memDisk struct {
	data       []byte
	sectorSize int64
	log        []operation
	// failAt, if positive, is the number of the one operation that fails.
	failAt, calls int
}

// operation is a write, or a sync if it has no data.
type operation struct {
	offset int64
	data   []byte
}

func usedDisk(size int, sectorSize int64) *memDisk {
	return &memDisk{data: bytes.Repeat([]byte{oldByte}, size), sectorSize: sectorSize}
}

func (m *memDisk) apply(op operation) error {
	if m.calls++; m.calls == m.failAt {
		return errPowerCut
	}
	copy(m.data[op.offset:op.offset+int64(len(op.data))], op.data)
	m.log = append(m.log, op)
	return nil
}

func (m *memDisk) ReadAt(p []byte, offset int64) (int, error) {
	return bytes.NewReader(m.data).ReadAt(p, offset)
}

func (m *memDisk) WriteAt(p []byte, offset int64) (int, error) {
	return len(p), m.apply(operation{offset, slices.Clone(p)})
}

func (m *memDisk) Zero(offset, length int64) error {
	return m.apply(operation{offset, make([]byte, length)})
}

func (m *memDisk) Sync() error       { return m.apply(operation{}) }
func (m *memDisk) Close() error      { return nil }
func (m *memDisk) Size() int64       { return int64(len(m.data)) }
func (m *memDisk) SectorSize() int64 { return m.sectorSize }

func (m *memDisk) describe(t *testing.T) wire.Disk {
	t.Helper()
	d := wire.Disk{ID: "target", Path: "/dev/sda", Serial: "S1", SizeBytes: m.Size(), SectorSize: m.sectorSize}
	must.Succeed(t, disk.Inspect(m, &d))
	return d
}

func (m *memDisk) save(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "disk")
	must.Succeed(t, os.WriteFile(path, m.data, 0o600))
	return path
}

type host struct {
	disks   []wire.Disk
	devices map[string]disk.Device
	// files stands for the file system of whichever partition is edited.
	files     string
	edited    []disk.Partition
	installer string
}

func (h *host) EditFiles(_ disk.Device, p disk.Partition, edit func(*os.Root) error) error {
	h.edited = append(h.edited, p)
	root, err := os.OpenRoot(h.files)
	if err != nil {
		return err
	}
	defer root.Close()
	return edit(root)
}

func (h *host) CoreOSInstaller() string { return h.installer }

func (h *host) Inventory(context.Context) (wire.Inventory, error) {
	return wire.Inventory{Disks: h.disks}, nil
}

func (h *host) OpenDisk(d wire.Disk) (disk.Device, error) { return h.devices[d.Path], nil }

// setup returns a host with one disk, and an offer for it.
func setup(t *testing.T, target *memDisk, image wire.OSImage) (*host, wire.Offer) {
	d := target.describe(t)
	return &host{disks: []wire.Disk{d}, devices: map[string]disk.Device{d.Path: target}},
		wire.Offer{Attempt: attempt, Disk: d.Pin(), Image: image, FirstBoot: wire.FirstBootCloudInit}
}

func run(t testing.TB, h *host, offer wire.Offer) error {
	fetcher := osimage.Fetcher{Client: http.DefaultClient, Stall: time.Second, Patience: 1500 * time.Millisecond}
	job, err := install.Prepare(t.Context(), h, fetcher, offer)
	if err != nil {
		return err
	}
	defer job.Close()
	return job.Write(bootFiles, func(int) {})
}

func installOn(t *testing.T, target *memDisk, image wire.OSImage) error {
	h, offer := setup(t, target, image)
	return run(t, h, offer)
}

// checkInstalled fails unless the disk holds the raw image, the files and a receipt.
func checkInstalled(t *testing.T, target *memDisk, raw []byte) {
	t.Helper()
	for _, r := range [][2]int{{0, 440}, {32 << 10, disk.ReceiptOffset}, {disk.MiB, agenttest.DataEnd}} {
		if !bytes.Equal(target.data[r[0]:r[1]], raw[r[0]:r[1]]) {
			t.Fatalf("bytes %d to %d differ from the image", r[0], r[1])
		}
	}
	d := target.describe(t)
	if !d.Bootable || d.Receipt == nil || *d.Receipt != (wire.Receipt{Attempt: attempt, Complete: true}) {
		t.Fatalf("bootable %v, receipt %+v", d.Bootable, d.Receipt)
	}
	files, err := seedfs.Read(io.NewSectionReader(target, 15*disk.MiB, disk.SeedSize))
	must.Succeed(t, err)
	for _, f := range bootFiles {
		if got, ok := files[f.Name]; !ok || !bytes.Equal(got, f.Content) {
			t.Fatalf("%s is missing or wrong", f.Name)
		}
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Fatalf("error %q lacks %q", err, part)
		}
	}
}

package install_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/agent/disk"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/internal/wire"
)

// BenchmarkWrite installs a zstd image of 1 GiB on a file, and then writes it
// with curl, zstd and dd. The image has no runs of zeros, which would flatter us.
func BenchmarkWrite(b *testing.B) {
	size := 1 << 30
	if testing.Short() {
		size = 16 << 20
	}
	curl, zstd := testenv.Tool(b, "curl"), testenv.Tool(b, "zstd")
	raw := benchImage(size)
	pack := exec.Command(zstd, "-3", "-c")
	pack.Stdin = bytes.NewReader(raw)
	packed, err := pack.Output()
	must.Succeed(b, err)
	image := agenttest.Serve(b, packed)
	path := filepath.Join(b.TempDir(), "disk")
	d := wire.Disk{ID: "target", Path: path, Serial: "S1", SizeBytes: 2 << 30}

	var ours, baseline time.Duration
	for b.Loop() {
		f, err := os.Create(path)
		must.Succeed(b, err)
		must.Succeed(b, f.Truncate(d.SizeBytes))
		h := &host{disks: []wire.Disk{d}, devices: map[string]disk.Device{path: disk.NewFile(f, d.SizeBytes, 512)}}
		began := time.Now()
		must.Succeed(b, run(b, h, wire.Offer{Attempt: attempt, Disk: d.Pin(), Image: image, FirstBoot: wire.FirstBootCloudInit}))
		ours += time.Since(began)
		must.Succeed(b, os.Remove(path))

		began = time.Now()
		must.Succeed(b, exec.Command("bash", "-o", "pipefail", "-c", `"$1" -sSf "$2" | "$3" -d | dd of="$4" bs=1M conv=fsync`, "bash", curl, image.URL, zstd, path).Run())
		baseline += time.Since(began)
		must.Succeed(b, os.Remove(path))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.Seconds()/float64(b.N), "s/install")
	b.ReportMetric(baseline.Seconds()/float64(b.N), "s/baseline")
	b.ReportMetric(float64(ours)/float64(baseline), "x-baseline")
}

// benchImage returns an MBR disk of random words, which packs about as well as an OS.
func benchImage(size int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	words := make([]string, 8192)
	for i := range words {
		words[i] = fmt.Sprintf("%x%s", random.Uint64()>>random.IntN(40), strings.Repeat("\x00", random.IntN(4)))
	}
	raw := make([]byte, disk.MiB, size+32)
	for len(raw) < size {
		raw = append(raw, words[random.IntN(len(words))]...)
	}
	sectors := (size - disk.MiB) / 512
	copy(raw[446:], []byte{0, 0, 0, 0, 0x83, 0, 0, 0, 0, 8, 0, 0, byte(sectors), byte(sectors >> 8), byte(sectors >> 16), byte(sectors >> 24)})
	copy(raw[510:], "\x55\xaa")
	return raw[:size]
}

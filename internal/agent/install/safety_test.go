package install_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/agent/disk"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/wire"
)

func TestPreflightFailureLeavesTheDiskUntouched(t *testing.T) {
	raw := agenttest.Image(t, 512)
	good := agenttest.Serve(t, raw)
	closed := httptest.NewServer(http.NotFoundHandler())
	closed.Close()
	withSecrets := func(url string) string {
		return strings.Replace(url, "://", "://user:hunter2@", 1) + "?signature=hunter2"
	}
	altered := func(offset int) wire.OSImage {
		data := slices.Clone(raw)
		data[offset]++
		return agenttest.Serve(t, data)
	}
	image := func(image wire.OSImage) func(*host, *wire.Offer) {
		return func(_ *host, o *wire.Offer) { o.Image = image }
	}

	for name, c := range map[string]struct {
		change func(*host, *wire.Offer)
		disk   *memDisk
		want   string
	}{
		"unreachable": {change: func(_ *host, o *wire.Offer) { o.Image.URL = withSecrets(closed.URL + "/a") }, want: "connection refused; check the URL"},
		"not found": {change: func(_ *host, o *wire.Offer) {
			o.Image.URL = withSecrets(agenttest.ServeWith(t, nil, http.NotFound).URL)
		}, want: "404 Not Found"},
		"bad redirect": {change: image(agenttest.ServeWith(t, nil, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "http://[bad/?signature=hunter2")
			w.WriteHeader(http.StatusFound)
		})), want: "cannot be downloaded"},
		"bad URL":           {change: func(_ *host, o *wire.Offer) { o.Image.URL = withSecrets("ftp://a/b") }, want: "not a valid http or https URL"},
		"bad digest":        {change: func(_ *host, o *wire.Offer) { o.Image.SHA256 = "abc" }, want: "64 hexadecimal digits"},
		"empty file":        {change: image(agenttest.Serve(t, nil)), want: "shorter than 1 MiB"},
		"a web page":        {change: image(agenttest.Serve(t, []byte("<html>Sign in</html>"))), want: "not a disk image"},
		"no table":          {change: image(agenttest.Serve(t, make([]byte, 2*disk.MiB))), want: "no partition table"},
		"truncated raw":     {change: image(agenttest.Serve(t, raw[:5*disk.MiB])), want: "is truncated"},
		"compressed qcow2":  {change: image(agenttest.Serve(t, gzipped(t, []byte("QFI\xfb....")))), want: "serve the qcow2 file itself"},
		"backing file":      {change: image(agenttest.Serve(t, append([]byte("QFI\xfb\x00\x00\x00\x03\x01"), make([]byte, 99)...))), want: "backing file"},
		"damaged GPT":       {change: image(altered(1024 + 60)), want: "wrong checksum"},
		"receipt area used": {change: image(altered(disk.MiB - 1)), want: "needed for the install receipt"},
		"small disk":        {disk: usedDisk(17*disk.MiB, 512), want: "it holds 17 MiB, and the image needs 18 MiB"},
		"4096-byte sectors": {disk: usedDisk(diskSize, 4096), want: "made for 512-byte sectors"},
		"disk gone":         {change: func(h *host, _ *wire.Offer) { h.disks[0].Serial = "other" }, want: "no longer in this host"},
		"read-only":         {change: func(h *host, _ *wire.Offer) { h.disks[0].ReadOnly = true }, want: "read-only"},
		"twin disks": {change: func(h *host, _ *wire.Offer) {
			h.disks = append(h.disks, h.disks[0])
			h.disks[1].Path = "/dev/sdb"
		}, want: "/dev/sda and /dev/sdb"},
		"table changed": {change: func(h *host, _ *wire.Offer) { h.devices["/dev/sda"].(*memDisk).data[600]++ }, want: "partition table of disk target changed"},
		"first boot":    {change: func(_ *host, o *wire.Offer) { o.FirstBoot = "Later" }, want: `"Later"`},
		"bad attempt":   {change: func(_ *host, o *wire.Offer) { o.Attempt = "x" }, want: "malformed attempt"},
	} {
		t.Run(name, func(t *testing.T) {
			if c.disk == nil {
				c.disk = usedDisk(diskSize, 512)
			}
			h, offer := setup(t, c.disk, good)
			if c.change != nil {
				c.change(h, &offer)
			}
			err := run(t, h, offer)
			wantError(t, err, c.want)
			if len(c.disk.log) > 0 || strings.Contains(err.Error(), "hunter2") {
				t.Fatalf("%d writes; error: %v", len(c.disk.log), err)
			}
		})
	}
}

func TestSmallestDiskThatFits(t *testing.T) {
	must.Succeed(t, installOn(t, usedDisk(18*disk.MiB, 512), agenttest.Serve(t, agenttest.Image(t, 512))))
}

func TestFailedWriteIsNotBootable(t *testing.T) {
	raw := agenttest.Image(t, 512)
	packed := gzipped(t, raw)
	wrongDigest := agenttest.Serve(t, packed)
	wrongDigest.SHA256 = agenttest.Digest(raw)
	var requests atomic.Int32

	for name, c := range map[string]struct {
		image wire.OSImage
		want  string
	}{
		"wrong digest":     {wrongDigest, "has the SHA-256 digest " + agenttest.Digest(packed)},
		"truncated gzip":   {agenttest.Serve(t, packed[:len(packed)*3/4]), "is truncated"},
		"truncated zstd":   {agenttest.Serve(t, zstded(t, raw)[:2_500_000]), "is truncated"},
		"truncated inside": {agenttest.Serve(t, gzipped(t, raw[:5*disk.MiB])), "is truncated"},
		"server goes away": {agenttest.ServeWith(t, raw, func(w http.ResponseWriter, r *http.Request) {
			if requests.Add(1) > 1 {
				panic(http.ErrAbortHandler)
			}
			agenttest.Handler(raw)(&cutWriter{w, 3 * disk.MiB, func() {}}, r)
		}), "broke off after 3145728 bytes"},
	} {
		t.Run(name, func(t *testing.T) {
			target := usedDisk(diskSize, 512)
			copy(target.data, raw)
			wantError(t, installOn(t, target, c.image), c.want, "old contents are gone")
			d := target.describe(t)
			if d.Bootable || len(d.Partitions) > 0 || d.Receipt == nil || d.Receipt.Complete {
				t.Fatalf("disk after the failure: %+v", d)
			}
			// The mark of an unfinished write is no obstacle.
			must.Succeed(t, installOn(t, target, agenttest.Serve(t, raw)))
		})
	}
}

// installedDisk returns a disk that an earlier attempt completed.
func installedDisk(t *testing.T, image wire.OSImage) *memDisk {
	target := usedDisk(diskSize, 512)
	h, offer := setup(t, target, image)
	offer.Attempt = earlier
	must.Succeed(t, run(t, h, offer))
	return &memDisk{data: target.data, sectorSize: 512}
}

func TestReceiptHoldsUntilThatAttemptIsReleased(t *testing.T) {
	raw := agenttest.Image(t, 512)
	image := agenttest.Serve(t, raw)
	target := installedDisk(t, image)
	h, offer := setup(t, target, image)
	for _, offer.Released = range [][]string{nil, {attempt}} {
		wantError(t, run(t, h, offer), "release-attempt="+earlier)
	}
	if len(target.log) > 0 {
		t.Fatal("the disk was written")
	}
	offer.Released = []string{attempt, earlier}
	must.Succeed(t, run(t, h, offer))
	checkInstalled(t, target, raw)
}

func TestOnlyThePinnedDiskIsWrittenAfterNamesSwap(t *testing.T) {
	raw := agenttest.Image(t, 512)
	target, other := usedDisk(diskSize, 512), usedDisk(diskSize, 512)
	h, offer := setup(t, target, agenttest.Serve(t, raw))
	h.disks = append(h.disks, h.disks[0])
	h.disks[0].Serial, h.disks[1].Path = "S2", "/dev/sdb"
	h.devices = map[string]disk.Device{"/dev/sda": other, "/dev/sdb": target}
	must.Succeed(t, run(t, h, offer))
	checkInstalled(t, target, raw)
	if len(other.log) > 0 {
		t.Fatal("the other disk was written")
	}
}

func TestOldSignaturesAreCleared(t *testing.T) {
	raw := agenttest.Image(t, 512)
	target := usedDisk(diskSize, 512)
	// One old MBR partition from 10 to 14 MiB, where the install itself writes nothing.
	clear(target.data[446:510])
	copy(target.data[446:], "\x00\x00\x00\x00\xfd\x00\x00\x00\x00\x50\x00\x00\x00\x20\x00\x00")
	copy(target.data[510:], "\x55\xaa")
	const md = "\xfc\x4e\x2b\xa9 old array"
	for _, offset := range []int{4096, 10*disk.MiB + 4096, 14*disk.MiB - 8192, 23*disk.MiB - 8192, diskSize - 64<<10} {
		copy(target.data[offset:], md)
	}
	if got := target.describe(t).Partitions[0].Content; got != "linux_raid_member" {
		t.Fatalf("the old partition shows as %q", got)
	}
	must.Succeed(t, installOn(t, target, agenttest.Serve(t, raw)))
	if at := bytes.Index(target.data, []byte(md)); at >= 0 {
		t.Fatalf("a signature is left at %d", at)
	}
}

// A power cut keeps all writes up to the last sync and any of those after it.
// Whichever they are, a disk that looks bootable is a whole install with its receipt.
func TestPowerCutAtEveryWrite(t *testing.T) {
	raw := agenttest.Image(t, 512)
	oldRaw := slices.Clone(raw)
	oldRaw[agenttest.RootStart]++
	target := installedDisk(t, agenttest.Serve(t, oldRaw))
	before := slices.Clone(target.data)
	h, offer := setup(t, target, agenttest.Serve(t, raw))
	offer.Released = []string{earlier}
	must.Succeed(t, run(t, h, offer))
	if last := target.log[len(target.log)-1]; last.data != nil {
		t.Fatal("the install does not end with a sync")
	}

	durable, cut := slices.Clone(before), &memDisk{data: make([]byte, diskSize), sectorSize: 512}
	check := func(kept ...operation) {
		copy(cut.data, durable)
		for _, op := range kept {
			copy(cut.data[op.offset:], op.data)
		}
		d := cut.describe(t)
		finished := d.Receipt != nil && *d.Receipt == wire.Receipt{Attempt: attempt, Complete: true}
		if finished && !bytes.Equal(cut.data[1024:23*disk.MiB], target.data[1024:23*disk.MiB]) {
			t.Fatal("a complete receipt on incomplete data")
		}
		if d.Bootable && !finished && !bytes.Equal(cut.data, before) {
			t.Fatalf("bootable with receipt %+v", d.Receipt)
		}
	}
	var unsynced []operation
	for _, op := range target.log {
		if op.data != nil {
			unsynced = append(unsynced, op)
			check(unsynced...)
			check(op)
			continue
		}
		for _, op := range unsynced {
			copy(durable[op.offset:], op.data)
		}
		unsynced = nil
	}
}

func TestDiskErrorAtEveryWrite(t *testing.T) {
	image := agenttest.Serve(t, agenttest.Image(t, 512))
	clean := usedDisk(diskSize, 512)
	must.Succeed(t, installOn(t, clean, image))
	for n := 1; n <= clean.calls; n++ {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			target := usedDisk(diskSize, 512)
			target.failAt = n
			wantError(t, installOn(t, target, image), "writing to disk target failed: power cut")
			if d := target.describe(t); d.Bootable || d.Receipt != nil && d.Receipt.Complete || bytes.Contains(target.data, []byte("EFI PART")) {
				t.Fatalf("disk after the failure: %+v", d)
			}
		})
	}
}

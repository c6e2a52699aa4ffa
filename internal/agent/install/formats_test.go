package install_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/agent/disk"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
)

func compress(t *testing.T, raw []byte, wrap func(io.Writer) io.WriteCloser) []byte {
	var out bytes.Buffer
	w := wrap(&out)
	_, err := w.Write(raw)
	must.Succeed(t, err)
	must.Succeed(t, w.Close())
	return out.Bytes()
}

func gzipped(t *testing.T, raw []byte) []byte {
	return compress(t, raw, func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })
}

func zstded(t *testing.T, raw []byte) []byte {
	return compress(t, raw, func(w io.Writer) io.WriteCloser {
		z, err := zstd.NewWriter(w)
		must.Succeed(t, err)
		return z
	})
}

func qcow2(t *testing.T, raw []byte, args ...string) []byte {
	in, out := (&memDisk{data: raw}).save(t), filepath.Join(t.TempDir(), "out")
	testenv.Run(t, "qemu-img", slices.Concat([]string{"convert", "-f", "raw", "-O", "qcow2"}, args, []string{in, out})...)
	data, err := os.ReadFile(out)
	must.Succeed(t, err)
	return data
}

func TestEveryFormatGivesTheSameDisk(t *testing.T) {
	raw := agenttest.Image(t, 512)
	reference := usedDisk(diskSize, 512)
	must.Succeed(t, installOn(t, reference, agenttest.Serve(t, raw)))
	checkInstalled(t, reference, raw)

	for name, encode := range map[string]func(*testing.T) []byte{
		"gzip": func(t *testing.T) []byte { return gzipped(t, raw) },
		"zstd": func(t *testing.T) []byte { return zstded(t, raw) },
		"zstd in two frames": func(t *testing.T) []byte {
			return slices.Concat(zstded(t, raw[:3_000_000]), zstded(t, raw[3_000_000:]))
		},
		"xz":                   func(t *testing.T) []byte { return []byte(testenv.Pipe(t, raw, "xz", "-0")) },
		"qcow2":                func(t *testing.T) []byte { return qcow2(t, raw) },
		"qcow2 version 2":      func(t *testing.T) []byte { return qcow2(t, raw, "-o", "compat=0.10") },
		"qcow2 deflate":        func(t *testing.T) []byte { return qcow2(t, raw, "-c") },
		"qcow2 small clusters": func(t *testing.T) []byte { return qcow2(t, raw, "-c", "-o", "cluster_size=4096") },
		"qcow2 large clusters": func(t *testing.T) []byte { return qcow2(t, raw, "-c", "-o", "cluster_size=2M") },
		"qcow2 zstd":           func(t *testing.T) []byte { return qcow2(t, raw, "-c", "-o", "compression_type=zstd") },
	} {
		t.Run(name, func(t *testing.T) {
			target := usedDisk(diskSize, 512)
			must.Succeed(t, installOn(t, target, agenttest.Serve(t, encode(t))))
			if !bytes.Equal(target.data, reference.data) {
				t.Fatal("the disk differs from that of the raw image")
			}
		})
	}
}

func TestOtherProgramsReadTheDisk(t *testing.T) {
	for _, sectorSize := range []int{512, 4096} {
		t.Run(fmt.Sprint(sectorSize), func(t *testing.T) {
			raw, target := agenttest.Image(t, sectorSize), usedDisk(diskSize, int64(sectorSize))
			must.Succeed(t, installOn(t, target, agenttest.Serve(t, raw)))
			checkInstalled(t, target, raw)
			if got, want := binary.LittleEndian.Uint32(target.data[458:]), uint32(diskSize/sectorSize-1); got != want {
				t.Errorf("the protective MBR covers %d sectors, want %d", got, want)
			}
			if bytes.Count(target.data, []byte("EFI PART")) != 2 {
				t.Error("want one primary and one backup GPT, and none where the image ended")
			}
			path := target.save(t)

			// fdisk complains of a backup GPT that is damaged or not at the end.
			listing, err := exec.Command(testenv.Tool(t, "fdisk"), "-b", fmt.Sprint(sectorSize), "-l", "-o", "Start,Sectors,Name", path).CombinedOutput()
			must.Succeed(t, err)
			text := strings.Join(strings.Fields(string(listing)), " ")
			if want := fmt.Sprintf("%d %d CIDATA", 15*disk.MiB/sectorSize, disk.SeedSize/sectorSize); !strings.Contains(text, want) || strings.Contains(text, "GPT") {
				t.Errorf("want %q and no complaint in:\n%s", want, listing)
			}
			if sectorSize == 512 {
				if out := testenv.Run(t, "sgdisk", "--verify", path); !strings.Contains(out, "No problems found") {
					t.Errorf("sgdisk: %s", out)
				}
			}

			seed := (&memDisk{data: target.data[15*disk.MiB:][:disk.SeedSize]}).save(t)
			testenv.Run(t, "fsck.vfat", "-n", seed)
			if out := testenv.Run(t, "mdir", "-i", seed, "::"); !strings.Contains(out, "is CIDATA") {
				t.Errorf("mdir: %s", out)
			}
			for _, f := range bootFiles {
				if got := testenv.Run(t, "mtype", "-i", seed, "::"+f.Name); got != string(f.Content) {
					t.Errorf("mtype reads other content in %s", f.Name)
				}
			}
		})
	}
}

func TestRootCanGrowUpToTheSeed(t *testing.T) {
	target := usedDisk(diskSize, 512)
	must.Succeed(t, installOn(t, target, agenttest.Serve(t, agenttest.Image(t, 512))))
	path := target.save(t)
	testenv.Pipe(t, []byte(", +\n"), "sfdisk", "-N", "1", path)
	grown, err := os.ReadFile(path)
	must.Succeed(t, err)
	if got := (&memDisk{data: grown, sectorSize: 512}).describe(t).Partitions[0].SizeBytes; got != 13*disk.MiB {
		t.Fatalf("root grew to %d bytes, want 13 MiB", got)
	}
}

func TestMBRImage(t *testing.T) {
	raw := agenttest.Image(t, 512)
	clear(raw[446:510])
	clear(raw[512 : 32<<10])
	raw[446], raw[450] = 0x80, 0x83
	binary.LittleEndian.PutUint32(raw[454:], disk.MiB/512)
	binary.LittleEndian.PutUint32(raw[458:], (agenttest.DataEnd-disk.MiB)/512)
	target := usedDisk(diskSize, 512)
	must.Succeed(t, installOn(t, target, agenttest.Serve(t, raw)))
	checkInstalled(t, target, raw)
	dump := strings.Join(strings.Fields(testenv.Run(t, "sfdisk", "--dump", target.save(t))), " ")
	if !strings.Contains(dump, "2 : start= 30720, size= 16384, type=1") {
		t.Fatal(dump)
	}
}

// cutWriter ends a response after some bytes.
type cutWriter struct {
	http.ResponseWriter
	left int
	cut  func()
}

func (c *cutWriter) Write(p []byte) (int, error) {
	n, err := c.ResponseWriter.Write(p[:min(len(p), c.left)])
	if c.left -= n; n < len(p) {
		c.ResponseWriter.(http.Flusher).Flush()
		c.cut()
		panic(http.ErrAbortHandler)
	}
	return n, err
}

func TestBrokenDownloadResumes(t *testing.T) {
	raw := agenttest.Image(t, 512)
	file := zstded(t, raw)
	for _, fault := range []string{"reset", "stall", "no ranges", "503", "404"} {
		t.Run(fault, func(t *testing.T) {
			var requests, ranged atomic.Int32
			image := agenttest.ServeWith(t, file, func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Range") == "bytes=2500000-" {
					ranged.Add(1)
				}
				switch n := requests.Add(1); {
				case n == 1:
					w = &cutWriter{w, 2_500_000, func() {
						if fault == "stall" {
							<-r.Context().Done()
						}
					}}
				case n == 2 && fault == "503":
					w.WriteHeader(http.StatusServiceUnavailable)
					return
				case n == 2 && fault == "404":
					http.NotFound(w, r)
					return
				case fault == "no ranges":
					r.Header.Del("Range")
				}
				agenttest.Handler(file)(w, r)
			})
			target := usedDisk(diskSize, 512)
			must.Succeed(t, installOn(t, target, image))
			checkInstalled(t, target, raw)
			if ranged.Load() == 0 {
				t.Error("the rest was not asked for by range")
			}
		})
	}
}

func TestABusyServerIsWaitedFor(t *testing.T) {
	raw := agenttest.Image(t, 512)
	for _, status := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		var requests atomic.Int32
		target := usedDisk(diskSize, 512)
		must.Succeed(t, installOn(t, target, agenttest.ServeWith(t, raw, func(w http.ResponseWriter, r *http.Request) {
			if requests.Add(1) <= 4 {
				w.WriteHeader(status)
				return
			}
			agenttest.Handler(raw)(w, r)
		})))
		checkInstalled(t, target, raw)
	}
}

func TestQcow2IsVerifiedBeforeAndWhileItIsWritten(t *testing.T) {
	file := qcow2(t, agenttest.Image(t, 512))
	changed := slices.Clone(file)
	changed[len(changed)-100]++
	for name, c := range map[string]struct {
		whole, ranges []byte
		want          string
		touched       bool
	}{
		"wrong digest":      {whole: changed, ranges: changed, want: "SHA-256 digest"},
		"no ranges":         {whole: file, want: "does not answer range requests"},
		"changes afterward": {whole: file, ranges: changed, want: "changed on its server", touched: true},
	} {
		t.Run(name, func(t *testing.T) {
			target := usedDisk(diskSize, 512)
			wantError(t, installOn(t, target, agenttest.ServeWith(t, file, func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Range") != "" && c.ranges != nil {
					agenttest.Handler(c.ranges)(w, r)
					return
				}
				r.Header.Del("Range")
				agenttest.Handler(c.whole)(w, r)
			})), c.want)
			if touched := len(target.log) > 0; touched != c.touched || target.describe(t).Bootable {
				t.Errorf("touched %v, bootable %v", touched, target.describe(t).Bootable)
			}
		})
	}
}

func TestAMirrorWithAnOlderQcow2DoesNotEndTheInstall(t *testing.T) {
	raw := agenttest.Image(t, 512)
	file := qcow2(t, raw)
	var ranges atomic.Int32
	target := usedDisk(diskSize, 512)
	must.Succeed(t, installOn(t, target, agenttest.ServeWith(t, file, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Range") != "" && ranges.Add(1)%4 != 0 {
			agenttest.Handler(make([]byte, len(file)))(w, r)
			return
		}
		agenttest.Handler(file)(w, r)
	})))
	checkInstalled(t, target, raw)
}

func TestACompressedImagesOwnChecksumCounts(t *testing.T) {
	raw := agenttest.Image(t, 512)
	// Each has the checksum that many bytes before its end.
	for back, data := range map[int][]byte{8: gzipped(t, raw), 4: zstded(t, raw)} {
		for _, padding := range []int{1, 512} {
			must.Succeed(t, installOn(t, usedDisk(diskSize, 512), agenttest.Serve(t, slices.Concat(data, make([]byte, padding)))))
		}
		data[len(data)-back]++
		target := usedDisk(diskSize, 512)
		if wantError(t, installOn(t, target, agenttest.Serve(t, data)), "is damaged"); target.describe(t).Bootable {
			t.Error("the disk boots")
		}
	}
	wantError(t, installOn(t, usedDisk(diskSize, 512), agenttest.Serve(t, []byte(testenv.Pipe(t, raw, "xz", "--x86", "--lzma2=preset=0")))), "no xz filter")
}

func TestOneMirrorsRefusalDoesNotEndAQcow2Write(t *testing.T) {
	data := qcow2(t, agenttest.Image(t, 512))
	var ranges atomic.Int32
	var refused atomic.Bool
	must.Succeed(t, installOn(t, usedDisk(diskSize, 512), agenttest.ServeWith(t, data, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Range") != "" && ranges.Add(1) == 3 {
			refused.Store(true)
			http.NotFound(w, r)
			return
		}
		agenttest.Handler(data)(w, r)
	})))
	if !refused.Load() {
		t.Error("no request was refused")
	}
}

package install_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/agent/disk"
	"github.com/rackwake/rackwake/internal/agent/install"
	"github.com/rackwake/rackwake/internal/agent/osimage"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/internal/wire"
)

var ignitionFiles = []wire.File{{Name: wire.IgnitionFile, Content: []byte("the config\n")}, {Name: "eth0.nmconnection", Content: []byte("the profile\n")}}

func runIgnition(t *testing.T, h install.Host, offer wire.Offer, files []wire.File) (percents []int, err error) {
	offer.FirstBoot = wire.FirstBootIgnition
	job, err := install.Prepare(t.Context(), h, osimage.Fetcher{Client: http.DefaultClient}, offer)
	if err != nil {
		return nil, err
	}
	defer job.Close()
	err = job.Write(files, func(percent int) { percents = append(percents, percent) })
	return percents, err
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must.Succeed(t, err)
	return string(data)
}

func TestIgnitionGoesOnTheBootPartition(t *testing.T) {
	for _, sectorSize := range []int{512, 4096} {
		// With no seed partition, the image and the backup GPT are all that must fit.
		target := usedDisk(agenttest.DataEnd+disk.MiB, int64(sectorSize))
		h, offer := setup(t, target, agenttest.Serve(t, agenttest.BootImage(t, sectorSize)))
		h.files = t.TempDir()
		must.Succeed(t, os.MkdirAll(h.files+"/loader/entries", 0o755))
		must.Succeed(t, os.WriteFile(h.files+"/loader/entries/a.conf", []byte("title options\noptions quiet quiet=1 rw\n"), 0o644))
		offer.InstallerArgs = []string{"--append-karg", `a="b"`, "--delete-karg", "quiet", "--copy-network"}
		_, err := runIgnition(t, h, offer, ignitionFiles)
		must.Succeed(t, err)

		got := read(t, h.files+"/ignition/config.ign") + read(t, h.files+"/coreos-firstboot-network/eth0.nmconnection") + read(t, h.files+"/loader/entries/a.conf")
		if want := "the config\nthe profile\ntitle options\noptions quiet=1 rw a=\"b\"\n"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if d := target.describe(t); len(h.edited) != 1 || h.edited[0].Start != disk.MiB || len(d.Partitions) != 2 || !d.Bootable || !d.Receipt.Complete {
			t.Errorf("edited %+v of %+v", h.edited, d)
		}
	}
}

func TestCoreOSOnAMultipathDeviceUsesEveryPathUnlessToldOtherwise(t *testing.T) {
	image := agenttest.Serve(t, agenttest.BootImage(t, 512))
	for given, want := range map[string]string{
		"nosmt":          "nosmt rd.multipath=default root=/dev/disk/by-label/dm-mpath-root rw",
		"rd.multipath=0": "rd.multipath=0",
		"root=LABEL=own": "root=LABEL=own",
	} {
		h, offer := setup(t, usedDisk(diskSize, 512), image)
		for i := range h.disks {
			h.disks[i].DriveType = wire.DriveMultipath
		}
		h.files, offer.InstallerArgs = t.TempDir(), []string{"--append-karg", given}
		must.Succeed(t, os.MkdirAll(h.files+"/loader/entries", 0o755))
		must.Succeed(t, os.WriteFile(h.files+"/loader/entries/a.conf", []byte("options"), 0o644))
		must.Get(runIgnition(t, h, offer, ignitionFiles))(t)
		if got := read(t, h.files+"/loader/entries/a.conf"); got != "options "+want {
			t.Errorf("with %s, the entry is %q", given, got)
		}
	}
}

func TestIgnitionMistakes(t *testing.T) {
	withBoot, without := agenttest.Serve(t, agenttest.BootImage(t, 512)), agenttest.Serve(t, agenttest.Image(t, 512))
	for _, c := range []struct {
		image   wire.OSImage
		args    []string
		files   []wire.File
		want    string
		written bool
	}{
		{without, nil, ignitionFiles, `no partition named "boot"`, false},
		{withBoot, []string{"--save-partlabel", "data"}, ignitionFiles, "needs coreos-installer", false},
		{withBoot, []string{"--append-karg"}, ignitionFiles, "needs a value", false},
		{withBoot, []string{"--append-karg", "a\nlinux /other"}, ignitionFiles, "needs a value", false},
		{withBoot, []string{"/dev/sdb"}, ignitionFiles, "not a known flag", false},
		{withBoot, nil, ignitionFiles[1:], "no Ignition config", false},
		{withBoot, nil, append(slices.Clone(ignitionFiles), wire.File{Name: "../a.nmconnection"}), "neither", false},
		{withBoot, []string{"--append-karg", "a"}, ignitionFiles, "no boot entry", true},
	} {
		target := usedDisk(diskSize, 512)
		h, offer := setup(t, target, c.image)
		h.files, offer.InstallerArgs = t.TempDir(), c.args
		_, err := runIgnition(t, h, offer, c.files)
		wantError(t, err, c.want)
		if written := len(target.log) > 0; written != c.written || target.describe(t).Bootable {
			t.Errorf("%s: written %v, and the disk is %+v", c.want, written, target.describe(t))
		}
	}
}

// fileHost has one disk that another program can write too.
type fileHost struct {
	host
	path string
	// busy is how many openings fail after the first.
	busy, opened int
}

func (h *fileHost) Inventory(context.Context) (wire.Inventory, error) {
	return wire.Inventory{Disks: []wire.Disk{{ID: "target", Path: h.path, Serial: "S1", SizeBytes: diskSize, SectorSize: 512}}}, nil
}

func (h *fileHost) OpenDisk(wire.Disk) (disk.Device, error) {
	if h.opened++; h.opened > 1 && h.opened <= 1+h.busy {
		return nil, syscall.EBUSY
	}
	file, err := os.OpenFile(h.path, os.O_RDWR, 0)
	return disk.NewFile(file, diskSize, 512), err
}

// A script stands in for coreos-installer, which Debian does not have.
func TestCoreOSInstaller(t *testing.T) {
	const script = `#!%s
cd "${0%%/*}"
for word; do
	case $word in
	--ignition-file=*) cat "${word#*=}" ;;
	--network-dir=*) cat "${word#*=}"/* ;;
	*) echo "$word" ;;
	esac
done >told
head -c 512 "$word" >found
printf 'Installing\n\rRead disk 1.0 MiB/2.0 MiB (50%%%%)\n' >&2
dd if=image of="$word" conv=notrunc status=none
%s
`
	raw := agenttest.BootImage(t, 512)
	url := agenttest.Serve(t, raw).URL
	for _, c := range []struct {
		args         []string
		end, told    string
		failure      string
		foundOldDisk bool
	}{
		{args: []string{"-n", "--append-karg", "a=b"}, told: "install the config --copy-network the profile --append-karg=a=b"},
		{args: []string{"--save-partindex", "5-"}, told: "install the config --copy-network the profile --save-partindex=5-", foundOldDisk: true},
		{args: []string{"--image-url", url}, told: "install the config --copy-network the profile --image-url=" + url},
		{end: "echo 'Error: checksum mismatch' >&2; exit 1", told: "install the config --copy-network the profile", failure: "Installing / Error: checksum mismatch"},
	} {
		dir, old := t.TempDir(), usedDisk(diskSize, 512)
		h := &fileHost{host: host{installer: filepath.Join(dir, "coreos-installer")}, path: old.save(t), busy: 2}
		must.Succeed(t, os.WriteFile(dir+"/image", raw, 0o600))
		must.Succeed(t, os.WriteFile(h.installer, fmt.Appendf(nil, script, testenv.Tool(t, "sh"), c.end), 0o700))
		before := old.describe(t)
		percents, err := runIgnition(t, h, wire.Offer{Attempt: attempt, Disk: before.Pin(), CoreOSInstaller: true, InstallerArgs: c.args}, ignitionFiles)

		if told := strings.Join(strings.Fields(read(t, dir+"/told")), " "); told != c.told+" "+h.path {
			t.Errorf("it was told %q, want %q and the disk", told, c.told)
		}
		if foundOld := bytes.Equal([]byte(read(t, dir+"/found")), old.data[:512]); foundOld != c.foundOldDisk {
			t.Errorf("%v: it found the old table: %v", c.args, foundOld)
		}
		after := (&memDisk{data: []byte(read(t, h.path)), sectorSize: 512}).describe(t)
		if worked := c.failure == ""; after.Bootable != worked || *after.Receipt != (wire.Receipt{Attempt: attempt, Complete: worked}) {
			t.Errorf("%v: the disk is %+v with %+v", c.args, after, after.Receipt)
		} else if !worked {
			wantError(t, err, c.failure)
		} else if err != nil || !slices.Equal(percents, []int{50, 100}) {
			t.Errorf("progress %v, error %v", percents, err)
		}
	}
	h, offer := setup(t, usedDisk(diskSize, 512), wire.OSImage{})
	offer.CoreOSInstaller = true
	_, err := runIgnition(t, h, offer, ignitionFiles)
	wantError(t, err, "has no coreos-installer")
}

func TestAnAbsentOrUnsignedImageForCoreOSInstallerCostsNoDisk(t *testing.T) {
	dir := t.TempDir()
	must.Succeed(t, os.WriteFile(dir+"/unsigned", nil, 0o600))
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer server.Close()
	for want, args := range map[string][]string{
		"cannot be read: its server answered 404": {"--image-url", server.URL + "/absent?secret"},
		"no signature beside it (its server":      {"--image-url", server.URL + "/unsigned?secret"},
		"no signature beside it (stat":            {"--image-file", dir + "/unsigned"},
		"unsupported protocol":                    {"--image-url", "secret.raw"},
		"no such file":                            {"--image-file", dir + "/absent"},
	} {
		target := usedDisk(diskSize, 512)
		h, offer := setup(t, target, wire.OSImage{})
		h.installer, offer.CoreOSInstaller, offer.InstallerArgs = "false", true, args
		_, err := runIgnition(t, h, offer, ignitionFiles)
		if wantError(t, err, want); len(target.log) > 0 || strings.Contains(err.Error(), "secret") {
			t.Errorf("after %d writes: %v", len(target.log), err)
		}
	}
}

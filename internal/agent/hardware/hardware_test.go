package hardware

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/wire"
)

// tree builds a root from lines of "path = content" and "path -> target".
func tree(t *testing.T, description string) Root {
	root := t.TempDir()
	for line := range strings.Lines(strings.TrimSpace(description)) {
		words := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3)
		path := filepath.Join(root, words[0])
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if err == nil && words[1] == "->" {
			err = os.Symlink(filepath.Join(root, words[2]), path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(strings.ReplaceAll(words[2], `\n`, "\n")+"\n"), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return Root(root)
}

const pci = "sys/devices/pci0000:17/0000:18:00.0"

// scsiDisk describes a disk whose SCSI device is at a path below the controller.
func scsiDisk(name, path string) string {
	return strings.NewReplacer("DEVICE", pci+"/"+path, "NAME", name).Replace(`DEVICE/subsystem -> sys/bus/scsi
DEVICE/block/NAME/size = 2048
DEVICE/block/NAME/device -> DEVICE
sys/block/NAME -> DEVICE/block/NAME
`)
}

func TestDisksBehindServerControllers(t *testing.T) {
	const expander = "host7/port-7:0/expander-7:0"
	const end = expander + "/port-7:0:3/end_device-7:0:3"
	const vmd = pci + "/pci10001:00/10001:00:00.0"
	root := tree(t, pci+"/subsystem -> sys/bus/pci\n"+
		scsiDisk("sda", "host6/target6:2:0/6:2:0:0")+
		pci+"/host6/target6:2:0/6:2:0:0/wwid = naa.6D0946606F2D8A00\n"+
		pci+"/host6/target6:2:0/6:2:0:0/vpd_pg80 = \x00\x80\x00\x08  00af12trailing\n"+
		scsiDisk("sdb", end+"/target7:0:1/7:0:1:0")+
		pci+"/"+expander+"/sas_device/expander-7:0/sas_address = 0x500056b3\n"+
		pci+"/"+end+"/sas_device/end_device-7:0:3/phy_identifier = 3\n"+
		scsiDisk("sdc", "host8/rport-8:0-1/target8:0:0/8:0:0:12")+
		pci+"/host8/rport-8:0-1/fc_remote_ports/rport-8:0-1/port_name = 0x2001\n"+
		scsiDisk("sdd", "host8/rport-8:0-1/target8:0:0/8:0:0:256")+
		vmd+"/subsystem -> sys/bus/pci\n"+
		vmd+"/10001:01:00.0/subsystem -> sys/bus/pci\n"+
		vmd+"/10001:01:00.0/nvme/nvme1/nvme1n1/nsid = 1\n"+
		"sys/block/nvme1n1 -> "+vmd+"/10001:01:00.0/nvme/nvme1/nvme1n1\n"+
		pci+`/nvme/nvme0/subsystem -> sys/class/nvme
sys/devices/virtual/nvme-subsys0/subsystem -> sys/class/nvme-subsystem
sys/devices/virtual/nvme-subsys0/nvme0 -> `+pci+`/nvme/nvme0
sys/devices/virtual/nvme-subsys0/serial = S64F   
sys/devices/virtual/nvme-subsys0/nvme0n1/nsid = 1
sys/devices/virtual/nvme-subsys0/nvme0n1/wwid = eui.3634
sys/devices/virtual/nvme-subsys0/nvme0n1/device -> sys/devices/virtual/nvme-subsys0
sys/block/nvme0n1 -> sys/devices/virtual/nvme-subsys0/nvme0n1
sys/block/nvme0c0n1/size = 1
sys/block/loop0/size = 1`)
	var got []string
	for _, d := range root.Disks() {
		got = append(got, strings.Join([]string{d.Name, d.DriveType, d.Serial, d.HCTL, strings.TrimPrefix(d.ByID, "/dev/disk/by-id/"), strings.TrimPrefix(d.ByPath, "/dev/disk/by-path/pci-0000:18:00.0-")}, "|"))
	}
	want := []string{
		"nvme0n1|SSD|S64F||nvme-eui.3634|nvme-1",
		"nvme1n1|SSD||||pci-10001:01:00.0-nvme-1",
		"sda|SSD|00af12|6:2:0:0|wwn-0x6d0946606f2d8a00|scsi-0:2:0:0",
		"sdb|SSD||7:0:1:0||sas-exp0x500056b3-phy3-lun-0",
		"sdc|FC||8:0:0:12||fc-0x2001-lun-12",
		"sdd|FC||8:0:0:256||fc-0x2001-lun-0x0100000000000000",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestVolumesOnAnArrayHoldTheDisk(t *testing.T) {
	root := tree(t, `
sys/block/sda/sda2/holders/md127 -> sys/block/md127
sys/block/sdb/dev = 8:16
sys/block/md127/md/uuid = 1-2
sys/block/md127/holders/dm-0 -> sys/block/dm-0
sys/block/dm-0/dm/name = vg-data
sys/block/dm-0/dm/uuid = LVM-abc
sys/block/dm-0/dev = 253:0
sys/class/block/md127 -> sys/block/md127
sys/class/block/dm-0 -> sys/block/dm-0
proc/self/mountinfo = 36 35 253:0 / /data rw - xfs /dev/mapper/vg-data rw`)
	if got := fmt.Sprint(root.Holders("sda"), root.Holders("sdb")); got != "[{dm-0 vg-data} {md127 }] []" {
		t.Errorf("the holders are %s", got)
	}
	var got []string
	for _, d := range root.Disks() {
		got = append(got, fmt.Sprint(d.Name, " ", d.DriveType, " ", d.Mounted))
	}
	if want := []string{"dm-0 LVM true", "md127 RAID true", "sda SSD true", "sdb SSD false"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAFirmwareRAIDsContainerStopsAfterItsVolume(t *testing.T) {
	root := tree(t, `
sys/block/sda/holders/md126 -> sys/class/block/md126
sys/block/sda/holders/md127 -> sys/class/block/md127
sys/class/block/md126/md/metadata_version = external:imsm
sys/class/block/md127/md/metadata_version = external:/md126/0`)
	if got := fmt.Sprint(root.Holders("sda")); got != "[{md127 } {md126 }]" {
		t.Errorf("the holders are %s", got)
	}
}

func TestNICNames(t *testing.T) {
	const card = "sys/devices/pci0000:5d/0000:5e:00.1"
	root := tree(t, card+`/subsystem -> sys/bus/pci
`+card+`/acpi_index = 2
`+card+`/net/eth3/phys_port_name = p1
sys/class/net/eth3 -> `+card+`/net/eth3
sys/bus/pci/slots/0/address = 0000:5e:00
sys/bus/pci/slots/4/address = 0000:5e:00
sys/bus/pci/slots/5/address = 0000:5f:00`)
	got := root.NICNames("eth3", net.HardwareAddr{0xb8, 0x59, 0x9f, 0, 0, 1})
	if want := []string{"eno2np1", "ens4f1np1", "enp94s0f1np1", "enxb8599f000001"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMemoryAndGPUs(t *testing.T) {
	module := func(size, extended string) string {
		return "\x11\x20" + strings.Repeat("\x00", 10) + size + strings.Repeat("\x00", 14) + extended + "DIMM\x00\x00"
	}
	root := tree(t, `proc/meminfo = MemTotal:       1000 kB\nMemFree: 1 kB
sys/firmware/dmi/tables/DMI = `+module("\x00\x40", "\x00\x00\x00\x00")+module("\xff\x7f", "\x00\x00\x01\x00")+module("\xff\xff", "\x00\x00\x00\x00")+"\x11\x40"+`
sys/bus/pci/devices/0000:3b:00.0/class = 0x030200
sys/bus/pci/devices/0000:3b:00.0/vendor = 0x10de
sys/bus/pci/devices/0000:3b:00.0/device = 0x20b5
sys/bus/pci/devices/0000:3c:00.0/class = 0x020000
usr/share/misc/pci.ids = #\n10dd  Other\n	20b5  Wrong\n10de  NVIDIA Corporation\n	20b0  Older\n		10de 20b5  Board\n	20b5  GA100`)
	system := root.System()
	if want := (wire.Memory{PhysicalBytes: 80 << 30, UsableBytes: 1000 << 10}); system.Memory != want {
		t.Errorf("got %+v, want %+v", system.Memory, want)
	}
	if want := []wire.GPU{{Address: "0000:3b:00.0", VendorID: "10de", DeviceID: "20b5", Vendor: "NVIDIA Corporation", Name: "GA100"}}; !slices.Equal(system.GPUs, want) {
		t.Errorf("got %+v, want %+v", system.GPUs, want)
	}
}

package wire

import "testing"

func TestAPlaceAnswersToItsOtherNamesAndToNoNeighbours(t *testing.T) {
	const dir = "/dev/disk/by-path/"
	for byPath, names := range map[string]map[string]bool{
		"pci-0000:00:17.0-ata-1.0":   {"pci-0000:00:17.0-ata-1.0": true, "pci-0000:00:17.0-ata-1": true, "pci-0000:00:17.0-ata-1.1": false},
		"pci-0000:00:17.0-ata-1.1":   {"pci-0000:00:17.0-ata-1": false},
		"pci-0000:00:17.0-ata-1.2.0": {"pci-0000:00:17.0-ata-1.2": false},
		"pci-0000:d7:05.5-pci-10001:01:00.0-nvme-1": {
			"pci-10001:01:00.0-nvme-1": true, "pci-0000:ae:05.5-pci-10001:01:00.0-nvme-1": false, "pci-0000:d7:05.5-nvme-1": false,
		},
		"pci-0000:18:00.0-fc-0x2001-lun-0x0100000100000000": {"pci-0000:18:00.0-fc-0x2001-lun-65792": true, "pci-0000:18:00.0-fc-0x2001-lun-256": false},
	} {
		for name, want := range names {
			disk := &Disk{ID: dir + byPath, ByPath: dir + byPath}
			if IsPath(dir+name, disk.ByPath) != want || disk.HasID(dir+name) != want || (DiskPin{ByPath: dir + name}).Identifies(disk) != want {
				t.Errorf("%s as a name of %s is not %t", name, byPath, want)
			}
		}
	}
	if IsPath("", "") {
		t.Error("no name means a disk with no place")
	}
}

package fleet

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/wire"
)

func hostWithID(namespace, id string) *Host {
	return &Host{Agent: &v1beta1.Agent{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: id}}}
}

func TestADiskIsNeverGuessed(t *testing.T) {
	h := hostWithID("lab", "4c4c4544-0042-3510-8052-b4c04f4e3232")
	h.Inventory.Disks = []wire.Disk{
		{ID: "/dev/disk/by-path/p0", Name: "sda", Serial: "RAID1", ByID: "/dev/disk/by-id/twin"},
		{ID: "/dev/disk/by-path/p1", Name: "sdb", Serial: "RAID1", ByID: "/dev/disk/by-id/twin"},
		{ID: "/dev/vda", Name: "vda"},
		{ID: "/dev/sdc", Name: "sdc", Serial: "S3"},
	}
	for text, want := range map[string]string{"sdb": "sdb", "/dev/disk/by-path/p1": "sdb", "S3": "sdc", "/dev/vda": "vda"} {
		if disk, err := h.FindDisk(text); err != nil || disk.Name != want {
			t.Errorf("%q finds %v, %v", text, disk, err)
		}
	}
	for text, want := range map[string]string{"RAID1": "name one of sda, sdb", "/dev/disk/by-id/twin": "matches 2 disks", "": `has no disk ""`} {
		if disk, err := h.FindDisk(text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q finds %v, %v", text, disk, err)
		}
	}
}

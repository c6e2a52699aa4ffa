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

func TestPrintedIDsFindTheirHosts(t *testing.T) {
	hosts := []*Host{hostWithID("lab", "00000000-0000-0000-0000-ac1f6b000001"), hostWithID("lab", "00000000-0000-0000-0000-ac1f6b000002")}
	for _, h := range hosts {
		h.Agent.Status.Conditions = []v1beta1.Condition{{Type: v1beta1.ConditionConnected, Status: metav1.ConditionTrue}}
		h.Agent.Status.DebugInfo.State = v1beta1.StateKnownUnbound
		fix := h.Why().Fixes[0]
		for _, text := range []string{strings.Fields(fix)[2], h.Row().Name} {
			if found, err := Find(hosts, text); found != h {
				t.Errorf("%q does not find the host of %q: %v", text, fix, err)
			}
		}
	}
	elsewhere := hostWithID("edge", hosts[0].ID())
	hosts = append(hosts, elsewhere)
	_, ambiguous := Find(hosts, elsewhere.ID())
	listed := strings.Fields(strings.Split(fmt.Sprint(ambiguous), "\n")[2])[0]
	if found, err := Find(hosts, listed); found != elsewhere {
		t.Errorf("%q is listed as a match, and gives %v", listed, err)
	}
}

package baremetalset

import (
	"strings"
	"testing"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/wire"
)

func TestASetChoosesNoDiskBesideOneThatCannotBeRead(t *testing.T) {
	h := &hoststore.Host{Agent: &v1beta1.Agent{}, Inventory: wire.Inventory{Disks: []wire.Disk{
		{ID: "system", Serial: "1", SizeBytes: 200e9, DriveType: wire.DriveUnknown}, {ID: "data", Serial: "2", SizeBytes: 900e9, DriveType: wire.DriveSSD},
	}}}
	h.Agent.Status = host.Decide(host.Facts{Agent: h.Agent, Inventory: h.Inventory}).Status
	if disk, flaw := diskFor(ospv1.DiskReqs{}, h), hardwareFlaw(&ospv1.BaremetalSetSpec{}, h); disk != nil || !strings.Contains(flaw, "cannot be read") {
		t.Errorf("it takes %+v, and the flaw is %q", disk, flaw)
	}
	if h.Agent.Spec.InstallationDiskID = "data"; diskFor(ospv1.DiskReqs{}, h) == nil {
		t.Error("it refuses a disk that is named")
	}
}

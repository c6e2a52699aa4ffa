package wire

import (
	"fmt"
	"strings"
	"testing"
)

func TestHugeSANFitsAndKeepsTheDisksThatMatter(t *testing.T) {
	var inv Inventory
	for n := range 12000 {
		inv.Disks = append(inv.Disks, Disk{ID: fmt.Sprint(strings.Repeat("x", 200), n), DriveType: DriveFC})
	}
	inv.Disks = append(inv.Disks, Disk{ID: "local", DriveType: DriveSSD}, Disk{ID: "installed", DriveType: DriveFC, Receipt: &Receipt{}})
	inv.Fit()
	if size := encodedSize(&inv); size > MaxInventoryBytes-1000 || size < MaxInventoryBytes*9/10 {
		t.Errorf("it takes %d bytes", size)
	}
	want := fmt.Sprintf("[%d of 12002 disks were left out by the host]", 12002-len(inv.Disks))
	if inv.Disks[0].ID != "installed" || inv.Disks[1].ID != "local" || fmt.Sprint(inv.Truncated) != want {
		t.Errorf("it begins with %+v and says %q", inv.Disks[:2], inv.Truncated)
	}
}

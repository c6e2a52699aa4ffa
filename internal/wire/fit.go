package wire

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
)

// fitBytes leaves room for the rest of a Registration.
const fitBytes = MaxInventoryBytes - MaxMessageBytes

// Fit cuts an inventory down to what the hub accepts, and says so in Truncated.
// Disks on a SAN go first, and those with a receipt last.
func (inv *Inventory) Fit() {
	const maxRoutes = 1000
	if len(inv.Routes) > maxRoutes {
		inv.Truncated = append(inv.Truncated, fmt.Sprintf("%d of %d routes were left out by the host", len(inv.Routes)-maxRoutes, len(inv.Routes)))
		inv.Routes = inv.Routes[:maxRoutes]
	}
	excess := encodedSize(inv) - fitBytes
	if excess <= 0 {
		return
	}
	rank := func(d Disk) int {
		switch {
		case d.Receipt != nil:
			return 0
		case d.MultipathMember:
			return 3
		case d.DriveType == DriveHDD || d.DriveType == DriveSSD:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(inv.Disks, func(a, b Disk) int { return cmp.Compare(rank(a), rank(b)) })
	all := len(inv.Disks)
	for excess > 0 && len(inv.Disks) > 0 {
		last := len(inv.Disks) - 1
		excess -= encodedSize(&Inventory{Disks: inv.Disks[last:]}) - len(`{"disks":[]}`)
		inv.Disks = inv.Disks[:last]
	}
	inv.Truncated = append(inv.Truncated, fmt.Sprintf("%d of %d disks were left out by the host", all-len(inv.Disks), all))
}

func encodedSize(inv *Inventory) int {
	encoded, _ := json.Marshal(inv) // Plain data always encodes.
	return len(encoded)
}

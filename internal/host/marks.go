package host

import (
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/rackwake/rackwake/internal/wire"
)

// Marks returns what a machine can be recognised by: its MACs, serial numbers and UUID, each in one spelling.
func Marks(inventory *wire.Inventory) []string {
	marks, vendor := MACs(inventory), inventory.SystemVendor
	for _, serial := range []string{vendor.SerialNumber, vendor.BoardSerial} {
		// Placeholders are words, or one digit many times. Real serial numbers have digits that differ.
		serial = strings.ToLower(strings.TrimSpace(serial))
		if len(serial) > 3 && strings.ContainsAny(serial, "123456789") && !strings.ContainsAny(serial, " ,") && !strings.Contains(serial, "123456789") {
			marks = append(marks, "serial:"+serial)
		}
	}
	if id, err := uuid.Parse(vendor.UUID); err == nil && id != uuid.Nil && id != uuid.Max && id.String() != "03000200-0400-0500-0006-000700080009" {
		// BMCs and firmware disagree on the byte order of the first three fields.
		swapped := id
		slices.Reverse(swapped[:4])
		slices.Reverse(swapped[4:6])
		slices.Reverse(swapped[6:8])
		marks = append(marks, "uuid:"+min(id.String(), swapped.String()))
	}
	return marks
}

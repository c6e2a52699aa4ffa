package agent

import (
	"crypto/md5"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"

	"github.com/rackwake/rackwake/internal/wire"
)

// What firmware says when nobody filled in a value. Changing these lists
// renames the hosts that they touch.
var (
	placeholderSerial = regexp.MustCompile(`(?i)^(|unknown|none|\(none\)|-|default string|not specified|not applicable|n/a|to be filled by o\.e\.m\.|unspecified .*serial number)$`)
	placeholderUUIDs  = []string{
		"00000000-0000-0000-0000-000000000000",
		"ffffffff-ffff-ffff-ffff-ffffffffffff",
		"03000200-0400-0500-0006-000700080009",
	}
	uuidForm = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
)

// HostID returns the ID that a host has on every boot. It comes from the first
// usable of the baseboard's serial number, the system UUID and the lowest MAC.
func HostID(inventory wire.Inventory) (string, error) {
	if serial := strings.TrimSpace(inventory.SystemVendor.BoardSerial); !placeholderSerial.MatchString(serial) {
		return digestAsUUID(serial), nil
	}
	if id := strings.ToLower(strings.TrimSpace(inventory.SystemVendor.UUID)); uuidForm.MatchString(id) && !slices.Contains(placeholderUUIDs, id) {
		return id, nil
	}
	var macs []string
	for _, nic := range inventory.Interfaces {
		if mac, err := net.ParseMAC(nic.MACAddress); err == nil && nic.Kind == "" && slices.Max(mac) != 0 {
			macs = append(macs, mac.String())
		}
	}
	if len(macs) == 0 {
		return "", errors.New("this host has no serial number, UUID or built-in network card to be known by; set a UUID in its firmware")
	}
	return digestAsUUID(slices.Min(macs)), nil
}

// digestAsUUID uses MD5 so that hosts keep the names that the assisted
// installer gave them. Nothing secret depends on it.
func digestAsUUID(text string) string {
	sum := md5.Sum([]byte(text))
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:])
}

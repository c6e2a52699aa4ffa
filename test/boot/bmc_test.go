//go:build vm

package boot

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/bmc/bmctest"
	"github.com/rackwake/rackwake/internal/lab/netns"
	"github.com/rackwake/rackwake/internal/lab/qemu"
	"github.com/rackwake/rackwake/internal/wire"
)

// The first LAN channel has no address, the second does not exist, and the third is in use.
const bmcChannels = `name "test"
set_working_mc 0x20
startlan 1
  addr 127.0.0.1 9001
  lan_config_program "/bin/sh %[1]s/script 0.0.0.0"
endlan
startlan 3
  addr 127.0.0.1 9003
  lan_config_program "/bin/sh %[1]s/script 192.0.2.9"
endlan
serial 15 127.0.0.1 9002 codec VM
`

// The simulator runs this as "script ADDRESS get NAME...".
const bmcSettings = `address=$1
shift 2
for name; do
  case $name in
  ip_addr) echo "$name:$address" ;;
  ip_addr_src) echo "$name:static" ;;
  *mac*) echo "$name:00:00:00:00:00:00" ;;
  *) echo "$name:0.0.0.0" ;;
  esac
done
`

func TestBMCAddressIsRead(t *testing.T) {
	h := newHost(t, netns.HostAddress)
	bmctest.StartIPMI(t, h.dir, fmt.Sprintf(bmcChannels, h.dir), bmcSettings)
	h.boot(qemu.Config{NICs: []qemu.NIC{{MAC: firstMAC}}, ExtraArgs: strings.Fields(
		"-chardev socket,id=bmc,host=127.0.0.1,port=9002,reconnect=1 -device ipmi-bmc-extern,id=bmc,chardev=bmc -device isa-ipmi-kcs,bmc=bmc",
	)})
	equal(t, "the BMC's address", h.reports("of a BMC", func(inv wire.Inventory) bool { return inv.BMCAddress != "" }).BMCAddress, "192.0.2.9")
}

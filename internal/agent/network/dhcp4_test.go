//go:build linux

package network

import (
	"net"
	"strings"
	"testing"

	"github.com/insomniacslk/dhcp/dhcpv4"

	"github.com/rackwake/rackwake/internal/must"
)

func TestTheDomainIsReadAsServersSendIt(t *testing.T) {
	for sent, want := range map[string]string{"corp.test": "corp.test", "corp.test\x00": "corp.test", "a.test b.test": "a.test,b.test", "a\nnameserver 192.0.2.66": ""} {
		ack := must.Get(dhcpv4.New(dhcpv4.WithYourIP(net.IPv4(192, 0, 2, 7)), dhcpv4.WithOption(dhcpv4.OptDomainName(sent))))(t)
		if got := strings.Join(leaseFromDHCP4(ack).search, ","); got != want {
			t.Errorf("%q gives %q", sent, got)
		}
	}
}
